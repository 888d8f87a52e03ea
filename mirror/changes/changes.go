// Package changes writes each sync's record changes into a folder, exactly once,
// for loaders to pick up. Start at Write. docs/changes.md is the contract with them.
package changes

import (
	"context"
	"errors"
	"fmt"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/archive"
	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/records"
)

// Job asks for the syncs up to Latest that Dir does not have yet.
type Job struct {
	Repo     *gitstore.Repo
	Latest   archive.Sync
	Settings records.SettingsFor
	Dir      string
	// Format may be empty, for the folder's own or else Parquet.
	Format Format
	// Delivered is called with the name, below Dir, of each file that has appeared.
	Delivered func(name string)
}

// Result is what a run has to tell, also after an error.
type Result struct {
	// Seq is the last sync that the folder has.
	Seq   int
	Notes []string
	// Unreadable has an error for each version that was left out.
	Unreadable []error
}

// Write brings the folder up to date.
func (job Job) Write(ctx context.Context) (result Result, err error) {
	f, err := openFolder(job.Dir, job.Format, job.Delivered)
	if err != nil {
		return result, err
	}
	defer f.close()
	reached := f.cursor.Sync
	steps, err := job.stepsAfter(f.cursor, &result)
	if err != nil {
		return result, err
	}
	if err = f.resume(); err == nil && f.cursor.Sync != reached {
		err = f.save()
	}
	if err != nil {
		return result, err
	}
	result.Seq = f.cursor.Sync.Seq
	for i, step := range steps {
		// The settings may have been mended since the last run, but cannot change during this one.
		d := delivery{job: job, folder: f, step: step, result: &result, retry: i == 0}
		if err := d.run(ctx); err != nil {
			return result, fmt.Errorf("sync %d: %w", step.Seq, err)
		}
		result.Seq = step.Seq
	}
	return result, nil
}

// stepsAfter returns the syncs that are due, once it is sure that the cursor belongs to this mirror.
func (job Job) stepsAfter(c *cursor, result *Result) ([]archive.Step, error) {
	steps, err := archive.StepsAfter(job.Repo, job.Latest, c.Sync.Seq-1)
	if err != nil || c.Sync.Seq == 0 {
		return steps, err
	}
	if len(steps) == 0 {
		return nil, job.foreign(fmt.Sprintf("it has reached sync %d, and this mirror only sync %d", c.Sync.Seq, job.Latest.Seq))
	}
	last := steps[0].Sync
	if markOf(last) == c.Sync {
		return steps[1:], nil
	}
	if rewritten, err := job.wasRewritten(c.Sync.Commit, last.ID); err != nil {
		return nil, err
	} else if !rewritten {
		return nil, job.foreign(fmt.Sprintf("its sync %d is commit %.7s, from %s", c.Sync.Seq, c.Sync.Commit, c.Sync.Source))
	}
	result.Notes = append(result.Notes, fmt.Sprintf("the mirror was purged, which does not reach the files already in %s or what was loaded from them", job.Dir))
	return steps[1:], c.adopt(markOf(last), job.Repo.Snapshot(last.Tree))
}

func (job Job) foreign(why string) error {
	return hint.Usage(hint.With(errors.New(job.Dir+" holds the changes of another history: "+why), "give each mirror a folder of its own"))
}

// wasRewritten reports whether the receipts of one or more purges lead from an old commit id to a commit of main.
func (job Job) wasRewritten(old string, id gitstore.ID) (bool, error) {
	tip, err := job.Repo.Ref(gitstore.Main)
	if err != nil {
		return false, err
	}
	commits, err := job.Repo.Ancestry(tip, func(known gitstore.ID) bool { return known == id })
	if err != nil {
		return false, err
	}
	purges, err := mirror.ReadPurges(commits)
	oldID, _ := gitstore.ParseID(old)
	return purges.Successors()[oldID] == id, err
}
