package s3test

import (
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
)

// ETagStyle is the way a bucket derives an ETag from an object's content.
type ETagStyle int

const (
	// MD5 is the ETag of a plain upload.
	MD5 ETagStyle = iota
	// Multipart ends in "-2", so clients know that it is no checksum.
	Multipart
	// Opaque has 32 hex digits and yet is no MD5, as under KMS encryption.
	Opaque
)

func (style ETagStyle) format(sum []byte) string {
	switch style {
	case Multipart:
		return fmt.Sprintf(`"%x-2"`, md5.Sum(sum))
	case Opaque:
		return fmt.Sprintf(`"%x"`, md5.Sum(sum))
	default:
		return fmt.Sprintf(`"%x"`, sum)
	}
}

type object struct {
	info  fs.FileInfo
	etag  string
	entry string // its XML in a listing, after the key
}

// A snapshot is never modified, so requests read it without a lock.
type snapshot struct {
	keys    []string // sorted
	objects map[string]*object
}

type index struct {
	dir     string
	style   ETagStyle
	current atomic.Pointer[snapshot]

	refreshing sync.Mutex
	buffer     []byte
}

func newIndex(dir string, style ETagStyle) *index {
	x := &index{dir: dir, style: style, buffer: make([]byte, 256<<10)}
	x.current.Store(&snapshot{})
	return x
}

// Refresh scans the folder again, and hashes the files that changed.
func (x *index) Refresh() error {
	x.refreshing.Lock()
	defer x.refreshing.Unlock()
	known, found := x.current.Load().objects, map[string]*object{}
	err := filepath.Walk(x.dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil || !info.Mode().IsRegular() {
			return err
		}
		relative, err := filepath.Rel(x.dir, path)
		if err != nil {
			return err
		}
		key := filepath.ToSlash(relative)
		// Sys holds the change time, which betrays a rewrite that kept size and mtime.
		if old := known[key]; old != nil && reflect.DeepEqual(old.info.Sys(), info.Sys()) {
			found[key] = old
			return nil
		}
		found[key], err = x.read(key)
		return err
	})
	if err == nil {
		x.publish(found)
	}
	return err
}

// RefreshKeys hashes the named files again, and forgets those that are gone.
func (x *index) RefreshKeys(keys ...string) error {
	x.refreshing.Lock()
	defer x.refreshing.Unlock()
	objects := maps.Clone(x.current.Load().objects)
	for _, key := range keys {
		switch o, err := x.read(key); {
		case errors.Is(err, fs.ErrNotExist):
			delete(objects, key)
		case err != nil:
			return err
		default:
			objects[key] = o
		}
	}
	x.publish(objects)
	return nil
}

func (x *index) publish(objects map[string]*object) {
	x.current.Store(&snapshot{keys: slices.Sorted(maps.Keys(objects)), objects: objects})
}

func (x *index) open(key string) (*os.File, error) {
	return os.Open(filepath.Join(x.dir, filepath.FromSlash(key)))
}

func (x *index) read(key string) (*object, error) {
	file, err := x.open(key)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	hash := md5.New()
	// The struct hides File.WriteTo, which would allocate a buffer for each file.
	if _, err := io.CopyBuffer(hash, struct{ io.Reader }{file}, x.buffer); err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	etag := x.style.format(hash.Sum(nil))
	entry := fmt.Sprintf("<LastModified>%s.000Z</LastModified><ETag>%s</ETag><Size>%d</Size><StorageClass>STANDARD</StorageClass>",
		info.ModTime().UTC().Format("2006-01-02T15:04:05"), etag, info.Size())
	return &object{info: info, etag: etag, entry: entry}, nil
}
