package gitstore

import (
	"cmp"
	"context"
	"fmt"
)

// Versions is every change to a file in a list of commits, each against the commit before it in the list.
type Versions struct {
	Commits []*Commit
	Paths   []string
	// Changes are in the order of the commits. They are kept small, since a year can have millions.
	Changes []FileChange
}

// FileChange says what a path holds from one commit on. The zero ID is nothing.
type FileChange struct {
	// Commit and Path are positions in the lists of Versions.
	Commit, Path int32
	Mode         Mode
	ID           ID
}

// IsStored is false for a removal and for a submodule.
func (c FileChange) IsStored() bool { return Entry{Mode: c.Mode, ID: c.ID}.IsStored() }

// ReadVersions reads the trees of the commits. If a folder cannot be read, it returns all the rest with the error.
func (r *Repo) ReadVersions(ctx context.Context, commits []*Commit) (_ *Versions, err error) {
	v, positions, stepper := &Versions{Commits: commits}, map[string]int32{}, r.NewStepper()
	for i := 0; i < len(commits) && ctx.Err() == nil; i++ {
		stepErr := stepper.Step(commits[i].Tree, func(dir string, entry Entry) {
			if entry.IsDir() {
				return
			}
			path := Join(dir, entry.Name)
			position, known := positions[path]
			if !known {
				position = int32(len(v.Paths))
				positions[path], v.Paths = position, append(v.Paths, path)
			}
			v.Changes = append(v.Changes, FileChange{int32(i), position, entry.Mode, entry.ID})
		})
		if stepErr != nil && err == nil {
			err = fmt.Errorf("commit %.7s: %w", commits[i].ID, stepErr)
		}
	}
	return v, cmp.Or(ctx.Err(), err)
}
