// Package hint attaches the user's next step to an error. The command layer
// prints it on a "hint:" line and picks the exit code from IsUsage.
// ShellWord and Count word the parts of such messages.
package hint

import (
	"errors"
	"fmt"
)

type hinted struct {
	error
	next string
}

func (h hinted) Unwrap() error { return h.error }

// With returns err carrying a next step. A nil err stays nil.
func With(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return hinted{err, fmt.Sprintf(format, args...)}
}

// Of returns the outermost next step in err's chain, or "".
func Of(err error) string {
	h, _ := errors.AsType[hinted](err)
	return h.next
}

type usage struct{ error }

func (u usage) Unwrap() error { return u.error }

// Usage marks err as a mistake in the command line or the config. A nil err stays nil.
func Usage(err error) error {
	if err == nil {
		return nil
	}
	return usage{err}
}

// IsUsage reports whether Usage marked an error in err's chain.
func IsUsage(err error) bool {
	_, ok := errors.AsType[usage](err)
	return ok
}
