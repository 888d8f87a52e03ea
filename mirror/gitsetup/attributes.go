package gitsetup

import (
	"slices"
	"strings"

	"github.com/datamirror/datamirror/mirror/config"
)

// Attributes returns the lines for .git/info/attributes.
func Attributes(tables config.Tables) []string {
	// A user's global attributes must not convert the vendor's bytes.
	lines := []string{"* -text -filter -ident -working-tree-encoding"}
	for _, pattern := range []string{"*.[cCtT][sS][vV]", "*.[cCtT][sS][vV].[gG][zZ]", "*.[zZ][iI][pP]"} {
		lines = append(lines, pattern+" diff="+driverName)
	}
	// Git lets the last match win, and the config the first that names an encoding.
	for _, t := range tables {
		if t.Encoding == "" {
			lines = append(lines, tableLines(t)...)
		}
	}
	for _, t := range slices.Backward(tables) {
		if t.Encoding != "" {
			lines = append(lines, tableLines(t)...)
		}
	}
	return append(lines, "**/update_history/* !diff", "**/delete_history/* !diff")
}

func tableLines(t config.Table) []string {
	var lines []string
	for _, pattern := range expandBraces(t.Match) {
		for _, suffix := range []string{"", ".[gG][zZ]"} {
			lines = append(lines, `"/`+cEscaper.Replace(pattern+suffix)+`" diff=`+driverFor(t.Encoding))
		}
	}
	return lines
}

var cEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\t", `\t`)

// expandBraces spells out {a,b}, which the config's patterns have and git's lack.
func expandBraces(pattern string) []string {
	var cuts []int // the first group's opening brace, commas and closing brace
	depth := 0
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '[':
			i += max(0, strings.IndexByte(pattern[i:], ']'))
		case c == '{':
			if depth++; depth == 1 {
				cuts = append(cuts, i)
			}
		case c == ',' && depth == 1:
			cuts = append(cuts, i)
		case c == '}' && depth > 1:
			depth--
		case c == '}' && depth == 1:
			cuts = append(cuts, i)
			var all []string
			for n, end := range cuts[1:] {
				all = append(all, expandBraces(pattern[:cuts[0]]+pattern[cuts[n]+1:end]+pattern[i+1:])...)
			}
			return all
		}
	}
	return []string{pattern}
}
