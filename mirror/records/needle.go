package records

import (
	"bytes"
	"encoding/binary"
	"unicode/utf8"
)

// needle is a run of bytes that occurs in every record that meets some conditions.
type needle struct {
	text []byte
	// trigrams marks the hashes of its three-byte pieces.
	trigrams [1 << trigramBits]bool
}

const trigramBits = 13

func trigram(word uint32) uint32 { return word << 8 * 0x9e3779b1 >> (32 - trigramBits) }

// newNeedle takes the longest run in the values that the file can spell in only one way.
func newNeedle(where []Condition, c *charset) *needle {
	n := new(needle)
	for _, condition := range where {
		var run []byte
		for _, r := range condition.Value {
			if spelling := c.soleSpelling(r); spelling == nil {
				run = nil
			} else if run = append(run, spelling...); len(run) > len(n.text) {
				n.text = run
			}
		}
	}
	for i := 0; i+3 <= len(n.text); i++ {
		n.trigrams[trigram(uint32(n.text[i])|uint32(n.text[i+1])<<8|uint32(n.text[i+2])<<16)] = true
	}
	return n
}

// soleSpelling returns the bytes of a character in a table, or nil if they may vary. A nil charset is UTF-8.
func (c *charset) soleSpelling(r rune) []byte {
	text := utf8.AppendRune(nil, r)
	switch {
	case r == '"' || r == utf8.RuneError:
		return nil
	case c == nil || r < utf8.RuneSelf:
		return text
	case c.name != "shift_jis":
		return nil
	}
	// CP932 repeats some symbols, and the kanji that NEC and IBM added.
	if spelling, err := c.NewEncoder().Bytes(text); err == nil && spelling[0] > 0x81 && spelling[0] != 0x87 && spelling[0] <= 0xea {
		return spelling
	}
	return nil
}

// index returns the first offset of the needle at or after from, or len(text).
// bytes.Index is at its slowest on codes among digits, so a longer needle looks
// at only one trigram in each stretch that it could cover.
func (n *needle) index(text []byte, from int) int {
	if step := len(n.text) - 2; step > 1 {
		for at := from + step - 1; ; at += step {
			at = n.nextTrigram(text, at, step)
			if from = at - step + 1; at+4 > len(text) {
				break
			}
			if i := bytes.Index(text[from:min(at+len(n.text), len(text))], n.text); i >= 0 {
				return from + i
			}
		}
	}
	if i := bytes.Index(text[min(from, len(text)):], n.text); i >= 0 {
		return from + i
	}
	return len(text)
}

func (n *needle) nextTrigram(text []byte, at, step int) int {
	for at+4 <= len(text) && !n.trigrams[trigram(binary.LittleEndian.Uint32(text[at:at+4]))] {
		at += step
	}
	return at
}
