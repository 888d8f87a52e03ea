package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"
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

// Error writes what failed and what to do. Vendor text in either stays text.
func Error(w io.Writer, text, next string) {
	for line := range strings.SplitSeq(text, "\n") {
		fmt.Fprintln(w, "datamirror:", Escape(line))
	}
	if next != "" {
		fmt.Fprintln(w, "hint:", Escape(next))
	}
}
