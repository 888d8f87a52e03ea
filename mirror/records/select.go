package records

import (
	"bytes"
	"context"
	"errors"
	"slices"
)

// Condition asks for the records that have a value in a column.
type Condition struct{ Column, Value string }

// Selection is the records of one version of a table that meet some conditions.
// It holds no file, and may be compared any number of times, also concurrently.
type Selection struct {
	table    table
	settings Settings
	count    int
}

// Len is the number of records selected.
func (s *Selection) Len() int { return s.count }

// Select finds the records that meet every condition. It searches the bytes
// first and parses only where a value occurs, so faults elsewhere in the table
// may go unnoticed. Unreadable content is an *UnreadableError with Side New,
// which wraps ErrNoColumn if the table lacks a condition's column.
// A zip file must hold exactly one table.
func Select(ctx context.Context, path string, open Opener, settingsFor SettingsFor, where []Condition) (selected *Selection, err error) {
	var held resources
	defer held.release()
	settings := settingsFor(path)
	f, err := held.keep(open())
	if err == nil && isZip(path) {
		f, settings, err = soleTable(path, f, settingsFor, &held)
	}
	if err != nil {
		return nil, err
	}
	t, err := openTable(path, f, New, settings, &held)
	if err != nil {
		return nil, err
	}
	search, err := newSearch(t, where)
	if err == nil {
		err = search.run(ctx)
	}
	if err != nil {
		return nil, err
	}
	t.body = body{File: inMemory(search.found.data), dialect: t.dialect, lineSize: t.lineSize}
	return &Selection{*t, settings, search.found.len()}, nil
}

func soleTable(path string, f File, settingsFor SettingsFor, held *resources) (File, Settings, error) {
	parts, err := unzip(path, [2]File{New: f}, settingsFor)
	if err != nil {
		return File{}, Settings{}, err
	}
	if parts = slices.DeleteFunc(parts, func(p part) bool { return !p.settings.Table }); len(parts) != 1 {
		return File{}, Settings{}, notOneTable.at(New, 0)
	}
	f, err = held.keep(parts[0].New())
	return f, parts[0].settings, err
}

// CompareSelections calls visit once with the difference between two selections
// from the file at path. Either is nil where the file is absent.
func CompareSelections(ctx context.Context, path string, old, current *Selection, visit func(*Diff) error) error {
	var held resources
	defer held.release()
	var tables [2]*table
	var settings Settings
	for side, s := range [2]*Selection{old, current} {
		t := table{body: body{File: inMemory(nil), dialect: dialect{',', '\n'}}}
		if s != nil {
			t, settings = s.table, s.settings
		}
		t.side, t.columns = Side(side), slices.Clone(t.columns)
		tables[side] = &t
	}
	d := &Diff{Path: path, Status: statusOf(old != nil, current != nil), IsTable: true}
	if err := d.absorb(compareTables(ctx, d, tables, settings, &held)); err != nil {
		return err
	}
	return visit(d)
}

// search is one pass over a table.
type search struct {
	*table
	columns []int
	where   []Condition
	// needle occurs in the bytes of every record that is wanted.
	needle []byte
	found  rows
}

func newSearch(t *table, where []Condition) (*search, error) {
	s := &search{table: t, where: where, found: rows{dialect: t.dialect}}
	for _, c := range where {
		i := findColumn(t.columns, c.Column)
		if i < 0 && len(t.columns) > 0 {
			return nil, t.lacks(c.Column, "condition")
		}
		s.columns = append(s.columns, i)
		// Quotes are doubled in the file, and other encodings may spell a character in several ways.
		for piece := range bytes.FieldsFuncSeq([]byte(c.Value), func(r rune) bool { return r == '"' || t.charset != nil && r >= 0x80 }) {
			if len(piece) > len(s.needle) {
				s.needle = piece
			}
		}
	}
	return s, nil
}

// searchWindow is small enough to stay in a core's cache between reading and searching.
const searchWindow = 256 << 10

func (s *search) run(ctx context.Context) error {
	for r := (reader{body: s.body}); !r.done(); {
		data, err := r.read(r.start, searchWindow, &r.buffer)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		c := chunk{rows{dialect: s.dialect}, r.start}
		if lines := data[:bytes.LastIndexByte(data, s.newline)+1]; len(s.needle) > 0 && len(lines) > 0 && bytes.IndexByte(lines, '"') < 0 {
			c.data, c.spans = lines, s.linesWithNeedle(lines)
			r.start += int64(len(lines))
		} else if c, err = r.next(searchWindow); err != nil {
			return err
		} else {
			c.spans = s.recordsWithNeedle(c.rows)
		}
		if err := s.take(c); err != nil {
			return err
		}
	}
	return nil
}

// linesWithNeedle needs text without quotes, where every line is a record.
func (s *search) linesWithNeedle(text []byte) (spans []span) {
	for from := 0; ; {
		at := bytes.Index(text[from:], s.needle)
		if at < 0 {
			return spans
		}
		start := bytes.LastIndexByte(text[:from+at], s.newline) + 1
		from = indexFrom(text, from+at, s.newline) + 1
		if line := bytes.TrimRight(text[start:from-1], "\r"); !s.isBlank(line) {
			spans = append(spans, span{uint32(start), uint32(start + len(line))})
		}
	}
}

func (s *search) recordsWithNeedle(r rows) []span {
	if !bytes.Contains(r.data, s.needle) {
		return nil
	}
	return slices.DeleteFunc(r.spans, func(at span) bool { return !bytes.Contains(r.data[at.start:at.end], s.needle) })
}

// take keeps the candidates that meet every condition.
func (s *search) take(candidates chunk) error {
	decoded, err := s.decode(candidates)
	if err != nil {
		return err
	}
	splitter, needed := decoded.splitter(), slices.Max(append([]int{0}, s.columns...))+1
	for i := range decoded.len() {
		if !s.meets(splitter.first(decoded.at(i), needed)) {
			continue
		}
		if err := s.checkText(candidates.at(i), candidates.offset+int64(candidates.spans[i].start)); err != nil {
			return err
		}
		if s.found.add(decoded.at(i)); len(s.found.data) > maxSelectionSize {
			return selectionTooLarge.at(s.side, 0)
		}
	}
	return nil
}

func (s *search) meets(cells Cells) bool {
	for n, c := range s.where {
		if string(cells.At(s.columns[n])) != c.Value {
			return false
		}
	}
	return true
}
