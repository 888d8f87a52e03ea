package gitstore

import (
	"bytes"
	"errors"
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
	err = r.withCopy(c.Old, func(base *disk.View) error {
		return r.withCopy(c.New, func(target *disk.View) (err error) {
			counts, err = delta.Lines(io.Discard, base, target)
			return err
		})
	})
	return counts, err
}

// withCopy calls use with a blob's bytes, which for a large one lie in the system's temporary folder.
func (r *Repo) withCopy(id ID, use func(*disk.View) error) error {
	size, err := r.BlobSize(id)
	if err != nil {
		return err
	}
	if size < largeBlob {
		content := bytes.NewBuffer(make([]byte, 0, size))
		if err := r.CopyBlob(content, id); err != nil {
			return err
		}
		return use(&disk.View{Data: content.Bytes()})
	}
	temp, err := os.CreateTemp("", "datamirror-")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	if err := errors.Join(r.CopyBlob(temp, id), temp.Close()); err != nil {
		return err
	}
	return withFile(temp.Name(), use)
}
