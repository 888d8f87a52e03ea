package remotes

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/rclone/rclone/fs"
	"github.com/rclone/rclone/fs/accounting"
)

// listLocal makes up for rclone's local backend, which lists a folder that it may
// not read as empty and only counts the error. That must never look like a deletion.
func (r *Remote) listLocal(ctx context.Context, dir string) (fs.DirEntries, error) {
	r.localListing.Lock()
	defer r.localListing.Unlock()
	stats := accounting.Stats(ctx)
	before := stats.GetErrors()
	entries, err := r.fs.List(ctx, r.toRclone(dir))
	if stats.GetErrors() != before {
		return nil, stats.GetLastError()
	}
	if errors.Is(err, fs.ErrorDirNotFound) {
		// Rclone says so whatever kept it from finding the folder.
		if _, statErr := os.Stat(filepath.Join(r.localRoot, dir)); statErr != nil {
			return nil, statErr
		}
	}
	return entries, err
}
