package records

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// takeHeader names the columns from the table's first records, and moves the body's start past the header.
func (t *table) takeHeader(sample rows, s Settings) error {
	if sample.len() == 0 {
		t.start = t.Size
		return nil
	}
	decoded, err := t.decode(chunk{sample, t.start})
	if err != nil {
		return err
	}
	t.form.crlf = bytes.HasPrefix(sample.data[sample.spans[0].end:], []byte("\r\n"))
	t.lineSize = int64(sample.spans[sample.len()-1].end-sample.spans[0].start)/int64(sample.len()) + 1
	lines, splitter := make([]Cells, decoded.len()), decoded.splitter
	for i := range lines {
		lines[i] = splitter().split(decoded.at(i))
	}
	if s.Header != nil && *s.Header == 0 {
		t.numberColumns(lines)
		t.start += int64(sample.spans[0].start)
		return nil
	}
	at := 0
	if s.Header == nil {
		at = findHeader(lines, s.Key)
		t.form.remark = doubtAbout(lines[at:])
	}
	above, through := sample.data[:sample.spans[at].start], sample.data[:sample.spans[at].end]
	if err := t.checkText(through, t.start); err != nil {
		return err
	}
	t.columns = columnNames(lines[at].fitted(0).Strings())
	t.form.title = string(bytes.Join(bytes.Fields(above), []byte{' '}))
	t.form.headerLine = int64(bytes.Count(above, []byte{t.newline})) + 1
	if at > 0 {
		t.form.remark = fmt.Sprintf("line %d was taken as the header, and the text above it as a title", t.form.headerLine)
	}
	t.start += int64(len(through))
	return nil
}

func (t *table) numberColumns(lines []Cells) {
	t.form.narrowest = maxColumns
	for _, cells := range lines {
		t.form.narrowest = min(t.form.narrowest, len(cells))
		t.widen(len(cells))
	}
}

func (t *table) widen(width int) {
	for i := len(t.columns); i < width; i++ {
		t.columns = append(t.columns, positionName(i))
	}
}

// findHeader returns the index of the header among a table's first lines: the
// first line, unless what comes first is plainly a title.
func findHeader(lines []Cells, key []string) int {
	named := slices.DeleteFunc(slices.Clone(key), func(name string) bool { return position(name) >= 0 })
	for i, cells := range lines {
		if len(named) == 0 {
			break
		}
		names := cells.Strings()
		if !slices.ContainsFunc(named, func(name string) bool { return findColumn(names, name) < 0 }) {
			return i
		}
	}
	widths := make([]int, len(lines))
	for i, cells := range lines {
		widths[i] = len(cells.fitted(0))
	}
	at := slices.IndexFunc(widths, func(width int) bool { return width > 1 })
	if at > 0 && widths[at] >= widths[len(widths)-1] && !slices.ContainsFunc(lines[at], isNumber) {
		return at
	}
	return 0
}

// doubtAbout names what may be wrong with taking the first of these lines as the header.
func doubtAbout(lines []Cells) string {
	header := lines[0].fitted(0)
	switch width := len(header); {
	case width < len(lines[len(lines)/2].fitted(0)) && width < len(lines[len(lines)-1].fitted(0)):
		return "the header has fewer cells than the records; if it is a title, set header to the real header's line"
	case width > 1 && !slices.ContainsFunc(header[1:], func(name []byte) bool { return !bytes.HasPrefix(name, []byte{' '}) }):
		return "a space follows each separator: it is part of the cell, and a quote after it is plain text"
	}
	return ""
}

// columnNames makes a header's names unique: amt, amt#2, and #3 for a third column without one.
func columnNames(header []string) []string {
	names, taken, seen := make([]string, len(header)), map[string]bool{}, map[string]int{}
	for i, name := range header {
		if strings.TrimSpace(name) == "" {
			names[i] = positionName(i)
			continue
		}
		// A name such as "#3" is reserved for the column in that position.
		for names[i] = name; taken[names[i]] || position(names[i]) >= 0 && position(names[i]) != i; {
			seen[name]++
			names[i] = name + "#" + strconv.Itoa(seen[name]+1)
		}
		taken[names[i]] = true
	}
	return names
}

// ColumnName names the cell at index i, which may lie beyond the columns.
func ColumnName(columns []string, i int) string {
	if i < len(columns) {
		return columns[i]
	}
	return positionName(i)
}

func positionName(i int) string { return "#" + strconv.Itoa(i+1) }

// position is the inverse of positionName, and -1 for any other name.
func position(name string) int {
	if digits, ok := strings.CutPrefix(name, "#"); ok {
		if n, err := strconv.Atoi(digits); err == nil && n > 0 && name == positionName(n-1) {
			return n - 1
		}
	}
	return -1
}

// findColumn resolves a name from the settings, or returns -1. Letter case and
// outer spaces matter only where several columns would fit.
func findColumn(columns []string, name string) int {
	if i := position(name); i >= 0 && i < len(columns) {
		return i
	}
	if i := slices.Index(columns, name); i >= 0 {
		return i
	}
	alike := func(column string) bool { return strings.EqualFold(strings.TrimSpace(column), strings.TrimSpace(name)) }
	if i := slices.IndexFunc(columns, alike); i >= 0 && !slices.ContainsFunc(columns[i+1:], alike) {
		return i
	}
	return -1
}

// isNumber accepts what a person would read as one, such as -1,234.5, 12% or 1.5E+03.
func isNumber(cell []byte) bool {
	const digits = "0123456789"
	cell = bytes.TrimLeft(bytes.TrimSpace(cell), "+-")
	rest := bytes.TrimLeft(cell, digits+".,%")
	if len(rest) > 1 && (rest[0] == 'e' || rest[0] == 'E') {
		rest = bytes.TrimLeft(rest[1:], digits+"+-")
	}
	return len(rest) == 0 && bytes.ContainsAny(cell[:min(2, len(cell))], digits) && cell[0] <= '9'
}
