package records

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

// Cells are the UTF-8 values of one record, in the order of its table's columns.
type Cells [][]byte

// At returns the cell at index i. A cell that the record lacks is empty.
func (c Cells) At(i int) []byte {
	if uint(i) < uint(len(c)) {
		return c[i]
	}
	return nil
}

// Strings returns a copy of the cells.
func (c Cells) Strings() []string {
	values := make([]string, len(c))
	for i, cell := range c {
		values[i] = string(cell)
	}
	return values
}

// fitted pads the cells to width, and drops the empty ones that trail beyond it.
func (c Cells) fitted(width int) Cells {
	for len(c) > width && len(c[len(c)-1]) == 0 {
		c = c[:len(c)-1]
	}
	for len(c) < width {
		c = append(c, nil)
	}
	return c
}

// splitter cuts records that scan accepted into cells. A result lasts until its next call.
type splitter struct {
	dialect
	cells     Cells
	unescaped []byte
}

func (s *splitter) split(record []byte) Cells { return s.first(record, maxColumns) }

// unquoted splits eight bytes at a time, which for short cells is twice as fast as a search for each.
func (s *splitter) unquoted(record []byte) Cells {
	const ones, low7 = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	cells, start, at, delimiters := s.cells[:0], 0, 0, ones*uint64(s.delimiter)
	for ; at+8 <= len(record); at += 8 {
		word := binary.LittleEndian.Uint64(record[at:]) ^ delimiters
		// This sets the top bit of each byte that is zero.
		for found := ^(word&low7 + low7 | word | low7); found != 0; found &= found - 1 {
			end := at + bits.TrailingZeros64(found)/8
			cells, start = append(cells, record[start:end]), end+1
		}
	}
	for ; at < len(record); at++ {
		if record[at] == s.delimiter {
			cells, start = append(cells, record[start:at]), at+1
		}
	}
	s.cells = append(cells, record[start:])
	return s.cells
}

// first stops after limit cells.
func (s *splitter) first(record []byte, limit int) Cells {
	if len(record) < limit && bytes.IndexByte(record, '"') < 0 {
		return s.unquoted(record)
	}
	cells := s.cells[:0]
	s.unescaped = s.unescaped[:0]
	for at := 0; at <= len(record) && len(cells) < limit; {
		if at < len(record) && record[at] == '"' {
			end := indexFrom(record, at+1, '"')
			cell := record[at+1 : end]
			if end+1 < len(record) && record[end+1] == '"' {
				end = closingQuote(record, end)
				cell = s.unescape(record[at+1 : end])
			}
			cells, at = append(cells, cell), end+2
		} else {
			end := indexFrom(record, at, s.delimiter)
			cells, at = append(cells, record[at:end]), end+1
		}
	}
	s.cells = cells
	return cells
}

func (s *splitter) unescape(cell []byte) []byte {
	s.unescaped = slices.Grow(s.unescaped, len(cell))
	start := len(s.unescaped)
	for len(cell) > 0 {
		kept := min(indexFrom(cell, 0, '"')+1, len(cell))
		s.unescaped = append(s.unescaped, cell[:kept]...)
		cell = bytes.TrimPrefix(cell[kept:], []byte{'"'})
	}
	return s.unescaped[start:]
}
