package disk

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/edsrzf/mmap-go"
)

const (
	// Below this size a copy is cheaper than a mapping.
	mapFrom = 256 << 10
	// A pass over a mapping gives its pages back after this many bytes.
	passChunk = 8 << 20
)

var viewBuffers = sync.Pool{New: func() any { return new([mapFrom]byte) }}

// View is a file's content as bytes: mapped when it is large, copied when it is small.
// A View of bytes that are in memory already needs only Data.
type View struct {
	Data []byte

	mapping mmap.MMap
	buffer  *[mapFrom]byte
	path    string
	opened  fs.FileInfo
}

// OpenView makes the regular file at path readable as bytes.
func OpenView(path string) (*View, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|unpolled, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	view := &View{path: path, opened: info}
	if info.Size() < mapFrom {
		view.buffer = viewBuffers.Get().(*[mapFrom]byte)
		view.Data = view.buffer[:info.Size()]
		_, err = io.ReadFull(file, view.Data)
	} else {
		view.mapping, err = mmap.Map(file, mmap.RDONLY, 0)
		view.Data = view.mapping
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	return view, nil
}

// Forget gives the pages read so far back to the kernel, so that memory use
// stays level during a pass over a large file. Data stays valid.
func (v *View) Forget() {
	if len(v.mapping) > passChunk {
		forget(v.mapping)
	}
}

// WriteTo implements io.WriterTo.
func (v *View) WriteTo(w io.Writer) (written int64, err error) {
	for rest := v.Data; len(rest) > 0 && err == nil; {
		var n int
		n, err = w.Write(rest[:min(len(rest), passChunk)])
		rest, written = rest[n:], written+int64(n)
		v.Forget()
	}
	return written, err
}

// ErrChanged says that a file was written to while it was being read.
var ErrChanged = errors.New("the file changed while it was being read")

// Guard runs read, and turns the memory fault from a mapped file that shrank, which would end the process, into ErrChanged.
func Guard(read func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = ErrChanged
		default:
			panic(cause)
		}
	}()
	return read()
}

// Steady runs read, and fails if somebody changed the viewed file meanwhile.
func (v *View) Steady(read func() error) error {
	if err := Guard(read); err != nil || v.mapping == nil {
		return err
	}
	if now, err := os.Stat(v.path); err != nil || StatOf(now) != StatOf(v.opened) {
		return ErrChanged
	}
	return nil
}

// Close ends the use of Data.
func (v *View) Close() {
	if v.mapping != nil {
		_ = v.mapping.Unmap() // fails only for an address that was never mapped
	}
	if v.buffer != nil {
		viewBuffers.Put(v.buffer)
	}
	*v = View{}
}

// Trimmed readies a view for long use, by giving back the spare room of its buffer.
func (v *View) Trimmed() *View {
	if v.buffer == nil {
		return v
	}
	defer v.Close()
	return &View{Data: slices.Clone(v.Data)}
}
