// Package formats compares files and writes the result in a format chosen by name.
package formats

import (
	"context"
	"fmt"
	"io"

	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/records"
	"github.com/datamirror/datamirror/mirror/report"
	"github.com/datamirror/datamirror/mirror/report/htmlreport"
	"github.com/datamirror/datamirror/mirror/report/xlsxreport"
)

// Format is the value of --format.
type Format string

// The formats of a diff.
const (
	Text  Format = "text"
	Stat  Format = "stat"
	JSONL Format = "jsonl"
	CSV   Format = "csv"
	HTML  Format = "html"
	XLSX  Format = "xlsx"
)

// Options say how to write a diff.
type Options struct {
	Format Format
	// Title says what was compared, as in "2026-05-28 → 2026-05-29". JSONL and CSV leave it out.
	Title string
	// Color applies to Text and Stat.
	Color bool
	// Days, if given, become a bar chart in HTML and a sheet in XLSX.
	Days []report.DayCounts
}

// WriteDiff compares the pairs and writes the result to w, which needs no buffer.
// An unreadable table is no error: it is part of the output and of the totals.
func WriteDiff(ctx context.Context, w io.Writer, pairs []records.Pair, settings records.SettingsFor, o Options) (report.DiffTotals, error) {
	renderer, err := newRenderer(w, o)
	if err != nil {
		return report.DiffTotals{}, err
	}
	if scratch, ok := renderer.(io.Closer); ok {
		defer scratch.Close()
	}
	return report.RenderDiff(ctx, renderer, pairs, settings)
}

func newRenderer(w io.Writer, o Options) (report.DiffRenderer, error) {
	switch o.Format {
	case Text:
		return &report.TextDiff{Out: w, Title: o.Title, Color: o.Color}, nil
	case Stat:
		return &report.StatDiff{Out: w, Title: o.Title, Color: o.Color}, nil
	case JSONL:
		return report.NewJSONLDiff(w), nil
	case CSV:
		return report.NewCSVDiff(w), nil
	case HTML:
		return htmlreport.New(w, o.Title, o.Days), nil
	case XLSX:
		return xlsxreport.New(w, o.Title, o.Days)
	}
	return nil, hint.Usage(hint.With(fmt.Errorf("unknown format %q", o.Format), "use text, stat, jsonl, csv, html or xlsx"))
}
