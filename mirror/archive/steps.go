package archive

import (
	"iter"
	"slices"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/message"
	"github.com/datamirror/datamirror/mirror/records"
)

// Step is a sync and the sync before it, whose commit is all zero for the first.
type Step struct {
	Sync
	Before *gitstore.Commit
}

// Steps yields the steps from a sync back to the first. It ends after an error.
func Steps(repo *gitstore.Repo, newest Sync) iter.Seq2[Step, error] {
	return func(yield func(Step, error) bool) {
		for sync := newest; !sync.ID.IsZero(); {
			before, err := Newest(repo, sync.Parent())
			if !yield(Step{sync, before.Commit}, err) || err != nil {
				return
			}
			sync = before
		}
	}
}

// StepsAfter returns the steps up to a sync whose Sync-Seq is above seq, oldest first.
func StepsAfter(repo *gitstore.Repo, newest Sync, seq int) (steps []Step, err error) {
	for step, err := range Steps(repo, newest) {
		if err != nil {
			return nil, err
		}
		if step.Seq <= seq {
			break
		}
		steps = append(steps, step)
	}
	slices.Reverse(steps)
	return steps, nil
}

// Changes returns the matching data files that the sync changed.
func (s Step) Changes(repo *gitstore.Repo, paths Paths) ([]gitstore.Change, error) {
	return paths.Changes(repo, s.Before, s.Commit)
}

// Changes is vendorChanges for the matching files.
func (p Paths) Changes(repo *gitstore.Repo, from, to *gitstore.Commit) ([]gitstore.Change, error) {
	changes, err := vendorChanges(repo, from, to, p.Enter)
	return slices.DeleteFunc(changes, func(change gitstore.Change) bool { return !p.Match(change.Path) }), err
}

// Pairs readies changes for package records.
func Pairs(repo *gitstore.Repo, changes ...gitstore.Change) []records.Pair {
	pairs := make([]records.Pair, len(changes))
	for i, change := range changes {
		pairs[i] = records.Pair{Path: change.Path, Old: Opener(repo, change.Old), New: Opener(repo, change.New)}
	}
	return pairs
}

// Opener opens a blob as a table's file. It is nil for the zero ID.
func Opener(repo *gitstore.Repo, id gitstore.ID) records.Opener {
	if id.IsZero() {
		return nil
	}
	return func() (records.File, error) {
		blob, err := repo.OpenBlob(id)
		if err != nil {
			return records.File{}, err
		}
		return records.File{Data: blob, Size: blob.Size()}, nil
	}
}

// StatusOf says what a change did to its file.
func StatusOf(change gitstore.Change) message.Status {
	return records.StatusOf(!change.Old.IsZero(), !change.New.IsZero())
}
