package changes

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/archive"
	"github.com/datamirror/datamirror/mirror/records"
)

// delivery is the work on one sync.
type delivery struct {
	job    Job
	folder *folder
	step   archive.Step
	result *Result
	// retry includes the tables that are behind, though the sync did not change them.
	retry bool
}

// table is a file to deliver. Old is the version that a loader holds.
type table struct {
	gitstore.Change
	// lost is set if a loader holds records that we can no longer read.
	lost bool

	parts      []part
	unreadable *records.UnreadableError
	reshaped   bool
}

func (d *delivery) run(ctx context.Context) error {
	d.folder.cursor.learn(d.step.Sync)
	byFolder, err := d.tables()
	if err != nil {
		return err
	}
	var outputs []string
	for _, name := range sortedKeys(byFolder) {
		output := fmt.Sprintf("%s/day=%s/%d.%s", name, d.step.Day, d.step.Seq, d.folder.cursor.Format)
		if _, err := filepath.Localize(output); err != nil {
			return fmt.Errorf("%q cannot be a folder's name on this system", name)
		}
		if staged, err := d.stage(ctx, name, byFolder[name], len(outputs)); err != nil {
			return err
		} else if staged {
			outputs = append(outputs, output)
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return d.folder.advance(markOf(d.step.Sync), outputs)
}

// tables returns the tables to deliver, by output folder.
func (d *delivery) tables() (map[string][]*table, error) {
	changes, err := d.changes()
	c, byFolder := d.folder.cursor, map[string][]*table{}
	for _, change := range changes {
		if !d.settings(change.Path).IsTable(change.Path) {
			continue
		}
		t := &table{Change: change}
		if held, behind := c.Behind[t.Path]; behind {
			t.Old, _ = gitstore.ParseID(held)
		}
		if t.lost = c.Tables[t.Path] && (t.Old.IsZero() || !d.job.Repo.Has(t.Old)); t.lost || !c.Tables[t.Path] {
			t.Old = gitstore.ID{}
		}
		folder := c.folderOf(t.Path)
		byFolder[folder] = append(byFolder[folder], t)
	}
	return byFolder, err
}

func (d *delivery) changes() ([]gitstore.Change, error) {
	changes, err := d.step.Changes(d.job.Repo, nil)
	if err != nil || !d.retry || len(d.folder.cursor.Behind) == 0 {
		return changes, err
	}
	files := d.job.Repo.Snapshot(d.step.Tree)
	for path := range d.folder.cursor.Behind {
		id, err := files.File(path)
		if err != nil {
			return nil, err
		}
		changes = append(changes, gitstore.Change{Path: path, New: id})
	}
	// For a table that is behind only New matters, on which its two entries agree.
	slices.SortFunc(changes, func(a, b gitstore.Change) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(changes, func(a, b gitstore.Change) bool { return a.Path == b.Path }), nil
}

func (d *delivery) settings(path string) records.Settings {
	s := d.job.Settings(path)
	// A file that a loader holds stays a table, or its copy would silently fall behind.
	s.NoGuess, s.Table = true, s.Table || d.folder.cursor.Tables[path]
	return s
}

// stage writes one output folder's file, unless it would have no rows.
func (d *delivery) stage(ctx context.Context, name string, tables []*table, n int) (staged bool, err error) {
	rows := newRows(d.folder.stage())
	defer rows.close()
	if err := d.compare(ctx, rows, tables...); err != nil {
		return false, err
	}
	var parts []part
	for _, t := range tables {
		if err := d.restate(ctx, rows, t); err != nil {
			return false, err
		}
		parts = append(parts, d.settle(t)...)
	}
	if len(parts) == 0 {
		return false, nil
	}
	c := d.folder.cursor
	if c.Spellings[name] == nil {
		c.Spellings[name] = map[string]string{}
	}
	columns := unite(parts, c.Spellings[name])
	return true, d.folder.write(d.step.Seq, n, func(w io.Writer) error {
		out := encoders[c.Format](archive.Interruptible(ctx, w), d.step.Seq, columns)
		if err := rows.replay(parts, len(columns), out); err != nil {
			return err
		}
		return out.close()
	})
}

// compare adds to each table the rows that lead from its old version to its new one.
func (d *delivery) compare(ctx context.Context, rows *rows, tables ...*table) error {
	var pairs []records.Pair
	for _, t := range tables {
		if t.Old != t.New {
			pairs = append(pairs, archive.Pairs(d.job.Repo, t.Change)...)
		}
	}
	return records.Walk(ctx, pairs, d.settings, func(diff *records.Diff) error {
		// Diffs come in the tables' order, several for a zip file.
		for diff.Path != tables[0].Path && (tables[0].Old == tables[0].New || !strings.HasPrefix(diff.Path, tables[0].Path+"/")) {
			tables = tables[1:]
		}
		switch t := tables[0]; {
		case diff.Unreadable != nil:
			t.unreadable = diff.Unreadable
		case isReshaped(diff):
			t.reshaped = true
		case diff.Counts.Total() > 0:
			p, err := rows.add(diff)
			t.parts = append(t.parts, p)
			return err
		}
		return nil
	})
}

// restate gives a table anew where its difference would not bring a loader's copy up to date.
func (d *delivery) restate(ctx context.Context, rows *rows, t *table) error {
	if t.unreadable != nil && t.unreadable.Side == records.Old {
		t.lost = true // the settings have changed since it was delivered
	} else if t.unreadable != nil || !t.reshaped {
		return nil
	}
	removes, adds := &table{Change: gitstore.Change{Path: t.Path, Old: t.Old}}, &table{Change: gitstore.Change{Path: t.Path, New: t.New}}
	if err := d.compare(ctx, rows, adds); err != nil {
		return err
	}
	if !t.lost {
		if err := d.compare(ctx, rows, removes); err != nil {
			return err
		}
	}
	if t.unreadable, t.parts = adds.unreadable, adds.parts; removes.unreadable != nil {
		t.lost = true
	} else {
		t.parts = append(removes.parts, t.parts...)
	}
	return nil
}

// settle notes in the cursor what a loader will hold of a table, and returns the parts to deliver.
func (d *delivery) settle(t *table) []part {
	c := d.folder.cursor
	_, wasBehind := c.Behind[t.Path]
	if t.unreadable != nil {
		if c.Behind[t.Path] = ""; !t.Old.IsZero() {
			c.Behind[t.Path] = t.Old.String()
		}
		d.result.Unreadable = append(d.result.Unreadable, fmt.Errorf("sync %d leaves out %s: %w", d.step.Seq, t.Path, t.unreadable))
		return nil
	}
	delete(c.Behind, t.Path)
	if c.Tables[t.Path] = true; t.New.IsZero() {
		delete(c.Tables, t.Path)
	}
	if t.lost {
		d.note(t, "is cleared, since the version delivered before can no longer be read")
		return append([]part{{path: t.Path, clears: true}}, t.parts...)
	}
	if wasBehind && !t.Old.IsZero() {
		d.note(t, "is compared with its last readable version")
	}
	return t.parts
}

func (d *delivery) note(t *table, what string) {
	d.result.Notes = append(d.result.Notes, fmt.Sprintf("in sync %d, %s %s", d.step.Seq, t.Path, what))
}
