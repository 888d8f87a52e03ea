package archive

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/records"
)

// version is a table as one sync left it, and what a search found there.
type version struct {
	gitstore.Change
	step Step

	searched sync.WaitGroup
	// blob is nil for a deleted file. It was only skimmed.
	blob *gitstore.Blob
	// selection is nil if no record matches.
	selection  *records.Selection
	unreadable *records.UnreadableError
	err        error
}

// maxSearches bounds the versions in memory on a machine with many cores.
const maxSearches = 4

// searchVersions searches every version of the matching tables, several at a time, and visits them in order.
func (q Query) searchVersions(ctx context.Context, repo *gitstore.Repo, steps []Step, visit func(*version) error) error {
	group, ctx := errgroup.WithContext(ctx)
	queue := make(chan *version, min(runtime.GOMAXPROCS(0), maxSearches))
	group.Go(func() error {
		defer close(queue)
		for _, step := range steps {
			if err := q.startSearches(ctx, repo, step, queue); err != nil {
				return err
			}
		}
		return nil
	})
	group.Go(func() error {
		for v := range queue {
			if v.searched.Wait(); v.err != nil {
				return fmt.Errorf("%s: %w", v.Path, v.err)
			}
			if err := visit(v); err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}

// startSearches builds the versions one after another, since each is cheap to make from the one before.
func (q Query) startSearches(ctx context.Context, repo *gitstore.Repo, step Step, queue chan<- *version) error {
	changes, err := step.Changes(repo, q.Paths)
	if err != nil {
		return err
	}
	for _, change := range changes {
		if !q.Settings(change.Path).IsTable(change.Path) {
			continue
		}
		v := &version{Change: change, step: step}
		if !change.New.IsZero() {
			if v.blob, v.err = repo.SkimBlob(change.New); v.err == nil {
				v.searched.Go(func() { q.search(ctx, v) })
			}
		}
		select {
		case queue <- v:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return ctx.Err()
}

func (q Query) search(ctx context.Context, v *version) {
	open := func() (records.File, error) { return records.File{Data: v.blob, Size: v.blob.Size()}, nil }
	selection, err := records.Select(ctx, v.Path, open, q.Settings, q.Where)
	if unreadable, ok := errors.AsType[*records.UnreadableError](err); ok {
		v.unreadable = unreadable
	} else if v.err = err; err == nil && selection.Len() > 0 {
		v.selection = selection
	}
}
