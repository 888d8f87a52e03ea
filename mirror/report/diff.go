package report

import (
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/records"
)

// DiffRenderer writes record diffs in one format. Package formats offers them all by name.
type DiffRenderer interface {
	// File is called for each file that differs, in order.
	File(*records.Diff) error
	// Finish is called after the last file, unless something failed.
	Finish(DiffTotals) error
}

// DiffTotals sums up a comparison.
type DiffTotals struct {
	Records records.Counts
	// Files counts those whose bytes differ, whatever the records say.
	FilesAdded, FilesChanged, FilesDeleted int64
	// Differs is false when there are no such files, or they differ only in form.
	Differs bool
	// Unreadable has an error for each table that could not be read. It starts
	// with the path, wraps a *records.UnreadableError and carries a hint.
	Unreadable []error
}

func (t *DiffTotals) add(d *records.Diff) {
	t.Records.Add(d.Counts)
	t.Differs = t.Differs || d.Differs()
	switch d.Status {
	case records.Added:
		t.FilesAdded++
	case records.Changed:
		t.FilesChanged++
	case records.Deleted:
		t.FilesDeleted++
	}
	if d.Unreadable != nil {
		t.Unreadable = append(t.Unreadable, fmt.Errorf("%s: %w", d.Path, d.Unreadable))
	}
}

// Files is the number of files whose bytes differ.
func (t DiffTotals) Files() int64 { return t.FilesAdded + t.FilesChanged + t.FilesDeleted }

// Lines states the totals for people.
func (t DiffTotals) Lines() []string {
	if t.Files() == 0 {
		return []string{"no changes"}
	}
	lines := []string{
		"files:   " + joinCounts([]int64{t.FilesAdded, t.FilesDeleted, t.FilesChanged}, "added", "deleted", "changed"),
	}
	switch unread := int64(len(t.Unreadable)); {
	case unread == 0:
		return append(lines, "records: "+countsPhrase(t.Records))
	case t.Records.Total() == 0:
		return append(lines, "records: unknown for "+hint.Count(unread, "unreadable table"))
	default:
		return append(lines, "records: "+countsPhrase(t.Records)+"; unknown for "+hint.Count(unread, "unreadable table"))
	}
}

// RenderDiff compares the pairs and gives the results to a renderer.
func RenderDiff(ctx context.Context, r DiffRenderer, pairs []records.Pair, settings records.SettingsFor) (DiffTotals, error) {
	var totals DiffTotals
	err := records.Walk(ctx, pairs, settings, func(d *records.Diff) error {
		totals.add(d)
		return r.File(d)
	})
	if err != nil {
		return totals, err
	}
	return totals, r.Finish(totals)
}

func countsPhrase(c records.Counts) string {
	return joinCounts([]int64{c.Added, c.Removed, c.Changed, c.Filled}, "added", "removed", "changed", "filled in added columns")
}

func joinCounts(counts []int64, words ...string) string {
	var parts []string
	for i, n := range counts {
		if n > 0 {
			parts = append(parts, humanize.Comma(n)+" "+words[i])
		}
	}
	if len(parts) == 0 {
		return "none added, removed or changed"
	}
	return strings.Join(parts, ", ")
}
