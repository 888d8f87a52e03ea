package report

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Escape makes vendor text safe to print on one line of a terminal. Control
// characters, direction overrides and bytes that are not UTF-8 become escapes such as \x1b.
func Escape(text string) string {
	if !strings.ContainsFunc(text, isUnsafe) {
		return text
	}
	var escaped strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if isUnsafe(r) && text[:size] != string(utf8.RuneError) {
			quoted := strconv.QuoteToASCII(text[:size])
			escaped.WriteString(quoted[1 : len(quoted)-1])
		} else {
			escaped.WriteString(text[:size])
		}
		text = text[size:]
	}
	return escaped.String()
}

// isUnsafe also covers invisible characters, without which two different cells would look the same.
func isUnsafe(r rune) bool {
	if r <= 0xa0 {
		return r < ' ' || r >= 0x7f
	}
	const joiner = '\u200d' // part of many emoji
	return r == utf8.RuneError || (r < 0x3000 || r > 0xfe00) && r != joiner && unicode.In(r, unicode.Cf, unicode.Zl, unicode.Zp)
}
