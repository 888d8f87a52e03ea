package records

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/datamirror/datamirror/mirror/hint"
)

// Column is a column under its newest name, with its index in each version, or -1.
type Column struct {
	Name     string
	Old, New int
}

func (c Column) shared() bool { return c.Old >= 0 && c.New >= 0 }

// layout says how the columns of two versions correspond.
type layout struct {
	names [2][]string
	// columns lists the new version's, then those that only the old one has.
	columns []Column
	// compared are shared and not ignored; filled are added and not ignored.
	key, compared, filled []Column
	ignoredSurplus        map[int]bool
	ignores               bool
}

// newLayout matches columns by name.
func newLayout(old, current []string) *layout {
	l := &layout{names: [2][]string{old, current}}
	unmatched := make(map[string]int, len(old))
	for i, name := range old {
		unmatched[name] = i
	}
	for i, name := range current {
		j, shared := unmatched[name]
		if !shared {
			j = -1
		}
		delete(unmatched, name)
		l.columns = append(l.columns, Column{name, j, i})
	}
	for j, name := range old {
		if _, removed := unmatched[name]; removed {
			l.columns = append(l.columns, Column{name, j, -1})
		}
	}
	return l
}

func (l *layout) where(keep func(Column) bool) []Column {
	return slices.DeleteFunc(slices.Clone(l.columns), func(c Column) bool { return !keep(c) })
}

func (l *layout) added() []Column { return l.where(func(c Column) bool { return c.Old < 0 }) }

func (l *layout) removed() []Column { return l.where(func(c Column) bool { return c.New < 0 }) }

// unrelated reports whether the versions share no column, as when one is empty. Then no records can be the same.
func (l *layout) unrelated() bool { return !slices.ContainsFunc(l.columns, Column.shared) }

// inPlace reports whether every column has the same index in both versions.
func (l *layout) inPlace() bool {
	return !slices.ContainsFunc(l.columns, func(c Column) bool { return c.Old != c.New })
}

// find resolves a name from the settings in either version, so that a renamed column still answers to it.
func (l *layout) find(name string) (found Column, ok bool) {
	if i := findColumn(l.names[New], name); i >= 0 {
		if found, ok = l.columns[i], true; found.shared() {
			return found, true
		}
	}
	if j := findColumn(l.names[Old], name); j >= 0 {
		if c := l.columns[slices.IndexFunc(l.columns, func(c Column) bool { return c.Old == j })]; !ok || c.shared() {
			return c, true
		}
	}
	return found, ok
}

// setKey needs each column in both versions, unless a version is empty.
func (l *layout) setKey(names []string, tables [2]*table) error {
	for _, name := range names {
		c, ok := l.find(name)
		for side, index := range [2]int{c.Old, c.New} {
			if t := tables[side]; len(t.columns) > 0 && (!ok || index < 0) {
				return t.lacks(name, "key")
			}
		}
		if ok {
			l.key = append(l.key, c)
		}
	}
	return nil
}

func (t *table) lacks(column, setting string) error {
	const shown = 12
	present := strings.Join(t.columns[:min(shown, len(t.columns))], ", ")
	if len(t.columns) > shown {
		present += ", ..."
	}
	err := fmt.Errorf("%w %q for the %s; the columns are %.400s", ErrNoColumn, column, setting, present)
	return &UnreadableError{t.side, t.form.headerLine, setting,
		hint.With(err, "correct the %s; if those are not the columns, set header or delimiter in the file's [[table]]", setting)}
}

// setIgnored decides what is compared. A key column always is.
func (l *layout) setIgnored(names []string) {
	ignored := map[Column]bool{}
	l.ignoredSurplus = map[int]bool{}
	for _, name := range names {
		if c, ok := l.find(name); ok && !slices.Contains(l.key, c) {
			ignored[c], l.ignores = true, true
		} else if i := position(name); !ok && i >= 0 {
			l.ignoredSurplus[i], l.ignores = true, true
		}
	}
	l.compared = l.where(func(c Column) bool { return c.shared() && !ignored[c] })
	l.filled = l.where(func(c Column) bool { return c.Old < 0 && !ignored[c] })
}

// byCells projects a record on everything that is compared.
func (l *layout) byCells() projection {
	p := project(l.compared)
	p.surplus = l
	return p
}

// appendSurplus adds the cells beyond the columns to a digest. Records have such
// cells only when both headers are the same: otherwise the tables were widened.
func (l *layout) appendSurplus(digest []byte, side Side, cells Cells) []byte {
	end := len(digest)
	for i := len(l.names[side]); i < len(cells); i++ {
		if len(cells[i]) > 0 && !l.ignoredSurplus[i] {
			digest = append(digest, cells[i]...)
			end = len(digest)
		}
		digest = append(digest, cellEnd)
	}
	return digest[:end]
}

// appendChanged adds the compared columns in which two records differ.
func (l *layout) appendChanged(changed []Column, before, after Cells) []Column {
	for _, c := range l.compared {
		if !bytes.Equal(before.At(c.Old), after.At(c.New)) {
			changed = append(changed, c)
		}
	}
	for i := max(len(l.names[Old]), len(l.names[New])); i < max(len(before), len(after)); i++ {
		if !bytes.Equal(before.At(i), after.At(i)) && !l.ignoredSurplus[i] {
			changed = append(changed, Column{positionName(i), i, i})
		}
	}
	return changed
}

// appendFilled adds the added columns in which a record has a value.
func (l *layout) appendFilled(filled []Column, after Cells) []Column {
	for _, c := range l.filled {
		if len(after.At(c.New)) > 0 {
			filled = append(filled, c)
		}
	}
	return filled
}
