// Package records reads delimited tables and finds the records that differ
// between two versions of one. Start at Walk; Select serves look-ups by value.
// The rules are described in docs/diffs.md.
package records

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/edsrzf/mmap-go"

	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/mirror/parallel"
)

// File is one version of a file. Data must allow concurrent reads. If it has a
// method Bytes() []byte that returns the whole content, nothing is copied.
type File struct {
	Data io.ReaderAt
	Size int64
}

// Opener opens a version when its turn comes, possibly while others are being
// opened. Data is closed after use if it is an io.Closer.
type Opener func() (File, error)

// OpenFile opens a file on disk, or drains a pipe.
func OpenFile(name string) Opener {
	return func() (File, error) {
		file, err := os.Open(name)
		if err != nil {
			return File{}, err
		}
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return File{file, info.Size()}, nil
		}
		defer file.Close()
		return spoolFrom(file)
	}
}

// OpenBytes opens content that is already in memory.
func OpenBytes(content []byte) Opener {
	return func() (File, error) { return inMemory(content), nil }
}

type memory []byte

func inMemory(content []byte) File { return File{memory(content), int64(len(content))} }

func (m memory) Bytes() []byte { return m }

func (m memory) ReadAt(p []byte, offset int64) (int, error) {
	return bytes.NewReader(m).ReadAt(p, offset)
}

func spoolFrom(r io.Reader) (File, error) {
	s := new(disk.Spool)
	if _, err := io.Copy(s, r); err != nil {
		return File{}, errors.Join(err, s.Close())
	}
	return File{s, s.Size()}, nil
}

func (f File) from(offset int64) io.Reader { return io.NewSectionReader(f.Data, offset, f.Size-offset) }

// read returns up to size bytes from offset, in *buffer unless they are in memory already.
func (f File) read(offset, size int64, buffer *[]byte) ([]byte, error) {
	size = min(size, f.Size-offset)
	if held, ok := f.Data.(interface{ Bytes() []byte }); ok {
		return held.Bytes()[offset : offset+size], nil
	}
	if int64(cap(*buffer)) < size {
		*buffer = make([]byte, size)
	}
	data := (*buffer)[:size]
	const piece = 4 << 20
	return data, parallel.Try((len(data)+piece-1)/piece, func(i int) error {
		part := data[i*piece : min((i+1)*piece, len(data))]
		if n, err := f.Data.ReadAt(part, offset+int64(i)*piece); n < len(part) {
			return fmt.Errorf("read: %w", err)
		}
		return nil
	})
}

// load brings the whole file into memory. Mapping is three times as fast as
// reading, which must fault in and fill fresh pages.
func (f File) load(held *resources) (File, error) {
	if file, ok := f.Data.(*os.File); ok && f.Size > smallFile {
		if mapped, err := mmap.MapRegion(file, int(f.Size), mmap.RDONLY, 0, 0); err == nil {
			*held = append(*held, mapped.Unmap)
			return inMemory(mapped), nil
		}
	}
	data, err := f.read(0, f.Size, new([]byte))
	return inMemory(data), err
}

func sameBytes(a, b File) (bool, error) {
	if a.Size != b.Size {
		return false, nil
	}
	var bufferA, bufferB []byte
	for offset := int64(0); offset < a.Size; offset += smallFile {
		x, errA := a.read(offset, smallFile, &bufferA)
		y, errB := b.read(offset, smallFile, &bufferB)
		if err := errors.Join(errA, errB); err != nil || !bytes.Equal(x, y) {
			return false, err
		}
	}
	return true, nil
}

// resources are the files, mappings and spools that one comparison holds.
type resources []func() error

// keep takes over the result of opening a file. A small file is read at once, as it will be read several times.
func (r *resources) keep(f File, err error) (File, error) {
	if err != nil {
		return File{}, err
	}
	if closer, ok := f.Data.(io.Closer); ok {
		*r = append(*r, closer.Close)
	}
	if f.Size <= smallFile {
		return f.load(r)
	}
	return f, nil
}

// release ignores errors: everything held is read-only or scratch.
func (r *resources) release() {
	for _, free := range *r {
		_ = free()
	}
	*r = nil
}
