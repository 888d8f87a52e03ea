package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// File is an open file whose writes can be failed by Fault.
type File struct{ os *os.File }

// Name is the path that the file was opened by.
func (f *File) Name() string { return f.os.Name() }

// Stat describes the file.
func (f *File) Stat() (fs.FileInfo, error) { return f.os.Stat() }

// ReadAt implements io.ReaderAt.
func (f *File) ReadAt(p []byte, off int64) (int, error) { return f.os.ReadAt(p, off) }

// Write implements io.Writer.
func (f *File) Write(p []byte) (n int, err error) {
	err = attempt("write", f.Name(), func() error { n, err = f.os.Write(p); return err })
	return n, err
}

// WriteAt implements io.WriterAt.
func (f *File) WriteAt(p []byte, off int64) (n int, err error) {
	err = attempt("write", f.Name(), func() error { n, err = f.os.WriteAt(p, off); return err })
	return n, err
}

// Truncate cuts the file to size.
func (f *File) Truncate(size int64) error {
	return attempt("truncate", f.Name(), func() error { return f.os.Truncate(size) })
}

// Sync waits until the file's content is durable.
func (f *File) Sync() error { return attempt("fsync", f.Name(), f.os.Sync) }

// StartWriteback lets the disk begin on a range now, so that a later Sync waits less.
func (f *File) StartWriteback(off, length int64) { startWriteback(f.os, off, length) }

// Close releases the file even when it reports an error.
func (f *File) Close() error {
	err := f.os.Close()
	return attempt("close", f.Name(), func() error { return err })
}

// CloseBackdated closes a future work-tree file with a time slightly in the past.
// Git rehashes every file that is not a whole second older than the index.
func (f *File) CloseBackdated() error {
	if err := f.Close(); err != nil {
		return err
	}
	past := time.Now().Add(-2 * time.Second)
	return attempt("utimes", f.Name(), func() error { return os.Chtimes(f.Name(), time.Time{}, past) })
}

// install writes data, closes the file and moves it from one of its names to path.
func (f *File) install(data []byte, name, path string, durability Durability) error {
	_, err := f.Write(data)
	if err == nil && durability == Durable {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = Rename(name, path)
	}
	if err != nil {
		return errors.Join(err, Remove(name))
	}
	if durability == Durable {
		return SyncDir(filepath.Dir(path))
	}
	return nil
}
