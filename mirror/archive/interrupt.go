package archive

import (
	"context"
	"io"
)

// Interruptible returns a writer that fails once ctx is done, so that a long copy can be stopped.
func Interruptible(ctx context.Context, w io.Writer) io.Writer { return interruptible{ctx.Err, w} }

type interruptible struct {
	stopped func() error
	out     io.Writer
}

func (w interruptible) Write(p []byte) (int, error) {
	if err := w.stopped(); err != nil {
		return 0, err
	}
	return w.out.Write(p)
}
