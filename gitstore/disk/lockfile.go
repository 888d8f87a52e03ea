package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
)

// claimsDir holds a second name for each lock file of ours. A lock file that is
// the same file as a claim was left by a killed run; any other is somebody else's.
const claimsDir = "datamirror-locks"

// BusyError says that another program holds one of git's lock files.
type BusyError struct{ Path string }

func (e BusyError) Error() string { return fmt.Sprintf("another program holds %s", e.Path) }

// LockFile is a file held by git's protocol: NAME.lock exists while NAME is being replaced.
type LockFile struct {
	file          *File
	target, claim string
}

// Lock takes git's lock on the file called name, with forward slashes, below gitDir.
func (s Sharing) Lock(gitDir, name string) (*LockFile, error) {
	lock := &LockFile{
		target: filepath.Join(gitDir, filepath.FromSlash(name)),
		claim:  filepath.Join(gitDir, claimsDir, url.PathEscape(name)),
	}
	// An old claim is the same file as its target by now, so it must not be written through.
	err := errors.Join(s.MkdirAll(filepath.Dir(lock.claim)), s.MkdirAll(filepath.Dir(lock.target)), Remove(lock.claim))
	if err != nil {
		return nil, err
	}
	if lock.file, err = s.Open(lock.claim, os.O_WRONLY|os.O_EXCL, 0o666); err != nil {
		return nil, err
	}
	err = attempt("link", lock.path(), func() error { return os.Link(lock.claim, lock.path()) })
	if err != nil {
		_ = errors.Join(lock.file.Close(), Remove(lock.claim))
	}
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, fs.ErrPermission) {
		// The file system has no hard links. The lock works, but a killed run's cannot be recognised.
		lock.file, err = s.Open(lock.path(), os.O_WRONLY|os.O_EXCL, 0o666)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil, BusyError{lock.path()}
	}
	return lock, err
}

func (l *LockFile) path() string { return l.target + ".lock" }

// Commit replaces the locked file with data and releases the lock.
func (l *LockFile) Commit(data []byte, durability Durability) error {
	file := l.file
	l.file = nil
	if err := file.install(data, l.path(), l.target, durability); err != nil {
		return err // the claim stays, in case the lock file did
	}
	_ = Remove(l.claim) // the next run clears a claim that stays
	return nil
}

// Release gives the lock up without a change. After Commit it does nothing.
func (l *LockFile) Release() {
	if l.file == nil {
		return
	}
	_ = l.file.Close()
	l.file = nil
	if Remove(l.path()) == nil {
		_ = Remove(l.claim)
	}
}

// ClearStaleLocks removes the lock files that a killed run left. The caller holds the mirror's lock.
func ClearStaleLocks(gitDir string) error {
	claims, _ := os.ReadDir(filepath.Join(gitDir, claimsDir)) // no folder, no claims
	for _, entry := range claims {
		claim := filepath.Join(gitDir, claimsDir, entry.Name())
		name, _ := url.PathUnescape(entry.Name())
		lock := filepath.Join(gitDir, filepath.FromSlash(name)) + ".lock"
		ours, _ := os.Stat(claim)
		if found, err := os.Stat(lock); err == nil && os.SameFile(ours, found) {
			if err := Remove(lock); err != nil {
				return err
			}
		}
		if err := Remove(claim); err != nil {
			return err
		}
	}
	return nil
}
