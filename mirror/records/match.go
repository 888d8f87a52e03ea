package records

import (
	"bytes"
	"slices"
)

// edit is one differing record, by its index in each version of a batch, or unpaired.
type edit struct {
	op       Op
	old, new int32
}

// batch is a run of edits with the records that they refer to, in UTF-8.
type batch struct {
	versions [2]rows
	edits    []edit
}

// sameShape reports whether equal bytes mean equal records.
func (l *layout) sameShape(versions [2]rows) bool {
	return versions[Old].delimiter == versions[New].delimiter && l.inPlace()
}

// dropIdentical leaves out the records that have the same bytes in both versions.
func (l *layout) dropIdentical(versions [2]rows) ([2]rows, error) {
	if versions[Old].len() == 0 || versions[New].len() == 0 || !l.sameShape(versions) {
		return versions, nil
	}
	if versions[Old].len() > rangeSize {
		versions = dropAligned(versions)
	}
	p, err := pair(versions, projection{raw: true})
	if err != nil {
		return versions, err
	}
	return pickBoth(versions, p.rest(versions[Old].len())), nil
}

func pickBoth(versions [2]rows, indexes [2][]int32) [2]rows {
	return [2]rows{versions[Old].pick(indexes[Old]), versions[New].pick(indexes[New])}
}

// link cancels equal records and pairs the rest by key. Where no key repeats,
// pairing by key alone gives the same result and reads fewer cells.
func (l *layout) link(versions [2]rows) (pairing, error) {
	if versions[Old].len() == 0 || versions[New].len() == 0 || l.unrelated() {
		return pairing{partners: slices.Repeat([]int32{unpaired}, versions[New].len())}, nil
	}
	if len(l.key) > 0 {
		if keyed, err := pair(versions, project(l.key)); err != nil || !keyed.repeats {
			return keyed, err
		}
	}
	equal, err := pair(versions, l.byCells())
	if err != nil || len(l.key) == 0 {
		return pairing{partners: equal.partners}, err
	}
	rest := equal.rest(versions[Old].len())
	keyed, err := pair(pickBoth(versions, rest), project(l.key))
	for i, j := range keyed.partners {
		if j != unpaired {
			equal.partners[rest[New][i]] = rest[Old][j]
		}
	}
	return pairing{equal.partners, keyed.repeats}, err
}

// match lists the removes in the old version's order, then the rest in the new version's.
func (l *layout) match(versions [2]rows) (b batch, keyRepeats bool, err error) {
	p, err := l.link(versions)
	if err != nil {
		return batch{}, false, err
	}
	removed := p.rest(versions[Old].len())[Old]
	edits := make([]edit, len(removed)+len(p.partners))
	for n, j := range removed {
		edits[n] = edit{Remove, j, unpaired}
	}
	overRanges(len(p.partners), func(from, to int) {
		classify := l.classifier(versions)
		for i := from; i < to; i++ {
			e := edit{Add, p.partners[i], int32(i)}
			if e.old != unpaired {
				e.op = classify(versions[Old].at(int(e.old)), versions[New].at(i))
			}
			edits[len(removed)+i] = e
		}
	})
	return batch{versions, slices.DeleteFunc(edits, func(e edit) bool { return e.op == unchanged })}, p.repeats, nil
}

// classifier returns a function, for one goroutine, that says how two linked records differ.
func (l *layout) classifier(versions [2]rows) func(before, after []byte) Op {
	old, current := versions[Old].splitter(), versions[New].splitter()
	byBytes := l.sameShape(versions) && !l.ignores
	var columns []Column
	return func(before, after []byte) Op {
		if byBytes && old.isCanonical(before) && old.isCanonical(after) && !bytes.Equal(before, after) {
			return Change
		}
		cells := current.split(after)
		if columns = l.appendChanged(columns[:0], old.split(before), cells); len(columns) > 0 {
			return Change
		}
		if columns = l.appendFilled(columns, cells); len(columns) > 0 {
			return Fill
		}
		return unchanged
	}
}

// isCanonical reports whether a record is the shortest way to write its cells, with no quote.
func (d dialect) isCanonical(record []byte) bool {
	return record[len(record)-1] != d.delimiter && bytes.IndexByte(record, '"') < 0
}
