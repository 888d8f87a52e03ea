package records

import (
	"bytes"
	"context"
	"errors"
	"slices"
)

// search is one pass over a table that parses only the records in which a needle occurs.
type search struct {
	*table
	columns []int
	where   []Condition
	needle  *needle
	found   rows
}

func newSearch(t *table, where []Condition) (*search, error) {
	s := &search{table: t, where: where, found: rows{dialect: t.dialect}}
	for _, c := range where {
		i := findColumn(t.columns, c.Column)
		if i < 0 && len(t.columns) > 0 {
			return nil, t.lacks(c.Column, "condition")
		}
		s.columns = append(s.columns, i)
	}
	s.needle = newNeedle(where, t.charset)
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
		found := s.candidates(data[:bytes.LastIndexByte(data, s.newline)+1])
		c := chunk{rows{s.dialect, data[:found.end], found.spans}, r.start}
		if r.start += int64(found.end); found.end == 0 {
			// A long, broken or last record comes next.
			if c, err = r.next(searchWindow); err != nil {
				return err
			}
		}
		if err := s.take(c); err != nil {
			return err
		}
	}
	return nil
}

// candidates finds the records that hold the needle in whole lines that start with a record.
// It stops before a record that it cannot read.
func (s *search) candidates(lines []byte) (found scanned) {
	for found.end < len(lines) {
		hit := min(s.needle.index(lines, found.end), len(lines)-1)
		start := s.recordBefore(lines, found.end, hit)
		part := s.scan(nil, lines, start, hit+1)
		if part.fault != nil {
			return scanned{spans: found.spans, end: start}
		}
		if n := len(part.spans); n > 0 && int(part.spans[n-1].end) > hit {
			found.spans = append(found.spans, part.spans[n-1])
		}
		found.end = part.end
	}
	return found
}

// recordBefore returns the start of a record at or shortly before an offset,
// without scanning from the known start of an earlier one.
func (d dialect) recordBefore(text []byte, known, offset int) int {
	lineStart := func(at int) int { return known + bytes.LastIndexByte(text[known:at], d.newline) + 1 }
	start := lineStart(offset)
	if bytes.IndexByte(text[known:start], '"') < 0 {
		return start
	}
	for ; start > known; start = lineStart(start - 1) {
		// Were this line the rest of a quoted cell, a delimiter or line end would follow its first lone quote.
		line := text[start:indexFrom(text, start, d.newline)]
		if after := closingQuote(line, 0) + 1; after < len(line) && line[after] != d.delimiter && line[after] != '\r' {
			break
		}
	}
	return start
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
