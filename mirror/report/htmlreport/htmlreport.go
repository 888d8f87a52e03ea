// Package htmlreport renders a diff as one self-contained page.
package htmlreport

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"errors"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/datamirror/datamirror/mirror/records"
	"github.com/datamirror/datamirror/mirror/report"
)

// The caps keep the page small enough to mail and quick to open. The page says when one was reached.
const (
	maxFiles       = 2000
	maxRowsPerKind = 1000 // of one file
	maxPageCells   = 60_000
	maxPageText    = 4 << 20
	maxCellLength  = 1000
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	style string
	//go:embed filter.js
	script string
)

type page struct {
	out   io.Writer
	days  []report.DayCounts
	Title string
	Chart *chart
	Files []file

	Totals               report.DiffTotals
	Shown, Hidden        int64 // records
	HiddenFiles          int64
	cellsUsed, bytesUsed int
}

type file struct {
	Path, Headline string
	Unreadable     bool
	Remarks        []string
	Columns        []column
	Rows           []row
	Hidden         int64
}

type column struct {
	Name  string
	IsKey bool
}

type row struct {
	Op    records.Op
	Cells []report.GridCell
}

// New returns a renderer that writes the page when it finishes. days may be empty.
func New(w io.Writer, title string, days []report.DayCounts) report.DiffRenderer {
	return &page{out: w, Title: title, days: days}
}

var errEnough = errors.New("enough rows")

func (p *page) File(d *records.Diff) error {
	listed := report.Listed(d.Counts)
	if len(p.Files) >= maxFiles && (d.Unreadable == nil || len(p.Files) >= 2*maxFiles) {
		p.HiddenFiles++
		p.Hidden += listed
		return nil
	}
	f := file{Path: d.Path, Headline: report.DiffHeadline(d), Unreadable: d.Unreadable != nil, Remarks: report.DiffRemarks(d)}
	for _, op := range report.ListedOps {
		limit := len(f.Rows) + p.rowAllowance(d)
		err := d.Only(op).Each(func(r *records.Record) error {
			if len(f.Rows) == limit || p.cellsUsed >= maxPageCells || p.bytesUsed >= maxPageText {
				return errEnough
			}
			f.Rows = append(f.Rows, p.newRow(d, r))
			return nil
		})
		if err != nil && !errors.Is(err, errEnough) {
			return err
		}
	}
	if len(f.Rows) > 0 {
		for _, c := range d.AllColumns() {
			f.Columns = append(f.Columns, column{shorten(c.Name), slices.Contains(d.Key, c)})
		}
		p.cellsUsed += len(f.Columns)
	}
	f.Hidden = listed - int64(len(f.Rows))
	p.Files, p.Shown, p.Hidden = append(p.Files, f), p.Shown+int64(len(f.Rows)), p.Hidden+f.Hidden
	return nil
}

// rowAllowance lets one kind of record take a share of what is left, so that later files show something too.
func (p *page) rowAllowance(d *records.Diff) int {
	const share = 5
	return min(maxRowsPerKind, max(1, (maxPageCells-p.cellsUsed)/share/max(1, len(d.AllColumns()))))
}

func (p *page) newRow(d *records.Diff, r *records.Record) row {
	cells := report.GridRow(d, r)
	for i, c := range cells {
		if r.Op == records.Remove {
			c.After = c.Before
		}
		if !c.Changed {
			c.Before = ""
		}
		cells[i] = report.GridCell{Before: shorten(c.Before), After: shorten(c.After), Changed: c.Changed}
		p.bytesUsed += len(cells[i].Before) + len(cells[i].After)
	}
	p.cellsUsed += len(cells)
	return row{r.Op, cells}
}

// shorten cuts a long cell, and makes its control characters visible except line breaks.
func shorten(text string) string {
	if len(text) > maxCellLength {
		text = strings.ToValidUTF8(text[:maxCellLength], "") + "… (" + humanize.Comma(int64(len(text))) + " bytes in all)"
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = report.Escape(line)
	}
	return strings.Join(lines, "\n")
}

func (p *page) Finish(totals report.DiffTotals) error {
	p.Totals, p.Chart = totals, newChart(totals.ByDay(p.days))
	scriptHash := sha256.Sum256([]byte(script))
	t, err := template.New("page").Funcs(template.FuncMap{
		"comma":      humanize.Comma,
		"escape":     report.Escape,
		"style":      func() template.CSS { return template.CSS(style) },
		"script":     func() template.JS { return template.JS(script) },
		"scriptHash": func() string { return base64.StdEncoding.EncodeToString(scriptHash[:]) },
	}).Parse(pageSource)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(p.out)
	return errors.Join(t.Execute(out, p), out.Flush())
}
