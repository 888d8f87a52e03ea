package disk

import (
	"bufio"
	"bytes"
	"io"
	"os"
)

// Spool collects bytes in memory, and in a nameless temporary file once they exceed Limit.
// The file goes when the Spool's reader is collected or the process ends.
type Spool struct {
	// Dir is where the file goes; empty means the system's temporary folder.
	Dir   string
	Limit int

	memory []byte
	file   *os.File
	writer *bufio.Writer
	size   int64
}

// Expect tells an empty spool how much will be written.
func (s *Spool) Expect(size int64) {
	if size <= int64(s.Limit) {
		s.memory = make([]byte, 0, size)
	} else {
		s.Limit = 0
	}
}

// Write implements io.Writer.
func (s *Spool) Write(p []byte) (n int, err error) {
	s.size += int64(len(p))
	if s.size <= int64(s.Limit) {
		s.memory = append(s.memory, p...)
		return len(p), nil
	}
	if s.file == nil {
		if s.file, err = namelessTemp(s.Dir); err != nil {
			return 0, err
		}
		s.writer = bufio.NewWriterSize(&File{s.file}, 256<<10)
		_, _ = s.writer.Write(s.memory) // the writer keeps its error for the next call
		s.memory = nil
	}
	return s.writer.Write(p)
}

// Size is the number of bytes written.
func (s *Spool) Size() int64 { return s.size }

// Memory returns all that was written, or nil if it went to a file.
func (s *Spool) Memory() []byte { return s.memory }

// Reader ends the writing and returns all that was written.
func (s *Spool) Reader() (io.ReaderAt, error) {
	if s.file == nil {
		return bytes.NewReader(s.memory), nil
	}
	return s.file, s.writer.Flush()
}

// Close frees the file now.
func (s *Spool) Close() {
	if s.file != nil {
		_ = s.file.Close()
	}
}
