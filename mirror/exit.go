package mirror

import (
	"errors"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/hint"
)

// The exit codes, which are a public interface. Hooks and the run journal carry them too.
const (
	ExitDone      = 0
	ExitFailed    = 1
	ExitUsage     = 2
	ExitNeedsLook = 3
	ExitLocked    = 4
	ExitDiffers   = 5
)

// These end a command that has printed all there is to say.
var (
	ErrNeedsLook = errors.New("something needs a look")
	ErrDiffers   = errors.New("there are differences")
)

// ExitCode maps a command's error to its exit code.
func ExitCode(err error) int {
	switch {
	case err == nil:
		return ExitDone
	case errors.Is(err, ErrNeedsLook):
		return ExitNeedsLook
	case errors.Is(err, ErrDiffers):
		return ExitDiffers
	case errors.Is(err, gitstore.ErrLocked):
		return ExitLocked
	case hint.IsUsage(err):
		return ExitUsage
	}
	return ExitFailed
}

// Outcome returns a sync's error, or ErrNeedsLook if it was done only in part.
func (r *Result) Outcome(err error) error {
	if err == nil && len(r.Pending)+len(r.Refused)+len(r.Problems) > 0 {
		return ErrNeedsLook
	}
	return err
}
