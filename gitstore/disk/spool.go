package disk

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/datamirror/datamirror/mirror/hint"
)

const defaultSpoolLimit = 16 << 20

// Spool is written at its end and read anywhere. It moves to a nameless temporary file
// when it outgrows memory. The zero value is ready to use, and reads may be concurrent.
type Spool struct {
	// Dir is where the file goes; empty means the system's temporary folder.
	Dir string
	// Limit is how much is kept in memory; zero means 16 MiB.
	Limit int

	memory []byte
	size   int64
	file   *os.File

	flushing sync.Mutex
	writer   *bufio.Writer
}

func (s *Spool) fits(size int64) bool { return size <= int64(cmp.Or(s.Limit, defaultSpoolLimit)) }

// Expect tells an empty spool how much will be written.
func (s *Spool) Expect(size int64) {
	if s.fits(size) {
		s.memory = make([]byte, 0, size)
	} else {
		s.Limit = -1
	}
}

// Write implements io.Writer.
func (s *Spool) Write(p []byte) (n int, err error) {
	if s.size += int64(len(p)); s.fits(s.size) {
		s.memory = append(s.memory, p...)
		return len(p), nil
	}
	if s.file == nil {
		if s.file, err = namelessTemp(s.Dir); err != nil {
			return 0, s.explain(err)
		}
		s.writer = bufio.NewWriterSize(&File{s.file}, 256<<10)
		_, _ = s.writer.Write(s.memory) // the writer keeps its error for the next call
		s.memory = nil
	}
	n, err = s.writer.Write(p)
	return n, s.explain(err)
}

func (s *Spool) explain(err error) error {
	if err == nil || s.Dir != "" {
		return err
	}
	return hint.With(fmt.Errorf("temporary file: %w", err), "set TMPDIR to a folder with more room")
}

// Size is the number of bytes written.
func (s *Spool) Size() int64 { return s.size }

// Memory returns all that was written, or nil if it went to a file.
func (s *Spool) Memory() []byte { return s.memory }

// ReadAt implements io.ReaderAt.
func (s *Spool) ReadAt(p []byte, offset int64) (int, error) {
	if s.file == nil {
		return bytes.NewReader(s.memory).ReadAt(p, offset)
	}
	s.flushing.Lock()
	err := s.writer.Flush()
	s.flushing.Unlock()
	if err != nil {
		return 0, s.explain(err)
	}
	return s.file.ReadAt(p, offset)
}

// Reader reads all that has been written.
func (s *Spool) Reader() *io.SectionReader { return io.NewSectionReader(s, 0, s.size) }

// Close frees the spool now, rather than when it is collected, and leaves it empty.
func (s *Spool) Close() (err error) {
	if s.file != nil {
		err = s.file.Close()
	}
	s.memory, s.size, s.file = nil, 0, nil
	return err
}
