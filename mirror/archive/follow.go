package archive

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/records"
)

// Query asks for the life of the records that meet every condition, in the matching tables.
type Query struct {
	Paths    Paths
	Where    []records.Condition
	Settings records.SettingsFor
}

// Event is what one sync did to the matching records of one file.
type Event struct {
	Sync
	// Log announced the change. It is empty if none did.
	Log string
	// Diff's records can be read only until the visitor returns.
	Diff *records.Diff
}

// Gap is a version that could not be searched. The next readable one is compared with the last.
type Gap struct {
	Sync
	Path string
	Err  *records.UnreadableError
}

// Life is what Follow has to tell beside the events.
type Life struct {
	Gaps []Gap
	// Unrelated are the tables of which no version has a condition's column.
	Unrelated []string
}

// Follow visits the events up to the latest sync, oldest first.
func (q Query) Follow(ctx context.Context, repo *gitstore.Repo, latest Sync, visit func(Event) error) (Life, error) {
	steps, err := StepsAfter(repo, latest, 0)
	if err != nil {
		return Life{}, err
	}
	f := follower{Query: q, repo: repo, visit: visit, last: map[string]*records.Selection{}, related: map[string]bool{}}
	if err := q.searchVersions(ctx, repo, steps, func(v *version) error { return f.take(ctx, v) }); err != nil {
		return Life{}, err
	}
	return f.conclude()
}

type follower struct {
	Query
	repo  *gitstore.Repo
	visit func(Event) error
	// last holds the matching records, if any, of each file's last readable version.
	last map[string]*records.Selection
	// related says of each table met whether some version may have the conditions' columns.
	related map[string]bool
	gaps    []Gap
	logs    *announcements
}

func (f *follower) take(ctx context.Context, v *version) error {
	if !v.New.IsZero() {
		f.related[v.Path] = f.related[v.Path] || v.unreadable == nil || !errors.Is(v.unreadable, records.ErrNoColumn)
	}
	if v.unreadable != nil {
		f.gaps = append(f.gaps, Gap{v.step.Sync, v.Path, v.unreadable})
		return nil
	}
	old := f.last[v.Path]
	if old == nil && v.selection == nil {
		return nil
	}
	return records.CompareSelections(ctx, v.Path, old, v.selection, func(d *records.Diff) error {
		if d.Unreadable != nil {
			f.gaps = append(f.gaps, Gap{v.step.Sync, v.Path, d.Unreadable})
			return nil
		}
		if delete(f.last, v.Path); v.selection != nil {
			f.last[v.Path] = v.selection
		}
		if d.Counts.Total() == 0 {
			return nil
		}
		return f.report(v, d)
	})
}

func (f *follower) report(v *version, d *records.Diff) (err error) {
	if v.blob != nil {
		err = gitstore.CheckBlob(v.New, v.blob)
	}
	if err == nil && (f.logs == nil || f.logs.step.ID != v.step.ID) {
		f.logs, err = newAnnouncements(f.repo, v.step, f.Paths)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", v.Path, err)
	}
	log, err := f.logs.of(v.Change)
	if err != nil {
		return err
	}
	return f.visit(Event{v.step.Sync, log, d})
}

// conclude sets the tables of another kind, which a folder or a glob may well match, apart from the gaps.
func (f *follower) conclude() (life Life, err error) {
	if len(f.related) == 0 {
		return life, hint.Usage(hint.With(fmt.Errorf("%q matches no table", f.Paths.Strings()), "tables are .csv and .tsv files, and those that a [[table]] matches"))
	}
	for _, path := range slices.Sorted(maps.Keys(f.related)) {
		if !f.related[path] {
			life.Unrelated = append(life.Unrelated, path)
		}
	}
	if len(life.Unrelated) == len(f.related) {
		newest := f.gaps[len(f.gaps)-1]
		return Life{}, hint.Usage(fmt.Errorf("%s: %w", newest.Path, newest.Err.Err))
	}
	life.Gaps = slices.DeleteFunc(f.gaps, func(gap Gap) bool { return !f.related[gap.Path] })
	return life, nil
}
