package report

import (
	"bufio"
	"bytes"
	"io"
	"strconv"

	"github.com/datamirror/datamirror/mirror/records"
)

type csvDiff struct{ out *bufio.Writer }

// NewCSVDiff returns a renderer that writes one row a cell, so that files with
// different columns make one rectangular table.
func NewCSVDiff(w io.Writer) DiffRenderer {
	out := bufio.NewWriterSize(w, outputBuffer)
	_, _ = out.WriteString("path,op,record,key,column,before,after\n") // Flush reports a failure
	return csvDiff{out}
}

func (c csvDiff) File(d *records.Diff) error {
	path := append(appendField(nil, []byte(d.Path)), ',')
	var out []byte
	row := func(op, column, before, after string) {
		out = appendCells(append(append(out, path...), op+",,,"...), []byte(column), []byte(before), []byte(after))
	}
	if d.Status != records.Changed || !d.IsTable || d.Unreadable != nil {
		row("file", "status", "", string(d.Status))
	}
	if d.Unreadable != nil {
		row("file", "error", "", d.Unreadable.Error())
	}
	for _, name := range d.Columns.Added {
		row("columns", name, "", name)
	}
	for _, name := range d.Columns.Removed {
		row("columns", name, name, "")
	}
	for _, r := range d.Columns.Renamed {
		row("columns", r.To, r.From, r.To)
	}
	if _, err := c.out.Write(out); err != nil {
		return err
	}
	return d.Encode(c.out, func(out []byte, r *records.Record) []byte { return appendRecordRows(out, path, d, r) })
}

func (c csvDiff) Finish(DiffTotals) error { return c.out.Flush() }

func appendRecordRows(out, path []byte, d *records.Diff, r *records.Record) []byte {
	var keyBuffer, leadBuffer [128]byte
	key := keyBuffer[:0]
	for i, c := range d.Key {
		if i > 0 {
			key = append(key, '|')
		}
		key = append(key, r.Cell(c)...)
	}
	lead := append(append(append(leadBuffer[:0], path...), r.Op.String()...), ',')
	lead = append(appendField(append(strconv.AppendInt(lead, r.Number, 10), ','), key), ',')
	switch r.Op {
	case records.Add:
		for i, cell := range r.After {
			out = appendCells(append(out, lead...), []byte(records.ColumnName(d.NewColumns, i)), nil, cell)
		}
	case records.Remove:
		for i, cell := range r.Before {
			out = appendCells(append(out, lead...), []byte(records.ColumnName(d.OldColumns, i)), cell, nil)
		}
	default:
		for _, c := range r.Changed {
			out = appendCells(append(out, lead...), []byte(c.Name), r.Before.At(c.Old), r.After.At(c.New))
		}
	}
	return out
}

func appendCells(out, column, before, after []byte) []byte {
	out = append(appendField(out, column), ',')
	out = append(appendField(out, before), ',')
	return append(appendField(out, after), '\n')
}

func appendField(out, text []byte) []byte {
	if needsApostrophe(text) {
		text = append([]byte{'\''}, text...)
	}
	return AppendCSV(out, text)
}

// needsApostrophe reports whether a spreadsheet could take text for a formula.
// Text that already looks guarded gets one more, so the guard can always be taken off again.
func needsApostrophe(text []byte) bool {
	bare := text
	for len(bare) > 0 && bare[0] == '\'' {
		bare = bare[1:]
	}
	if len(bare) == 0 {
		return false
	}
	switch bare[0] {
	case '=', '@', '\t', '\r':
		return true
	case '+', '-':
		return len(bare) < len(text) || len(bytes.TrimLeft(bare[1:], "0123456789.,")) > 0 && !isFloat(bare)
	}
	return false
}

func isFloat(text []byte) bool {
	_, err := strconv.ParseFloat(string(text), 64)
	return err == nil && len(bytes.Trim(text, "0123456789.eE+-")) == 0
}
