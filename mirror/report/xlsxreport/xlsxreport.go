// Package xlsxreport renders a diff as a workbook in which every vendor cell is text.
package xlsxreport

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/zip"
	"github.com/xuri/excelize/v2"

	"github.com/datamirror/datamirror/mirror/records"
	"github.com/datamirror/datamirror/mirror/report"
)

const (
	summarySheet = "Summary"
	maxSheets    = 200
)

// workbook has a summary, then a sheet for each set of columns: files of one kind share theirs.
type workbook struct {
	out    io.Writer
	file   *excelize.File
	styles styles
	title  string
	days   []report.DayCounts

	sheets  map[string]*sheet
	files   [][]string
	leftOut int64 // records
	maxRows int
	cut     cuts
}

// New returns a renderer that writes the workbook when it finishes. It is also
// an io.Closer, which removes its temporary files. days may be empty.
func New(w io.Writer, title string, days []report.DayCounts) (report.DiffRenderer, error) {
	b := &workbook{out: w, file: excelize.NewFile(), title: title, days: days, sheets: map[string]*sheet{}, maxRows: excelize.TotalRows}
	b.file.SetZipWriter(newQuickZip)
	var err error
	if b.styles, err = newStyles(b.file); err != nil {
		return nil, err
	}
	return b, b.file.SetSheetName(b.file.GetSheetName(0), summarySheet)
}

// newQuickZip takes a fifth off the time of a large workbook, which grows by a tenth.
func newQuickZip(w io.Writer) excelize.ZipWriter { return zip.NewWriter(w) }

func (b *workbook) Close() error { return b.file.Close() }

var errSheetFull = errors.New("the sheet is full")

func (b *workbook) File(d *records.Diff) error {
	remarks, sheetName := report.DiffRemarks(d), ""
	missing := report.Listed(d.Counts)
	s, err := b.sheetFor(d, missing)
	if err != nil {
		return err
	}
	if s != nil {
		sheetName = s.name
		for _, op := range report.ListedOps {
			err := d.Only(op).Each(func(r *records.Record) error {
				if s.rows+2 > b.maxRows {
					return errSheetFull
				}
				missing--
				return b.addRecord(s, d, r)
			})
			if err != nil && !errors.Is(err, errSheetFull) {
				return err
			}
		}
	}
	if b.leftOut += missing; missing > 0 {
		remarks = append(remarks, humanize.Comma(missing)+" records did not fit")
	}
	b.files = append(b.files, []string{d.Path, report.DiffHeadline(d), sheetName, strings.Join(remarks, "; ")})
	return nil
}

// sheetFor returns nil when the file needs no sheet, or there are too many.
func (b *workbook) sheetFor(d *records.Diff, listed int64) (*sheet, error) {
	heading := []string{"file", "change"}
	for _, c := range d.AllColumns() {
		heading = append(heading, c.Name)
	}
	kind := strings.Join(heading, "\xff")
	if listed == 0 {
		return nil, nil
	}
	if s, known := b.sheets[kind]; known || len(b.sheets) == maxSheets {
		return s, nil
	}
	s, err := b.newSheet(sheetName(len(b.sheets)+1, d.Path), 32, 10)
	if err != nil {
		return nil, err
	}
	b.sheets[kind] = s
	return s, s.addHeading(heading, b.styles.heading)
}

// addRecord writes a change as two rows, so that each cell holds one exact value.
func (b *workbook) addRecord(s *sheet, d *records.Diff, r *records.Record) error {
	grid := report.GridRow(d, r)
	row := func(label string, side records.Side, marked int) error {
		cells := []any{s.cell(d.Path, b.styles.text), s.cell(label, marked)}
		for _, c := range grid {
			style := b.styles.text
			if c.Changed || r.Op != records.Change {
				style = marked
			}
			cells = append(cells, s.cell([2]string{c.Before, c.After}[side], style))
		}
		return s.add(cells)
	}
	switch r.Op {
	case records.Add:
		return row("added", records.New, b.styles.after)
	case records.Remove:
		return row("removed", records.Old, b.styles.before)
	}
	return errors.Join(row("before", records.Old, b.styles.before), row("after", records.New, b.styles.after))
}

func (b *workbook) Finish(totals report.DiffTotals) error {
	for _, s := range b.sheets {
		if err := s.stream.Flush(); err != nil {
			return err
		}
	}
	if err := errors.Join(b.writeSummary(totals), b.writeDays(totals.ByDay(b.days))); err != nil {
		return err
	}
	return b.file.Write(b.out)
}

func (b *workbook) writeSummary(totals report.DiffTotals) error {
	s, err := b.newSheet(summarySheet, 48, 44, 24, 80)
	if err != nil {
		return err
	}
	err = s.addText([]string{strings.TrimSpace("Record changes " + b.title)}, b.styles.heading)
	for _, line := range totals.Lines() {
		err = errors.Join(err, s.addText([]string{line}, b.styles.text))
	}
	for _, note := range b.limitNotes() {
		err = errors.Join(err, s.addText([]string{note + " --format csv and jsonl have no such limit."}, b.styles.before))
	}
	err = errors.Join(err, s.add(nil), s.addText([]string{"file", "what changed", "sheet", "notes"}, b.styles.heading))
	for _, file := range b.files[:min(len(b.files), b.maxRows-s.rows)] {
		err = errors.Join(err, s.addText(file, b.styles.text))
	}
	return errors.Join(err, s.stream.Flush())
}

func (b *workbook) limitNotes() (notes []string) {
	note := func(count int64, format string, limits ...any) {
		if count > 0 {
			notes = append(notes, humanize.Comma(count)+" "+fmt.Sprintf(format, limits...))
		}
	}
	const summaryHead = 10
	rows := humanize.Comma(int64(b.maxRows))
	note(b.leftOut, "records are left out: a sheet holds %s rows, and this workbook %d sheets.", rows, maxSheets)
	note(int64(len(b.files)+summaryHead-b.maxRows), "files or so are not listed: a sheet holds %s rows.", rows)
	note(b.cut.cells, "cells are cut short and end in %q: a cell holds 32,767 characters.", cutMark)
	note(b.cut.rows, "rows are cut short: a sheet holds 16,384 columns.")
	return notes
}

func (b *workbook) writeDays(days []report.DayCounts) error {
	if len(days) == 0 {
		return nil
	}
	s, err := b.newSheet("Days")
	if err != nil {
		return err
	}
	err = s.addHeading([]string{"day", "added", "removed", "changed"}, b.styles.heading)
	for _, d := range days {
		err = errors.Join(err, s.addText([]string{d.Day, fmt.Sprint(d.Added), fmt.Sprint(d.Removed), fmt.Sprint(d.Changed)}, b.styles.text))
	}
	return errors.Join(err, s.stream.Flush())
}
