package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/hint"
)

// unfinishedExport is the folder in which an export is put together.
const unfinishedExport = ".unfinished-export"

// Export writes a commit's matching files into a new or empty folder, and returns
// their number. They appear only once all are written; a failure leaves nothing behind.
func Export(ctx context.Context, repo *gitstore.Repo, commit *gitstore.Commit, paths Paths, dir string) (files int, err error) {
	entries, err := os.ReadDir(dir)
	isNew := errors.Is(err, fs.ErrNotExist)
	if err == nil && len(entries) > 0 {
		err = fmt.Errorf("%s is not empty: it holds %q", dir, entries[0].Name())
	}
	stage := filepath.Join(dir, unfinishedExport)
	if err == nil || isNew {
		err = os.MkdirAll(dir, 0o777)
	}
	if err == nil {
		err = os.Mkdir(stage, 0o777) // of two exports into one folder, one fails here
	}
	if err != nil {
		return 0, hint.Usage(hint.With(err, "name a new or empty folder that you can write to"))
	}
	if files, err = writeFiles(ctx, repo, commit, paths, stage); err == nil {
		err = moveEntries(stage, dir)
	}
	if err = errors.Join(err, os.RemoveAll(stage)); err != nil && isNew {
		_ = os.Remove(dir) // it stays if somebody has put a file there
	}
	return files, err
}

func writeFiles(ctx context.Context, repo *gitstore.Repo, commit *gitstore.Commit, paths Paths, dir string) (files int, err error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	made := dir
	err = paths.Walk(repo.Snapshot(commit.Tree), func(path string, file gitstore.Entry) error {
		name, err := filepath.Localize(path)
		if err != nil {
			return hint.With(fmt.Errorf("%q cannot be a file's name on this system", path), "leave it out with PATH arguments, and read it with `datamirror show`")
		}
		name = filepath.Join(dir, name)
		if folder := filepath.Dir(name); folder != made {
			made, err = folder, os.MkdirAll(folder, 0o777)
		}
		if err != nil || !file.Mode.IsFile() { // a person's submodule has no content
			return err
		}
		files++
		group.Go(func() error { return writeFile(ctx, repo, path, file.ID, name) })
		return ctx.Err()
	})
	if failed := group.Wait(); failed != nil {
		return 0, failed
	}
	return files, err
}

func writeFile(ctx context.Context, repo *gitstore.Repo, path string, id gitstore.ID, name string) error {
	// Where the file system ignores letter case, one file must not silently replace another.
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	var restartErr error
	started := false
	err = repo.ReadFile(path, id, func() io.Writer {
		if started {
			restartErr = file.Truncate(0)
		}
		started = true
		return Interruptible(ctx, io.NewOffsetWriter(file, 0))
	})
	if err = errors.Join(err, restartErr, file.Close()); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func moveEntries(from, to string) error {
	entries, err := os.ReadDir(from)
	for _, entry := range entries {
		err = errors.Join(err, os.Rename(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())))
	}
	return err
}
