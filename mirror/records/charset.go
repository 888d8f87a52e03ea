package records

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"
)

// charset is a text encoding under its WHATWG name.
type charset struct {
	name string
	encoding.Encoding
}

// codePages are everyday names that the WHATWG list lacks.
var codePages = map[string]string{
	"cp932": "shift_jis", "cp936": "gbk", "cp949": "euc-kr", "cp950": "big5", "utf-8-sig": "utf-8", "latin-1": "latin1", "": "utf-8",
}

func lookupCharset(label string) (charset, error) {
	found, err := htmlindex.Get(cmp.Or(codePages[strings.ToLower(label)], label))
	if err != nil || found == encoding.Replacement {
		return charset{}, fmt.Errorf(`encoding %q is not one such as "utf-8", "cp932", "euc-jp", "cp1252" or "utf-16le"`, label)
	}
	name, err := htmlindex.Name(found)
	return charset{name, found}, err
}

// charsetOf lets a byte order mark at the start of a file win over the configured label.
func charsetOf(start []byte, label string) (c charset, markSize int64, err error) {
	for mark, name := range map[string]string{"\xef\xbb\xbf": "utf-8", "\xff\xfe": "utf-16le", "\xfe\xff": "utf-16be"} {
		if bytes.HasPrefix(start, []byte(mark)) {
			label, markSize = name, int64(len(mark))
		}
	}
	c, err = lookupCharset(label)
	return c, markSize, err
}

func (c charset) isUTF8() bool { return c.name == "utf-8" }

func (c charset) isUTF16() bool { return strings.HasPrefix(c.name, "utf-16") }

// keepsPunctuation reports whether quotes, line ends and the delimiter never
// occur inside a character, so that records can be compared before decoding.
func (c charset) keepsPunctuation(delimiter byte) bool {
	const lowestTrailByte = 0x30
	return !c.isUTF16() && c.name != "iso-2022-jp" && (delimiter < lowestTrailByte || delimiter == ';')
}

func (c charset) invalid() fault { return wrongEncoding("the text is not valid " + c.name) }

// wouldGarble reports whether text is UTF-8 that this charset might accept and turn into nonsense.
func (c charset) wouldGarble(text []byte) bool {
	telltale := byte(0xe0) // two half-width kana can look like a two-byte sequence
	if _, singleByte := c.Encoding.(*charmap.Charmap); singleByte {
		telltale = utf8.RuneSelf
	}
	return utf8.Valid(text) && slices.ContainsFunc(text, func(b byte) bool { return b >= telltale })
}

// replacement is what decoders write for bytes that they do not know.
var replacement = []byte(string(utf8.RuneError))

// decoder converts single records to UTF-8.
type decoder struct {
	transform.Transformer
	text []byte
}

// decode's result lasts until its next call.
func (d *decoder) decode(record []byte) (text []byte, valid bool) {
	const maxGrowth = 3
	d.text = slices.Grow(d.text[:0], maxGrowth*len(record)+utf8.UTFMax)
	n, _, err := d.Transform(d.text[:cap(d.text)], record, true)
	return d.text[:n], err == nil && !bytes.Contains(d.text[:n], replacement)
}

// firstInvalid returns the offset of the first byte that is not UTF-8.
func firstInvalid(text []byte) int {
	at := 0
	for at < len(text) {
		r, size := utf8.DecodeRune(text[at:])
		if r == utf8.RuneError && size == 1 {
			break
		}
		at += size
	}
	return at
}
