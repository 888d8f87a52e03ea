package records

import (
	"cmp"
	"slices"
	"strings"
)

// describe fills in what a Diff says beyond its records.
func (c *comparison) describe() {
	d := c.diff
	d.layout, d.Key = c.layout, c.key
	d.OldColumns, d.NewColumns = c.names[Old], c.names[New]
	if d.Status == Changed {
		d.Columns = c.columnChanges()
	}
	old, current := c.tables[Old].form, c.tables[New].form
	if remark := cmp.Or(current.remark, old.remark); remark != "" {
		d.Notes = append(d.Notes, remark)
	}
	if d.KeyRepeats {
		d.Notes = append(d.Notes, "the key repeats: records that share one are paired in file order")
	}
	if d.Status == Changed && !d.Differs() {
		d.FormChange = c.differencesInForm()
	}
}

func (l *layout) columnChanges() (changes ColumnChanges) {
	for _, c := range l.columns {
		switch {
		case c.Old < 0:
			changes.Added = append(changes.Added, c.Name)
		case c.New < 0:
			changes.Removed = append(changes.Removed, c.Name)
		case c.Name != l.names[Old][c.Old]:
			changes.Renamed = append(changes.Renamed, Rename{l.names[Old][c.Old], c.Name})
		}
	}
	return changes
}

func (c *comparison) differencesInForm() string {
	old, current := c.tables[Old], c.tables[New]
	var found []string
	note := func(differs bool, what string) {
		if differs {
			found = append(found, what)
		}
	}
	note(old.form.encoding != current.form.encoding, "encoding")
	note(old.form.marked != current.form.marked, "BOM")
	note(old.delimiter != current.delimiter, "separator")
	note(old.form.crlf != current.form.crlf || old.newline != current.newline, "line ends")
	note(old.form.title != current.form.title, "the text above the header")
	note(!slices.Equal(old.columns, current.columns), "column order")
	switch {
	case len(found) > 0:
		return "differs in " + strings.Join(found, ", ")
	case c.ignores:
		return "differs in ignored columns, row order, quoting or blank lines"
	}
	return "differs in row order, quoting or blank lines"
}
