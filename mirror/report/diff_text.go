package report

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/mirror/records"
)

// TextDiff renders diffs for people: the totals, then each file's records. It must be closed.
type TextDiff struct {
	Out   io.Writer
	Title string
	Color bool

	// The files wait here until the totals are known.
	held    disk.Spool
	pending *bufio.Writer
}

// File implements DiffRenderer.
func (t *TextDiff) File(d *records.Diff) error {
	if t.pending == nil {
		t.pending = bufio.NewWriterSize(&t.held, 64<<10)
	}
	return errors.Join(t.pending.WriteByte('\n'), WriteFileDiff(t.pending, d, t.Color))
}

// Finish implements DiffRenderer.
func (t *TextDiff) Finish(totals DiffTotals) error {
	if err := writeTotals(t.Out, t.Title, totals, painter(t.Color)); err != nil || t.pending == nil {
		return err
	}
	if err := t.pending.Flush(); err != nil {
		return err
	}
	_, err := io.Copy(t.Out, t.held.Reader())
	return err
}

// Close removes the temporary file that a long diff needs.
func (t *TextDiff) Close() error { return t.held.Close() }

func writeTotals(w io.Writer, title string, totals DiffTotals, p painter) error {
	var out []byte
	if title != "" {
		out = append(p.append(out, bold, Escape(title)), '\n')
	}
	_, err := w.Write(append(out, strings.Join(totals.Lines(), "\n")+"\n"...))
	return err
}
