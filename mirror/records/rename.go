package records

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// How many records of each version are searched for evidence of a rename. The
// new version gives more, so that re-sorted rows still meet.
var renameSample = [2]int{Old: 2000, New: 100_000}

// maxRenameCandidates bounds the work; past it, only columns in the same position are tried.
const maxRenameCandidates = 10_000

// rename is a removed column that may be an added one.
type rename struct {
	from, to     Column
	agree, tried int
}

// findRenames joins each removed column to an added one that has the same name
// but for case and punctuation, or mostly the same values. A wrong guess hides
// nothing, since joined columns are then compared.
func (l *layout) findRenames(samples [2]rows, key []string) {
	added := map[string]Column{}
	for _, c := range slices.Backward(l.added()) {
		added[plainName(c.Name)] = c
	}
	var alike []rename
	for _, c := range l.removed() {
		if to, ok := added[plainName(c.Name)]; ok && plainName(c.Name) != "" {
			alike = append(alike, rename{from: c, to: to})
		}
	}
	l.apply(alike)

	candidates := l.renameCandidates()
	if len(candidates) == 0 {
		return
	}
	before, after := samples[Old].splitter(), samples[New].splitter()
	for i, j := range l.sameRecords(samples, key) {
		if j != unpaired {
			weigh(candidates, before.split(samples[Old].at(int(j))), after.split(samples[New].at(i)))
		}
	}
	candidates = slices.DeleteFunc(candidates, func(r rename) bool { return 2*r.agree <= r.tried })
	slices.SortStableFunc(candidates, func(a, b rename) int { return cmp.Compare(b.agree, a.agree) })
	l.apply(candidates)
}

func plainName(name string) string {
	if position(name) >= 0 {
		return name
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' || r == '.' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

func (l *layout) renameCandidates() (candidates []rename) {
	added, removed := l.added(), l.removed()
	for _, from := range removed {
		if len(added)*len(removed) <= maxRenameCandidates {
			for _, to := range added {
				candidates = append(candidates, rename{from: from, to: to})
			}
		} else if from.Old < len(l.names[New]) && l.columns[from.Old].Old < 0 {
			candidates = append(candidates, rename{from: from, to: l.columns[from.Old]})
		}
	}
	return candidates
}

// sameRecords finds records that are probably the same in both samples: by key,
// else by the shared columns, else by their first cells, else by position.
func (l *layout) sameRecords(samples [2]rows, key []string) []int32 {
	var keyColumns []Column
	for _, name := range key {
		if c, ok := l.find(name); ok && c.shared() {
			keyColumns = append(keyColumns, c)
		}
	}
	shared := l.where(Column.shared)
	firstCells := []Column{{Old: 0, New: 0}}
	for _, anchor := range [][]Column{keyColumns, shared, shared[:min(1, len(shared))], firstCells} {
		if len(anchor) == 0 {
			continue
		}
		p, err := pair(samples, project(anchor))
		if err == nil && slices.ContainsFunc(p.partners, func(j int32) bool { return j != unpaired }) {
			return p.partners
		}
	}
	inOrder := make([]int32, min(samples[Old].len(), samples[New].len()))
	for i := range inOrder {
		inOrder[i] = int32(i)
	}
	return inOrder
}

func weigh(candidates []rename, before, after Cells) {
	for i := range candidates {
		r := &candidates[i]
		if was, is := before.At(r.from.Old), after.At(r.to.New); len(was)+len(is) > 0 {
			r.tried++
			if bytes.Equal(was, is) {
				r.agree++
			}
		}
	}
}

// apply takes the renames in order, skipping those whose columns are already taken.
func (l *layout) apply(renames []rename) {
	taken := map[int]bool{}
	for _, r := range renames {
		if to := &l.columns[r.to.New]; to.Old < 0 && !taken[r.from.Old] {
			to.Old, taken[r.from.Old] = r.from.Old, true
		}
	}
	l.columns = slices.DeleteFunc(l.columns, func(c Column) bool { return c.New < 0 && taken[c.Old] })
}
