package report

import (
	"bufio"
	"io"
	"strings"

	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/records"
)

// outputBuffer gathers the output of small files; a large file's blocks pass straight through.
const outputBuffer = 32 << 10

type jsonlDiff struct{ out *bufio.Writer }

// NewJSONLDiff returns a renderer that writes one JSON object a line.
func NewJSONLDiff(w io.Writer) DiffRenderer { return jsonlDiff{bufio.NewWriterSize(w, outputBuffer)} }

type fileLine struct {
	Path        string         `json:"path"`
	Op          string         `json:"op"`
	Status      records.Status `json:"status"`
	OldSize     int64          `json:"old_size"`
	NewSize     int64          `json:"new_size"`
	Header      []string       `json:"header,omitempty"`
	KeyColumns  []string       `json:"key_columns,omitempty"`
	KeyInferred bool           `json:"key_inferred,omitempty"`
	Notes       []string       `json:"notes,omitempty"`
	Error       string         `json:"error,omitempty"`
	Hint        string         `json:"hint,omitempty"`
}

type columnsLine struct {
	Path    string            `json:"path"`
	Op      string            `json:"op"`
	Added   []string          `json:"added"`
	Removed []string          `json:"removed"`
	Renamed map[string]string `json:"renamed"`
}

func (j jsonlDiff) File(d *records.Diff) error {
	encoder := NewJSONEncoder(j.out)
	file := fileLine{d.Path, "file", d.Status, d.OldSize, d.NewSize, d.NewColumns, columnNames(d.Key), d.KeyInferred, d.Notes, "", ""}
	if d.Unreadable != nil {
		file.Error, file.Hint = d.Unreadable.Error(), hint.Of(d.Unreadable)
	} else if !d.Differs() {
		file.Notes = append(file.Notes, DiffHeadline(d))
	}
	if err := encoder.Encode(file); err != nil {
		return err
	}
	if d.Columns.Any() {
		columns := columnsLine{d.Path, "columns", append([]string{}, d.Columns.Added...), append([]string{}, d.Columns.Removed...), map[string]string{}}
		for _, r := range d.Columns.Renamed {
			columns.Renamed[r.From] = r.To
		}
		if err := encoder.Encode(columns); err != nil {
			return err
		}
	}
	return d.Encode(j.out, NewJSONRecords(d).Append)
}

func (j jsonlDiff) Finish(DiffTotals) error { return j.out.Flush() }

// JSONRecords writes the records of one Diff as JSON lines. It is written by
// hand because encoding/json takes ten times as long as finding the records.
type JSONRecords struct {
	start string
	key   []records.Column
	// The openings of each object's members, such as `","code":"`.
	keyMembers, oldMembers, newMembers []string
}

// NewJSONRecords prepares the parts that every line shares.
func NewJSONRecords(d *records.Diff) *JSONRecords {
	start := append(AppendJSON([]byte(`{"path":`), strings.ToValidUTF8(d.Path, "\ufffd")), `,"op":"`...)
	return &JSONRecords{string(start), d.Key, members(columnNames(d.Key)), members(d.OldColumns), members(d.NewColumns)}
}

func members(names []string) []string {
	openings := make([]string, len(names))
	for i, name := range names {
		openings[i] = member(i, name)
	}
	return openings
}

func member(i int, name string) string {
	lead := `",`
	if i == 0 {
		lead = "{"
	}
	return string(AppendJSON([]byte(lead), name)) + `:"`
}

// Append adds a record's line. It suits Diff.Encode.
func (j *JSONRecords) Append(out []byte, r *records.Record) []byte {
	out = append(append(append(out, j.start...), r.Op.String()...), `","key":`...)
	for i, c := range j.key {
		out = appendEscaped(append(out, j.keyMembers[i]...), r.Cell(c))
	}
	out = closeObject(out, len(j.key))
	out = appendObject(append(out, `,"before":`...), j.oldMembers, r.Before)
	out = appendObject(append(out, `,"after":`...), j.newMembers, r.After)
	out = append(out, `,"columns":[`...)
	for i, c := range r.Changed {
		if i > 0 {
			out = append(out, ',')
		}
		out = AppendJSON(out, c.Name)
	}
	return append(out, "]}\n"...)
}

func appendObject(out []byte, openings []string, cells records.Cells) []byte {
	if len(cells) == len(openings) {
		// Few cells need escaping, and one look at the whole object is cheaper than a look at each.
		start := len(out)
		for i, cell := range cells {
			out = append(append(out, openings[i]...), cell...)
		}
		const quotesPerMember = 4
		if out = closeObject(out, len(cells)); isPlainJSON(out[start:], quotesPerMember*len(cells)) {
			return out
		}
		out = out[:start]
	}
	for i, cell := range cells {
		if i < len(openings) {
			out = append(out, openings[i]...)
		} else {
			out = append(out, member(i, records.ColumnName(nil, i))...)
		}
		out = appendEscaped(out, cell)
	}
	return closeObject(out, len(cells))
}

func closeObject(out []byte, members int) []byte {
	if members == 0 {
		return append(out, "null"...)
	}
	return append(out, `"}`...)
}
