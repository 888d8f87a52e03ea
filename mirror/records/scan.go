package records

import (
	"bytes"

	"github.com/datamirror/datamirror/mirror/parallel"
)

// dialect is the punctuation of a table. Quoting follows RFC 4180, except that
// a quote inside an unquoted cell is plain text, as in 5" disk.
type dialect struct {
	delimiter byte
	newline   byte // '\n', or '\r' for files from classic Mac OS
}

// span locates a record, without its line end.
type span struct{ start, end uint32 }

// scanned is the outcome of scanning a stretch of text.
type scanned struct {
	spans []span
	// end is where the next record starts or, with a fault, where the fault lies.
	end   int
	fault *fault
}

// scan appends to spans the records that start in data[from:until], leaving out blank
// ones. With unclosedQuote it stops at the start of the record at fault.
func (d dialect) scan(spans []span, data []byte, from, until int) scanned {
	for from < until {
		end := indexFrom(data, from, d.newline)
		if quote := bytes.IndexByte(data[from:end], '"'); quote >= 0 {
			var broken *fault
			if end, broken = d.skipQuotes(data, from, from+quote, end); broken != nil {
				return scanned{spans, end, broken}
			}
		}
		next := min(end+1, len(data))
		for end > from && data[end-1] == '\r' {
			end--
		}
		if end-from >= maxColumns {
			if excess := d.checkSize(data[from:end]); excess != nil {
				return scanned{spans, from, excess}
			}
		}
		if !d.isBlank(data[from:end]) {
			spans = append(spans, span{uint32(from), uint32(end)})
		}
		from = next
	}
	return scanned{spans, from, nil}
}

// indexFrom returns len(data) when c does not occur.
func indexFrom(data []byte, from int, c byte) int {
	if i := bytes.IndexByte(data[from:], c); i >= 0 {
		return from + i
	}
	return len(data)
}

// skipQuotes returns the end of the record at start, given its first quote and the end of its first line.
func (d dialect) skipQuotes(data []byte, start, at, end int) (int, *fault) {
	for at < end {
		if at > start && data[at-1] != d.delimiter {
			at = indexFrom(data[:end], at+1, '"')
			continue
		}
		if at = closingQuote(data, at+1) + 1; at > len(data) {
			return start, &unclosedQuote
		}
		if at > end {
			end = indexFrom(data, at, d.newline)
		}
		switch {
		case at == end:
		case data[at] != d.delimiter:
			if len(bytes.TrimLeft(data[at:end], "\r")) > 0 {
				return at, &textAfterQuote
			}
			at = end
		case at+1 < end && data[at+1] == '"':
			at++
		default:
			at = indexFrom(data[:end], at, '"')
		}
	}
	return end, nil
}

// closingQuote returns len(data) when the cell is never closed.
func closingQuote(data []byte, from int) int {
	for {
		at := indexFrom(data, from, '"')
		if at+1 >= len(data) || data[at+1] != '"' {
			return at
		}
		from = at + 2
	}
}

func (d dialect) checkSize(record []byte) *fault {
	if len(record) > maxRecordSize {
		return &recordTooLong
	}
	if s := (splitter{dialect: d}); len(s.first(record, maxColumns+1)) > maxColumns {
		return &tooManyCells
	}
	return nil
}

// isBlank reports whether a line holds no record: only empty cells, as
// spreadsheets write empty rows, or only spaces, or the end-of-file mark of DOS.
func (d dialect) isBlank(record []byte) bool {
	if len(record) > 0 && record[0] > '"' && record[0] != d.delimiter {
		return false
	}
	rest := record
	for {
		rest = bytes.TrimPrefix(rest, []byte(`""`))
		if len(rest) == 0 || rest[0] != d.delimiter {
			return len(rest) == 0 || len(bytes.TrimLeft(record, " \t\x1a")) == 0
		}
		rest = rest[1:]
	}
}

// scanStretch is how much text one core scans at a time.
const scanStretch = 512 << 10

// scanAll is scan on all cores. Each core assumes that its stretch starts with
// a record; where a quoted line break proves that wrong, the stretch is scanned again.
// inspect sees the text of every stretch while it is in the core's cache.
func (d dialect) scanAll(data []byte, inspect func(from, until int)) scanned {
	starts := []int{0}
	for at := scanStretch; at < len(data); at += scanStretch {
		if at = indexFrom(data, at, d.newline) + 1; at < len(data) {
			starts = append(starts, at)
		}
	}
	starts = append(starts, len(data))
	// Counting lines first gives each stretch its own part of one list, which saves copying the list.
	parts, places := make([]scanned, len(starts)-1), make([]int, len(starts))
	parallel.Each(len(parts), func(i int) {
		places[i+1] = bytes.Count(data[starts[i]:starts[i+1]], []byte{d.newline})
		inspect(starts[i], starts[i+1])
	})
	for i := range parts {
		places[i+1] += places[i]
	}
	all := scanned{spans: make([]span, 0, places[len(parts)]+1)}
	parallel.Each(len(parts), func(i int) {
		// A wrong assumption must not send a core through the rest of the file.
		parts[i] = d.scan(all.spans[places[i]:places[i]], data[:starts[i+1]], starts[i], starts[i+1])
	})
	for i := 0; i < len(parts) && all.fault == nil; i++ {
		if part := parts[i]; all.end == starts[i] {
			all = scanned{append(all.spans, part.spans...), part.end, part.fault}
		}
		if all.fault == nil || all.fault == &unclosedQuote {
			all = d.scan(all.spans, data, all.end, starts[i+1])
		}
	}
	return all
}
