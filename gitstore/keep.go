package gitstore

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/datamirror/datamirror/gitstore/disk"
)

// keepNote tells our .keep files from those of the user and of git.
const keepNote = "datamirror: not committed yet\n"

// Protect keeps `git gc --prune=now` off the batch's packs, which no ref
// reaches yet, until Unprotect. Call it before anything is added.
func (b *Batch) Protect() { b.protected = true }

func (b *Batch) keep(packPath string) error {
	if !b.protected {
		return nil
	}
	return b.repo.Sharing.Replace(packPath+".keep", []byte(keepNote), disk.Disposable)
}

// Unprotect ends the protection of every batch, also of those that a killed
// run left, whose objects this run may have relied on.
func (r *Repo) Unprotect() error {
	entries, _ := os.ReadDir(r.packs.dir) // no folder, no packs
	var errs []error
	for _, entry := range entries {
		path := filepath.Join(r.packs.dir, entry.Name())
		if strings.HasSuffix(path, ".keep.new") {
			errs = append(errs, disk.Remove(path))
		} else if strings.HasSuffix(path, ".keep") {
			if note, _ := os.ReadFile(path); string(note) == keepNote {
				errs = append(errs, disk.Remove(path))
			}
		}
	}
	return errors.Join(errs...)
}
