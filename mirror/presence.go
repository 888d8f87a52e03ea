package mirror

import (
	"context"

	"github.com/datamirror/datamirror/mirror/parallel"
)

// Ask returns the remote's answer for each path: nil if a file is there, ErrAbsent if none is, or another error.
func Ask(ctx context.Context, source Source, paths []string) []error {
	r, answers := newRemote(source), make([]error, len(paths))
	parallel.EachOn(r.traits.Transfers, len(paths), func(i int) { _, answers[i] = r.stat(ctx, paths[i]) })
	return answers
}
