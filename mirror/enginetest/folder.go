package enginetest

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"os"
	"path"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/state"
)

// Folder is a source that the race detector can afford, with a hook on every request.
type Folder struct {
	Dir string
	// Checksums gives stamps an MD5. Without it, times are in whole seconds, as on SFTP.
	Checksums bool
	// Before is called with "list", "stat" or "open", one call at a time. Its error is the answer.
	Before func(request, path string) error

	mu sync.Mutex
}

type md5Checksum struct{ hash.Hash }

func (c md5Checksum) Hex() string { return hex.EncodeToString(c.Sum(nil)) }

// Traits implements mirror.Source.
func (f *Folder) Traits() mirror.Traits {
	return mirror.Traits{Name: f.Dir, Root: f.Dir, Transfers: 4, NewChecksum: func() mirror.Checksum { return md5Checksum{md5.New()} }}
}

// Close implements monitor.Source.
func (f *Folder) Close() {}

func (f *Folder) receive(request, path string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.Before == nil {
		return nil
	}
	return f.Before(request, path)
}

func translate(err error) error {
	if errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.EISDIR) {
		return mirror.ErrAbsent
	}
	return err
}

func (f *Folder) read(path string) (mirror.Object, []byte, error) {
	content, err := os.ReadFile(filepath.Join(f.Dir, path))
	info, statErr := os.Stat(filepath.Join(f.Dir, path))
	if err = errors.Join(err, statErr); err != nil {
		return mirror.Object{}, nil, translate(err)
	}
	object := mirror.Object{Path: path, Handle: f, Stamp: state.Stamp{Size: info.Size(), ModTime: info.ModTime().Unix() * 1e9}}
	if sum := md5.Sum(content); f.Checksums {
		object.Checksum = hex.EncodeToString(sum[:])
	}
	return object, content, nil
}

// List implements mirror.Source.
func (f *Folder) List(_ context.Context, dir string, _ bool, visit func(mirror.Object) error) error {
	if err := f.receive("list", dir); err != nil {
		return err
	}
	entries, err := os.ReadDir(filepath.Join(f.Dir, dir))
	for _, entry := range entries {
		object := mirror.Object{Path: path.Join(dir, entry.Name()), IsDir: true}
		if !entry.IsDir() {
			object, _, err = f.read(object.Path)
		}
		if err != nil {
			break
		}
		err = visit(object)
	}
	return translate(err)
}

// Stat implements mirror.Source.
func (f *Folder) Stat(_ context.Context, path string) (mirror.Object, error) {
	if err := f.receive("stat", path); err != nil {
		return mirror.Object{}, err
	}
	object, _, err := f.read(path)
	return object, err
}

// Open implements mirror.Source.
func (f *Folder) Open(_ context.Context, wanted mirror.Object, part mirror.Part) (io.ReadCloser, state.Stamp, error) {
	if err := f.receive("open", wanted.Path); err != nil {
		return nil, state.Stamp{}, err
	}
	object, content, err := f.read(wanted.Path)
	return io.NopCloser(bytes.NewReader(content[part.Start:])), object.Stamp, err
}
