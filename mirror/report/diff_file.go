package report

import (
	"errors"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/datamirror/datamirror/mirror/records"
)

// WriteFileDiff writes one file's part of the text format: its headline, its
// remarks, and its changed, removed and added records.
func WriteFileDiff(w io.Writer, d *records.Diff, color bool) error {
	p := painter(color)
	out := append(p.append(nil, bold, Escape(d.Path)), ": "+Escape(DiffHeadline(d))+"\n"...)
	for _, remark := range DiffRemarks(d) {
		out = append(p.append(append(out, gap...), cyan, Escape(remark)), '\n')
	}
	if _, err := w.Write(out); err != nil {
		return err
	}
	return WriteRecords(w, d, color)
}

// WriteRecords writes only the records of WriteFileDiff.
func WriteRecords(w io.Writer, d *records.Diff, color bool) error {
	var headed *grid
	for _, op := range ListedOps {
		if d.Counts.Of(op) == 0 {
			continue
		}
		g, err := measure(d, op, painter(color))
		if err != nil {
			return err
		}
		if headed == nil || !slices.Equal(g.heading, headed.heading) {
			if _, err := w.Write(g.appendHeading(nil)); err != nil {
				return err
			}
		}
		if err := d.Only(op).Encode(w, g.appendRecord); err != nil {
			return err
		}
		headed = g
	}
	return nil
}

const (
	gap = "  "
	// A column is as wide as its widest cell among the first measuredRecords, up to maxWidth.
	// Longer cells push the rest of their line to the right, and are never cut.
	measuredRecords = 500
	maxWidth        = 40
)

// grid lines up records of one kind: whole ones, or for changes the key and one cell a line.
type grid struct {
	painter
	changes bool
	key     []records.Column
	heading []string
	widths  []int
}

var errMeasured = errors.New("measured enough")

func measure(d *records.Diff, op records.Op, p painter) (*grid, error) {
	g := &grid{painter: p, changes: op == records.Change, key: d.Key}
	ops := []records.Op{op}
	switch {
	case op == records.Change:
		g.heading = append(columnNames(d.Key), "column", "old", "new")
	case slices.Equal(d.OldColumns, d.NewColumns):
		g.heading, ops = d.NewColumns, []records.Op{records.Remove, records.Add}
	case op == records.Remove:
		g.heading = d.OldColumns
	default:
		g.heading = d.NewColumns
	}
	for i, name := range g.heading {
		g.fit(i, Escape(name))
	}
	for _, op := range ops {
		seen := 0
		err := d.Only(op).Each(func(r *records.Record) error {
			g.cells(r, g.fit)
			if seen++; seen == measuredRecords {
				return errMeasured
			}
			return nil
		})
		if err != nil && !errors.Is(err, errMeasured) {
			return nil, err
		}
	}
	return g, nil
}

func (g *grid) fit(column int, text string) {
	for len(g.widths) <= column {
		g.widths = append(g.widths, 0)
	}
	g.widths[column] = max(g.widths[column], min(Width(text), maxWidth))
}

// cells gives the text of each cell that a record shows. Column 0 starts a line.
func (g *grid) cells(r *records.Record, visit func(column int, text string)) {
	if r.Op != records.Change {
		cells := r.After
		if r.Op == records.Remove {
			cells = r.Before
		}
		for i, cell := range cells {
			visit(i, showCell(cell, ""))
		}
		return
	}
	for n, changed := range r.Changed {
		for i, c := range g.key {
			if n == 0 {
				visit(i, showCell(r.Cell(c), `""`))
			} else {
				visit(i, "")
			}
		}
		visit(len(g.key), Escape(changed.Name))
		visit(len(g.key)+1, showCell(r.Before.At(changed.Old), `""`))
		visit(len(g.key)+2, showCell(r.After.At(changed.New), `""`))
	}
}

var quoteEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// showCell quotes a value whose bare text would mislead.
func showCell(cell []byte, empty string) string {
	if len(cell) == 0 {
		return empty
	}
	text := string(cell)
	first, _ := utf8.DecodeRune(cell)
	last, _ := utf8.DecodeLastRune(cell)
	if first == '"' || unicode.IsSpace(first) || unicode.IsSpace(last) || strings.ContainsFunc(text, isUnsafe) {
		return `"` + Escape(quoteEscaper.Replace(text)) + `"`
	}
	return text
}

// line appends cells, and holds back their padding so that no line ends in spaces.
type line struct {
	*grid
	out     []byte
	padding int
}

func (l *line) add(column int, color, text string) {
	if text != "" {
		for ; l.padding > 0; l.padding-- {
			l.out = append(l.out, ' ')
		}
		l.out = l.append(l.out, color, text)
	}
	l.padding += len(gap)
	if column < len(l.widths) {
		l.padding += max(0, l.widths[column]-Width(text))
	}
}

const arrow = "→ "

func (g *grid) appendHeading(out []byte) []byte {
	l := line{g, out, 2 * len(gap)}
	for i, name := range g.heading {
		if g.changes && i == len(g.heading)-1 {
			l.padding += Width(arrow)
		}
		l.add(i, faint, Escape(name))
	}
	return append(l.out, '\n')
}

var opSigns = [...]string{records.Add: "+", records.Remove: "-", records.Change: "~"}

func (g *grid) appendRecord(out []byte, r *records.Record) []byte {
	l := line{g, g.append(append(out, gap...), opColors[r.Op], opSigns[r.Op]), 1}
	started := false
	g.cells(r, func(column int, text string) {
		if column == 0 && started {
			l.out, l.padding = append(l.out, '\n'), 2*len(gap)
		}
		started = true
		switch afterKey := column - len(g.key); {
		case !g.changes:
			l.add(column, opColors[r.Op], text)
		case afterKey == 1:
			l.add(column, red, text)
		case afterKey == 2:
			l.add(column, green, arrow+text)
		default:
			l.add(column, plain, text)
		}
	})
	return append(l.out, '\n')
}
