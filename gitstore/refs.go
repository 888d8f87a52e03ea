package gitstore

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/datamirror/datamirror/gitstore/disk"
)

const symbolicPrefix = "ref: "

// ErrMoved says that another program changed a ref since it was read.
var ErrMoved = errors.New("another program moved it meanwhile")

// Ref returns the object that a full ref name, or HEAD, points to; the zero ID if there is none.
// Unlike go-git, it never takes an unreadable loose ref for its older packed value.
func (r *Repo) Ref(name string) (ID, error) {
	for range 5 {
		loose, err := os.ReadFile(r.path(name))
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.EISDIR) || errors.Is(err, syscall.ENOTDIR) {
			packed, err := r.packedRefs(name)
			return packed[name], err
		} else if err != nil {
			return ID{}, err
		}
		text, symbolic := strings.CutPrefix(strings.TrimSpace(string(loose)), symbolicPrefix)
		if id, ok := ParseID(text); ok {
			return id, nil
		} else if !symbolic {
			break
		}
		name = text
	}
	return ID{}, fmt.Errorf("%s is damaged", r.path(name))
}

func (r *Repo) packedRefs(prefix string) (map[string]ID, error) {
	text, err := os.ReadFile(r.path("packed-refs"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	refs := map[string]ID{}
	for line := range strings.Lines(string(text)) {
		hex, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if !strings.HasPrefix(name, prefix) {
			continue
		}
		if id, ok := ParseID(hex); ok {
			refs[name] = id
		}
	}
	return refs, nil
}

// RefNames returns the names of the refs below a prefix such as "refs/days/", without reading each.
func (r *Repo) RefNames(prefix string) (map[string]bool, error) {
	// Loose refs are listed first, since git packs a ref before it deletes the file.
	names := map[string]bool{}
	err := fs.WalkDir(os.DirFS(r.GitDir), strings.TrimSuffix(prefix, "/"), func(name string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err == nil && !entry.IsDir() && filepath.Ext(name) != ".lock" {
			names[name] = true
		}
		return err
	})
	packed, packedErr := r.packedRefs(prefix)
	for name := range packed {
		names[name] = true
	}
	return names, errors.Join(err, packedErr)
}

// SetRef points a ref at id, durably and by git's own locking.
func (r *Repo) SetRef(name string, id ID) error {
	return r.writeRef(name, id, func() error { return nil })
}

// SwapRef is SetRef for a ref that must still point at old.
func (r *Repo) SwapRef(name string, old, id ID) error {
	return r.writeRef(name, id, func() error {
		current, err := r.Ref(name)
		if err == nil && current != old {
			return ErrMoved
		}
		return err
	})
}

func (r *Repo) writeRef(name string, id ID, check func() error) error {
	lock, err := r.Sharing.Lock(r.GitDir, name)
	// Git holds a ref's lock for a moment when it packs refs.
	for wait := time.Millisecond; errors.As(err, new(disk.BusyError)) && wait < time.Second; wait *= 2 {
		time.Sleep(wait)
		lock, err = r.Sharing.Lock(r.GitDir, name)
	}
	if err == nil {
		defer lock.Release()
		if err = check(); err == nil {
			err = lock.Commit([]byte(id.String()+"\n"), disk.Durable)
		}
	}
	if err != nil {
		return fmt.Errorf("update %s: %w", name, err)
	}
	return nil
}

// OnMain reports whether main is checked out.
func (r *Repo) OnMain() bool {
	head, _ := os.ReadFile(r.path("HEAD")) // an unreadable HEAD is a reason to leave the work tree alone
	return r.WorkDir != "" && strings.TrimSpace(string(head)) == symbolicPrefix+Main
}

// SwitchToMain makes main the checked-out branch. It touches no file, so HEAD must have no commit yet.
func (r *Repo) SwitchToMain() error {
	lock, err := r.Sharing.Lock(r.GitDir, "HEAD")
	if err != nil {
		return err
	}
	return lock.Commit([]byte(symbolicPrefix+Main+"\n"), disk.Durable)
}
