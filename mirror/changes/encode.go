package changes

import (
	"io"
	"strconv"
	"strings"

	"github.com/datamirror/datamirror/mirror/report"
)

// Format is a kind of output file, and its extension.
type Format string

// The formats.
const (
	Parquet Format = "parquet"
	CSV     Format = "csv"
	JSONL   Format = "jsonl"
)

// encoder writes one output file.
type encoder interface {
	// row takes a cell for each column, which is nil where the table has no such column. It keeps none.
	row(op, path string, cells [][]byte) error
	close() error
}

var encoders = map[Format]func(w io.Writer, seq int, columns []string) encoder{Parquet: newParquet, CSV: newCSV, JSONL: newJSONL}

// csvEncoder quotes an empty cell and leaves an absent one bare, which is how
// PostgreSQL tells it from NULL. encoding/csv cannot.
type csvEncoder struct {
	out io.Writer
	seq string
	// line starts with the header until the first row is written.
	line []byte
}

func newCSV(w io.Writer, seq int, columns []string) encoder {
	header := []byte(opColumn + "," + seqColumn + "," + pathColumn)
	for _, name := range columns {
		header = appendCSV(header, []byte(name))
	}
	return &csvEncoder{w, "," + strconv.Itoa(seq), append(header, '\n')}
}

func (e *csvEncoder) row(op, path string, cells [][]byte) error {
	line := appendCSV(append(append(e.line, op...), e.seq...), []byte(path))
	for _, cell := range cells {
		line = appendCSV(line, cell)
	}
	line = append(line, '\n')
	e.line = line[:0]
	_, err := e.out.Write(line)
	return err
}

func (*csvEncoder) close() error { return nil }

func appendCSV(line, cell []byte) []byte {
	if cell != nil && len(cell) == 0 {
		return append(line, `,""`...)
	}
	return report.AppendCSV(append(line, ','), cell)
}

type jsonlEncoder struct {
	out     io.Writer
	seq     string
	members [][]byte
	line    []byte
}

func newJSONL(w io.Writer, seq int, columns []string) encoder {
	e := &jsonlEncoder{out: w, seq: `","` + seqColumn + `":` + strconv.Itoa(seq) + `,"` + pathColumn + `":`}
	for _, name := range columns {
		e.members = append(e.members, append(report.AppendJSON([]byte{','}, name), ':'))
	}
	return e
}

func (e *jsonlEncoder) row(op, path string, cells [][]byte) error {
	line := append(append(append(e.line[:0], `{"`+opColumn+`":"`...), op...), e.seq...)
	line = report.AppendJSON(line, strings.ToValidUTF8(path, "\ufffd"))
	for i, cell := range cells {
		if line = append(line, e.members[i]...); cell == nil {
			line = append(line, "null"...)
		} else {
			line = report.AppendJSON(line, cell)
		}
	}
	e.line = append(line, "}\n"...)
	_, err := e.out.Write(e.line)
	return err
}

func (*jsonlEncoder) close() error { return nil }
