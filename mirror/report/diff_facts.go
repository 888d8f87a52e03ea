package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/records"
)

// DiffHeadline says in a phrase what happened to a file.
func DiffHeadline(d *records.Diff) string {
	var parts []string
	switch d.Status {
	case records.Added:
		parts = append(parts, "new file")
	case records.Deleted:
		parts = append(parts, "deleted file")
	}
	switch {
	case d.Unreadable != nil:
		parts = append(parts, "cannot be read as a table")
	case !d.IsTable:
		parts = append(parts, sizes(d))
	case d.Counts.Total() > 0:
		parts = append(parts, countsPhrase(d.Counts))
	case d.Columns.Any():
		parts = append(parts, "columns changed")
	case d.Status == records.Changed:
		parts = append(parts, "no record changes ("+d.FormChange+")")
	default:
		parts = append(parts, "no records")
	}
	return strings.Join(parts, ", ")
}

func sizes(d *records.Diff) string {
	if d.Status == records.Changed {
		return fmt.Sprintf("changed, %s → %s", humanize.Comma(d.OldSize), hint.Count(d.NewSize, "byte"))
	}
	return hint.Count(d.OldSize+d.NewSize, "byte")
}

// DiffRemarks are the lines that belong between a file's headline and its records. They hold vendor text.
func DiffRemarks(d *records.Diff) (remarks []string) {
	if d.Unreadable != nil {
		return []string{d.Unreadable.Error(), "hint: " + hint.Of(d.Unreadable)}
	}
	list := func(label string, names []string) {
		if len(names) > 0 {
			remarks = append(remarks, label+": "+strings.Join(names, ", "))
		}
	}
	switch {
	case d.Counts.Total() == 0 || d.Status != records.Changed:
	case d.KeyInferred:
		list("inferred key", columnNames(d.Key))
	case len(d.Key) > 0:
		list("key", columnNames(d.Key))
	case d.Counts.Added > 0 && d.Counts.Removed > 0:
		remarks = append(remarks, "no key: an edited record shows as removed and added; set key to pair them")
	}
	var renames []string
	for _, r := range d.Columns.Renamed {
		renames = append(renames, r.From+" → "+r.To)
	}
	list("columns added", d.Columns.Added)
	list("columns removed", d.Columns.Removed)
	list("columns renamed", renames)
	return append(remarks, d.Notes...)
}

func columnNames(columns []records.Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}

// GridCell is one cell of a record laid out across both versions' columns.
type GridCell struct {
	Before, After string
	Changed       bool
}

// GridRow lays a record out under d.AllColumns, followed by any surplus cells.
func GridRow(d *records.Diff, r *records.Record) []GridCell {
	columns := slices.Clip(d.AllColumns())
	for i := len(columns); i < max(len(r.Before), len(r.After)); i++ {
		columns = append(columns, records.Column{Old: i, New: i})
	}
	row := make([]GridCell, len(columns))
	for i, c := range columns {
		row[i] = GridCell{Before: string(r.Before.At(c.Old)), After: string(r.After.At(c.New))}
	}
	for _, c := range r.Changed {
		row[c.New].Changed = true
	}
	return row
}

// DayCounts are the records that one day's syncs added, removed and changed.
type DayCounts struct {
	Day string
	records.Counts
	// Whole says that the day is all of the diff, so that the totals stand for Counts.
	Whole bool
}

// ByDay returns the days with all their counts.
func (t DiffTotals) ByDay(days []DayCounts) []DayCounts {
	if len(days) == 1 && days[0].Whole {
		return []DayCounts{{Day: days[0].Day, Counts: t.Records}}
	}
	return days
}

// ListedOps are the kinds of record that reports for people list, in order. Fills are only counted.
var ListedOps = [...]records.Op{records.Change, records.Remove, records.Add}

// Listed is the number of such records.
func Listed(c records.Counts) int64 { return c.Added + c.Removed + c.Changed }
