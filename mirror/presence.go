package mirror

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// Ask returns the remote's answer for each path: nil if a file is there, ErrAbsent if none is, or another error.
func Ask(ctx context.Context, source Source, paths []string) []error {
	r, answers := newRemote(source), make([]error, len(paths))
	var group errgroup.Group
	group.SetLimit(r.traits.Transfers)
	for i, path := range paths {
		group.Go(func() error {
			_, answers[i] = r.stat(ctx, path)
			return nil
		})
	}
	_ = group.Wait() // no task fails
	return answers
}
