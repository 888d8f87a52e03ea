package records

import (
	"bytes"
	"strings"
)

// table is one version of a table, opened but not yet read.
type table struct {
	body
	// columns is empty for a file with no header and no records.
	columns []string
	form    form
}

// form is what a table's bytes say beyond its records.
type form struct {
	encoding   string
	marked     bool // starts with a byte order mark
	crlf       bool
	title      string // the text above the header
	headerLine int64  // 0 for none
	// narrowest is the number of cells that all the first records of a table without a header have.
	narrowest int
	// remark tells of a choice that a setting could overrule.
	remark string
}

// headSize is how much of a file is first read to find its separator and header.
const headSize = 16 << 10

func openTable(name string, f File, side Side, s Settings, held *resources) (*table, error) {
	t := &table{body: body{File: f, side: side}}
	if f.Size == 0 {
		t.dialect = dialect{',', '\n'}
		return t, nil
	}
	delimiter, err := s.delimiter()
	if err != nil {
		return nil, err
	}
	if t.File, err = gunzip(f, side, held); err != nil {
		return nil, err
	}
	head, err := t.chooseCharset(s.Encoding)
	if err != nil {
		return nil, err
	}
	if t.charset != nil && !t.charset.keepsPunctuation(sniffDialect(name, head, delimiter).delimiter) {
		if err := t.convert(held); err != nil {
			return nil, err
		}
	}
	return t, t.readHead(name, delimiter, s)
}

// chooseCharset also steps over a byte order mark, and returns the text that follows it.
func (t *table) chooseCharset(label string) ([]byte, error) {
	head, err := t.read(0, headSize, new([]byte))
	if err != nil {
		return nil, err
	}
	c, markSize, err := charsetOf(head, label)
	if err != nil {
		return nil, err
	}
	t.start, t.form.encoding, t.form.marked = markSize, c.name, markSize > 0
	if !c.isUTF8() {
		t.charset = &c
	}
	return head[markSize:], nil
}

// convert replaces the file by its UTF-8 form.
func (t *table) convert(held *resources) (err error) {
	c := t.charset
	if t.File, err = held.keep(spoolFrom(c.NewDecoder().Reader(t.from(t.start)))); err != nil {
		return err
	}
	t.start, t.charset = 0, nil
	if c.isUTF16() {
		return nil // it has the replacement character as a character of its own
	}
	var buffer []byte
	for offset := int64(0); offset < t.Size; offset += smallFile {
		text, err := t.read(offset, smallFile+int64(len(replacement)), &buffer)
		if err != nil {
			return err
		}
		if at := bytes.Index(text, replacement); at >= 0 {
			return t.unreadable(c.invalid(), offset+int64(at))
		}
	}
	return nil
}

// readHead reads more and more of the file until it holds the header and some records.
func (t *table) readHead(name string, delimiter byte, s Settings) error {
	for size := int64(headSize); ; size *= 8 {
		size = min(size, maxRecordSize)
		head, err := t.read(t.start, size, new([]byte))
		if err != nil {
			return err
		}
		if wrong := mistakenContent(head); wrong != nil {
			return wrong.at(t.side, 0)
		}
		t.dialect = sniffDialect(name, head, delimiter)
		whole := t.start+size >= t.Size
		if !whole {
			head = head[:bytes.LastIndexByte(head, t.newline)+1]
		}
		from, found := t.skipToHeader(head, s.Header)
		sample := t.sample(head, from)
		switch {
		case sample.fault != nil && (whole || sample.fault != &unclosedQuote) && len(sample.spans) == 0:
			return t.unreadable(*sample.fault, t.start+int64(sample.end))
		case whole && !found && len(bytes.TrimSpace(head)) > 0:
			return noHeaderLine.at(t.side, int64(*s.Header))
		case whole || len(sample.spans) >= sampleSize || size > headSize && len(sample.spans) > 1,
			size == maxRecordSize && len(sample.spans) > 0:
			return t.takeHeader(rows{t.dialect, head, sample.spans}, s)
		case size == maxRecordSize:
			return t.unreadable(recordTooLong, t.start+int64(sample.end))
		}
	}
}

// skipToHeader steps over the lines above a configured header, or over Excel's "sep=" line.
func (t *table) skipToHeader(head []byte, header *int) (from int, found bool) {
	lines := 0
	if header != nil && *header > 1 {
		lines = *header - 1
	} else if declaredDelimiter(head) != 0 {
		return min(indexFrom(head, 0, t.newline)+1, len(head)), true
	}
	for ; lines > 0 && from < len(head); lines-- {
		from = min(indexFrom(head, from, t.newline)+1, len(head))
	}
	return from, from == 0 || from < len(head)
}

// mistakenContent recognises what is often saved under a table's name.
func mistakenContent(head []byte) *fault {
	start := strings.ToLower(string(bytes.TrimSpace(head[:min(len(head), 64)])))
	switch {
	case strings.HasPrefix(start, "<!doctype html") || strings.HasPrefix(start, "<html"):
		return &webPage
	case bytes.HasPrefix(head, []byte(zipMagic)) || bytes.HasPrefix(head, []byte("\xd0\xcf\x11\xe0")):
		return &workbook
	case bytes.Count(head, []byte{0}) > len(head)/8:
		return &notText
	}
	return nil
}
