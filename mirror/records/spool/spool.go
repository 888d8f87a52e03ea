// Package spool holds bytes that may not fit in memory.
package spool

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/datamirror/datamirror/mirror/hint"
)

const memoryLimit = 16 << 20

// Spool is written at its end and read anywhere. It moves to a temporary file
// when it outgrows memory. The zero value is ready to use.
type Spool struct {
	memory []byte
	file   *os.File
	named  bool // the file could not be unlinked while open
	size   int64
}

// Size is the number of bytes written.
func (s *Spool) Size() int64 { return s.size }

func (s *Spool) Write(p []byte) (int, error) {
	if s.file == nil && len(s.memory)+len(p) <= memoryLimit {
		s.memory = append(s.memory, p...)
	} else if err := s.writeFile(p); err != nil {
		return 0, hint.With(fmt.Errorf("temporary file: %w", err), "set TMPDIR to a folder with more room")
	}
	s.size += int64(len(p))
	return len(p), nil
}

func (s *Spool) writeFile(p []byte) (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "datamirror-*"); err != nil {
			return err
		}
		// Unlinked at once, the file cannot outlive a killed process.
		s.named = os.Remove(s.file.Name()) != nil
		if _, err = s.file.Write(s.memory); err != nil {
			return err
		}
		s.memory = nil
	}
	_, err = s.file.Write(p)
	return err
}

// ReadAt implements io.ReaderAt.
func (s *Spool) ReadAt(p []byte, offset int64) (int, error) {
	if s.file != nil {
		return s.file.ReadAt(p, offset)
	}
	return bytes.NewReader(s.memory).ReadAt(p, offset)
}

// WriteTo copies everything written so far to w.
func (s *Spool) WriteTo(w io.Writer) (int64, error) {
	return io.Copy(w, io.NewSectionReader(s, 0, s.size))
}

// Close frees the spool and leaves it empty.
func (s *Spool) Close() (err error) {
	if s.file != nil {
		err = s.file.Close()
	}
	if s.named {
		err = errors.Join(err, os.Remove(s.file.Name()))
	}
	*s = Spool{}
	return err
}
