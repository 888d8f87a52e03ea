package report

import "github.com/datamirror/datamirror/mirror/records"

// Terminal colours.
const (
	plain  = ""
	bold   = "\x1b[1m"
	faint  = "\x1b[2m"
	red    = "\x1b[31m"
	green  = "\x1b[32m"
	yellow = "\x1b[33m"
	cyan   = "\x1b[36m"
	reset  = "\x1b[m"
)

var opColors = [...]string{records.Add: green, records.Remove: red, records.Change: yellow}

// painter colours text when it is true.
type painter bool

func (p painter) append(out []byte, color, text string) []byte {
	if !p || color == plain {
		return append(out, text...)
	}
	return append(append(append(out, color...), text...), reset...)
}

// Heading colours the line that introduces a commit, as git does.
func Heading(text string, color bool) string { return string(painter(color).append(nil, yellow, text)) }
