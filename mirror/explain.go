package mirror

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/gitstore/pack"
	"github.com/datamirror/datamirror/mirror/hint"
)

// Explain gives an error of the repository or the remote its next step, unless it has one.
func Explain(err error) error {
	if err == nil || hint.Of(err) != "" {
		return err
	}
	if busy, ok := errors.AsType[disk.BusyError](err); ok {
		return hint.With(err, "the next sync catches up; if no git command is running, delete %s", busy.Path)
	}
	if _, ok := errors.AsType[gitstore.UnsupportedError](err); ok {
		return hint.With(err, "use a full, plain clone: git clone --no-local URL DIR")
	}
	if _, ok := errors.AsType[pack.DamageError](err); ok || errors.Is(err, gitstore.ErrMissing) {
		return hint.With(err, "run `datamirror verify` to see the extent of the damage")
	}
	for _, known := range []struct {
		cause error
		next  string
	}{
		{gitstore.ErrLocked, "wait for it to end; the lock goes with its process, so there is nothing to delete"},
		{pack.ErrIndexDamaged, "delete that .idx file, and run `git index-pack` on the .pack beside it"},
		{gitstore.ErrMoved, "run the sync again; it reuses what was downloaded"},
		{syscall.ENOSPC, "free some disk space; the next sync reuses what was downloaded"},
		{ErrDenied, "check the credentials; if they cover only some folders, name those with include"},
		{ErrUnreachable, "check the remote's endpoint or host, and this machine's network"},
		{ErrAbsent, "check the bucket or folder in remote; `datamirror rclone lsd NAME:` lists them"},
		{fs.ErrPermission, "run as the user who owns the mirror"},
	} {
		if errors.Is(err, known.cause) {
			return hint.With(err, "%s", known.next)
		}
	}
	return err
}

// CannotRead is the error of a remote that gives nothing at all.
func CannotRead(traits Traits, err error) error {
	if err = Explain(fmt.Errorf("cannot read %s: %w", traits.Name, err)); hint.Of(err) == "" {
		return hint.With(err, "try the remote with `datamirror rclone lsf REMOTE -vv`")
	}
	return err
}
