package gitstore

import (
	"context"
	"errors"
	"os"

	"github.com/datamirror/datamirror/mirror/parallel"
)

// StrayFile is a file of a commit that the work tree does not show.
type StrayFile struct {
	Path    string
	ID      ID
	Missing bool
}

// CheckWorkTree hashes the work tree's copy of each plain file of a tree, whatever the index believes.
// It passes over the files that a sparse checkout leaves out.
func (r *Repo) CheckWorkTree(ctx context.Context, tree ID) (checked int, strays []StrayFile, err error) {
	skipped := map[string]bool{}
	entries, _ := r.readIndexFile("index") // without one, every file is expected
	for _, entry := range entries {
		if entry.Skipped() {
			skipped[entry.Path] = true
		}
	}
	var files []StrayFile
	err = r.Snapshot(tree).Walk("", nil, func(path string, file Entry) error {
		if file.IsPlainFile() && !skipped[path] {
			files = append(files, StrayFile{Path: path, ID: file.ID})
		}
		return nil
	})
	differs := make([]bool, len(files))
	parallel.Each(len(files), func(i int) {
		if ctx.Err() == nil {
			id, err := HashFile(r.WorkPath(files[i].Path))
			differs[i], files[i].Missing = err != nil || id != files[i].ID, errors.Is(err, os.ErrNotExist)
		}
	})
	for i, file := range files {
		if differs[i] {
			strays = append(strays, file)
		}
	}
	return len(files), strays, errors.Join(err, ctx.Err())
}
