package changes

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/mirror/records"
)

// clearOp tells a loader to drop all that it holds of a file.
const clearOp = "clear"

const rowsInMemory = 32 << 20

// rows holds an output's rows until the last table has shown which columns there
// are. A row is its length, its op, and each cell after its length.
type rows struct{ spool disk.Spool }

// part is the rows of one table.
type part struct {
	path        string
	clears      bool
	start, size int64
	// names are each version's columns, and places their indexes in the output.
	names  [2][]string
	places [2][]int
}

func newRows(dir string) *rows { return &rows{disk.Spool{Dir: dir, Limit: rowsInMemory}} }

func (r *rows) close() { r.spool.Close() }

func (r *rows) add(d *records.Diff) (part, error) {
	p := part{path: d.Path, start: r.spool.Size()}
	// A row with only the new cells finds the record that it replaces by a key, and by nothing else.
	ambiguous := len(d.Key) == 0 || d.KeyRepeats
	var mu sync.Mutex
	var widths [2]int
	err := d.Encode(&r.spool, func(out []byte, record *records.Record) []byte {
		if len(record.Before) > len(d.OldColumns) || len(record.After) > len(d.NewColumns) {
			mu.Lock()
			widths = [2]int{max(widths[records.Old], len(record.Before)), max(widths[records.New], len(record.After))}
			mu.Unlock()
		}
		switch {
		case record.Op == records.Remove:
			return appendRow(out, records.Remove, record.Before)
		case record.Op != records.Add && ambiguous:
			return appendRow(appendRow(out, records.Remove, record.Before), records.Add, record.After)
		}
		return appendRow(out, record.Op, record.After)
	})
	p.size = r.spool.Size() - p.start
	p.names = [2][]string{outputNames(d.OldColumns, widths[records.Old]), outputNames(d.NewColumns, widths[records.New])}
	return p, err
}

func appendRow(out []byte, op records.Op, cells records.Cells) []byte {
	start := len(out)
	out = append(out, 0, 0, 0, 0, byte(op))
	for _, cell := range cells {
		out = append(binary.AppendUvarint(out, uint64(len(cell))), cell...)
	}
	binary.LittleEndian.PutUint32(out[start:], uint32(len(out)-start-4))
	return out
}

// replay gives the parts' rows to an encoder, spread over the output's columns.
func (r *rows) replay(parts []part, columns int, out encoder) (err error) {
	in, cells := bufio.NewReaderSize(nil, 64<<10), make([][]byte, columns)
	var row []byte
	for _, p := range parts {
		if clear(cells); p.clears {
			if err := out.row(clearOp, p.path, cells); err != nil {
				return err
			}
		}
		for in.Reset(io.NewSectionReader(&r.spool, p.start, p.size)); ; {
			if row, err = readRow(in, row); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return err
			}
			if err := out.row(p.spread(row, cells).String(), p.path, cells); err != nil {
				return err
			}
		}
	}
	return nil
}

func readRow(in *bufio.Reader, row []byte) ([]byte, error) {
	row = slices.Grow(row[:0], 4)[:4]
	if _, err := io.ReadFull(in, row); err != nil {
		return row, err
	}
	size := int(binary.LittleEndian.Uint32(row))
	row = slices.Grow(row[:0], size)[:size]
	_, err := io.ReadFull(in, row)
	return row, err
}

// spread points cells into a row. Those that its table lacks are nil.
func (p *part) spread(row []byte, cells [][]byte) records.Op {
	op, places := records.Op(row[0]), p.places[records.New]
	if op == records.Remove {
		places = p.places[records.Old]
	}
	clear(cells)
	for i, rest := 0, row[1:]; len(rest) > 0; i++ {
		size, n := binary.Uvarint(rest)
		cells[places[i]], rest = rest[n:n+int(size)], rest[n+int(size):]
	}
	return op
}
