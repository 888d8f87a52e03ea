// Package disk is the one door through which a mirror is changed on disk. It
// applies core.sharedRepository, and lets tests fail any single operation.
package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Fault, when a test sets it, is asked before every operation that changes the disk.
var Fault func(op, path string) error

func attempt(op, path string, do func() error) error {
	if Fault != nil {
		if err := Fault(op, path); err != nil {
			return &fs.PathError{Op: op, Path: path, Err: err}
		}
	}
	return do()
}

// Sharing says which permissions new files get. The zero value follows the umask.
type Sharing struct {
	// Perm is granted whatever the umask says.
	Perm fs.FileMode
	// Exact grants nothing beyond Perm.
	Exact bool
}

// share widens the permissions that the umask left.
func (s Sharing) share(path string) error {
	if s.Perm == 0 {
		return nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	mode := s.Perm
	if !s.Exact {
		mode |= info.Mode().Perm()
	}
	if info.IsDir() {
		mode |= mode&0o444>>2 | fs.ModeSetgid
	} else if info.Mode()&0o200 == 0 {
		mode &^= 0o222
	}
	return attempt("chmod", path, func() error { return os.Chmod(path, mode) })
}

// MkdirAll creates dir and its missing parents.
func (s Sharing) MkdirAll(dir string) error {
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return nil
	}
	if parent := filepath.Dir(dir); parent != dir {
		if err := s.MkdirAll(parent); err != nil {
			return err
		}
	}
	err := attempt("mkdir", dir, func() error { return os.Mkdir(dir, 0o777) })
	if err == nil {
		return s.share(dir)
	}
	if info, statErr := os.Stat(dir); statErr == nil && info.IsDir() {
		return nil // another goroutine was first
	}
	return err
}

// Open opens path with the given os.O_ flags, creating it with perm if it is missing.
func (s Sharing) Open(path string, flags int, perm fs.FileMode) (*File, error) {
	var file *os.File
	err := attempt("open", path, func() (err error) {
		file, err = os.OpenFile(path, flags|os.O_CREATE|unpolled, perm)
		return err
	})
	if err != nil {
		return nil, err
	}
	// Only its owner may change a file's mode, and that owner has shared it already.
	if err := s.share(path); err != nil && !errors.Is(err, fs.ErrPermission) {
		return nil, errors.Join(err, file.Close())
	}
	return &File{file}, nil
}

// Create makes or empties the file at path.
func (s Sharing) Create(path string) (*File, error) {
	return s.Open(path, os.O_RDWR|os.O_TRUNC, 0o666)
}

// CreateWithFolder is Create for a file whose folder may be missing.
func (s Sharing) CreateWithFolder(path string) (*File, error) {
	file, err := s.Create(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	if err := s.MkdirAll(filepath.Dir(path)); err != nil {
		return nil, err
	}
	return s.Create(path)
}

// Durability says whether a write must outlive a power cut.
type Durability bool

// The two durabilities.
const (
	Durable    Durability = true
	Disposable Durability = false
)

// Replace swaps the file at path for one holding data, so that readers see the old or the new.
// The caller holds the mirror's lock, which makes the fixed temporary name safe.
func (s Sharing) Replace(path string, data []byte, durability Durability) error {
	file, err := s.CreateWithFolder(path + ".new")
	if err != nil {
		return err
	}
	return file.install(data, file.Name(), path, durability)
}

// Rename moves a file or folder, replacing any file at to.
func Rename(from, to string) error {
	return attempt("rename", to, func() error { return os.Rename(from, to) })
}

// Install moves a file to a path, replacing any file there. It is the quick Rename for
// the work tree, which a crash may leave incomplete. replaces says whether a file is expected there.
func Install(from, to string, replaces bool) error {
	return attempt("rename", to, func() error { return install(from, to, replaces) })
}

// Remove deletes a file or an empty folder. One that is gone already is no error.
func Remove(path string) error {
	err := attempt("remove", path, func() error { return os.Remove(path) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// RemoveAll deletes path and all below it.
func RemoveAll(path string) error {
	return attempt("remove", path, func() error { return os.RemoveAll(path) })
}

// SyncDir makes the renames in dir durable.
func SyncDir(dir string) error {
	return attempt("fsync", dir, func() error { return syncDir(dir) })
}
