package records

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"sync/atomic"
	"unicode/utf8"

	"github.com/datamirror/datamirror/mirror/parallel"
)

// body is the part of a file that holds records.
type body struct {
	File
	dialect
	side  Side
	start int64
	// charset is nil for UTF-8.
	charset *charset
	// lineSize is the mean size of the first records.
	lineSize int64
}

// cost estimates the memory that comparing the body in one piece takes.
func (b body) cost() int64 {
	size := b.Size - b.start
	if b.charset != nil {
		size += size // records that differ are decoded into a copy
	}
	return size + (b.Size-b.start)/max(b.lineSize, 1)*recordOverhead
}

func (b body) unreadable(f fault, offset int64) error { return f.at(b.side, b.lineAt(offset)) }

// checkText reports UTF-8 that is not valid. Other encodings are checked as they are decoded.
func (b body) checkText(text []byte, offset int64) error {
	if b.charset != nil || utf8.Valid(text) {
		return nil
	}
	return b.unreadable(charset{name: "UTF-8"}.invalid(), offset+int64(firstInvalid(text)))
}

// chunk is a run of whole records, still in their file's encoding.
type chunk struct {
	rows
	offset int64
}

// reader reads a body a chunk at a time.
type reader struct {
	body
	buffer []byte
}

func (r *reader) done() bool { return r.start >= r.Size }

// next returns the records in about size bytes. They last until its next call.
func (r *reader) next(size int64) (chunk, error) {
	for size = max(size, 1); ; size = min(2*size, maxRecordSize+2) {
		data, err := r.read(r.start, size, &r.buffer)
		if err != nil {
			return chunk{}, err
		}
		last := r.start+size >= r.Size
		if !last {
			data = data[:bytes.LastIndexByte(data, r.newline)+1]
		}
		var invalid atomic.Bool
		found := r.scanAll(data, func(from, until int) {
			if r.charset == nil && !utf8.Valid(data[from:until]) {
				invalid.Store(true)
			}
		})
		switch {
		case invalid.Load():
			return chunk{}, r.checkText(data, r.start)
		case found.fault != nil && (last || found.fault != &unclosedQuote):
			return chunk{}, r.unreadable(*found.fault, r.start+int64(found.end))
		case found.end > 0 || last:
			c := chunk{rows{r.dialect, data[:found.end], found.spans}, r.start}
			r.start += int64(found.end)
			return c, nil
		case size > maxRecordSize:
			return chunk{}, r.unreadable(recordTooLong, r.start)
		}
	}
}

// each visits the body in chunks of about size bytes.
func (b body) each(ctx context.Context, size int64, visit func(chunk) error) error {
	for r := (reader{body: b}); !r.done(); {
		c, err := r.next(size)
		if err == nil {
			err = visit(c)
		}
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// decode returns a chunk's records in UTF-8.
func (b body) decode(c chunk) (rows, error) {
	if b.charset == nil || c.len() == 0 {
		return c.rows, nil
	}
	if b.charset.wouldGarble(c.data) {
		return rows{}, wrongEncoding("the text is UTF-8, not "+b.charset.name).at(b.side, 0)
	}
	parts := make([]rows, rangeCount(c.len()))
	err := parallel.Try(len(parts), func(n int) error {
		spans := c.spans[n*rangeSize : min((n+1)*rangeSize, c.len())]
		size := rows{spans: spans}.size()
		part := rows{c.dialect, make([]byte, 0, size+size/4), make([]span, 0, len(spans))}
		d := decoder{Transformer: b.charset.NewDecoder()}
		for _, s := range spans {
			text, valid := d.decode(c.data[s.start:s.end])
			if !valid {
				return b.unreadable(b.charset.invalid(), c.offset+int64(s.start))
			}
			part.add(text)
		}
		parts[n] = part
		return nil
	})
	return concatenate(c.dialect, parts), err
}

// lineAt counts from 1. It reads the file again, as only an error needs it.
func (b body) lineAt(offset int64) int64 {
	counter := lineCounter{newline: cmp.Or(b.newline, '\n')}
	if _, err := io.CopyN(&counter, b.from(0), offset); err != nil {
		return 0
	}
	return counter.lines + 1
}

type lineCounter struct {
	newline byte
	lines   int64
}

func (c *lineCounter) Write(p []byte) (int, error) {
	c.lines += int64(bytes.Count(p, []byte{c.newline}))
	return len(p), nil
}
