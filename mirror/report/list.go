package report

import (
	"fmt"
	"io"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// List prints the first few items, a line each, escaped.
func List[T any](w io.Writer, items []T, limit int, line func(T) string) {
	for _, item := range items[:min(len(items), limit)] {
		fmt.Fprintln(w, "  "+Escape(line(item)))
	}
	if more := len(items) - limit; more > 0 {
		fmt.Fprintf(w, "  and %s more\n", humanize.Comma(int64(more)))
	}
}

// Count returns a phrase such as "1,200 files".
func Count(n int, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
}
