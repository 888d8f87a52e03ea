package changes

import (
	"slices"
	"strconv"
	"strings"

	"github.com/datamirror/datamirror/mirror/records"
)

// The columns that every file starts with.
const (
	opColumn   = "_op"
	seqColumn  = "_seq"
	pathColumn = "_path"
)

// partitionColumn is in each file's path, and query engines let it hide a column of the same name.
const partitionColumn = "day"

// outputNames numbers the columns that a database would take for ours or for each other, since most ignore letter case.
func outputNames(columns []string, width int) []string {
	taken := map[string]bool{opColumn: true, seqColumn: true, pathColumn: true, partitionColumn: true}
	names := make([]string, max(width, len(columns)))
	for i := range names {
		name := records.ColumnName(columns, i)
		names[i] = name
		for n := 2; taken[strings.ToLower(names[i])]; n++ {
			names[i] = name + "#" + strconv.Itoa(n)
		}
		taken[strings.ToLower(names[i])] = true
	}
	return names
}

// isReshaped reports whether cells that a loader holds were dropped, or belong under another
// name now. A difference tells that once, and a file of rows can only tell it row by row.
func isReshaped(d *records.Diff) bool {
	if len(d.OldColumns) == 0 || len(d.NewColumns) == 0 || slices.Equal(d.OldColumns, d.NewColumns) {
		return false
	}
	old, current := outputNames(d.OldColumns, 0), outputNames(d.NewColumns, 0)
	return slices.ContainsFunc(d.AllColumns(), func(c records.Column) bool {
		return c.Old >= 0 && (c.New < 0 || !strings.EqualFold(old[c.Old], current[c.New]))
	})
}

// unite returns the union of the parts' columns, and tells each part where its own lie.
// A column keeps the spelling under which it was first delivered.
func unite(parts []part, spellings map[string]string) (columns []string) {
	places := map[string]int{}
	for i := range parts {
		for _, side := range []records.Side{records.New, records.Old} {
			for _, name := range parts[i].names[side] {
				folded := strings.ToLower(name)
				if _, met := places[folded]; !met {
					if spellings[folded] == "" {
						spellings[folded] = name
					}
					places[folded], columns = len(columns), append(columns, spellings[folded])
				}
				parts[i].places[side] = append(parts[i].places[side], places[folded])
			}
		}
	}
	return columns
}
