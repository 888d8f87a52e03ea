package gitstore

import (
	"io"
	"os"

	"github.com/datamirror/datamirror/gitstore/delta"
	"github.com/datamirror/datamirror/gitstore/disk"
)

// CountChangedLines counts the lines of a change as AddBlob did. It needs no write permission in the repository.
func (r *Repo) CountChangedLines(c Change) (counts delta.Counts, err error) {
	if c.Old.IsZero() || c.New.IsZero() {
		var added, removed delta.LineCounter
		if c.Old.IsZero() {
			err = r.CopyBlob(&added, c.New)
		} else {
			err = r.CopyBlob(&removed, c.Old)
		}
		return delta.Counts{Added: added.Lines(), Removed: removed.Lines()}, err
	}
	err = r.withCopy(os.TempDir(), c.Old, func(base *disk.View) error {
		return r.withCopy(os.TempDir(), c.New, func(target *disk.View) (err error) {
			counts, err = delta.Lines(io.Discard, base, target)
			return err
		})
	})
	return counts, err
}

// CountLines returns the lines of the blob id at path, or zero if it cannot be read.
func (r *Repo) CountLines(path string, id ID) int64 {
	var counter delta.LineCounter
	if r.ReadFile(path, id, func() io.Writer { counter = delta.LineCounter{}; return &counter }) != nil {
		return 0
	}
	return counter.Lines()
}
