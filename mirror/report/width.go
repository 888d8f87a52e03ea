package report

import (
	"unicode"

	"golang.org/x/text/width"
)

// Width is the number of terminal columns that escaped text takes.
func Width(text string) int {
	columns := 0
	for _, r := range text {
		if r < 0x300 {
			columns++
			continue
		}
		switch kind := width.LookupRune(r).Kind(); {
		case r < 0x4e00 && unicode.Is(unicode.Mn, r):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			columns += 2
		default:
			columns++
		}
	}
	return columns
}
