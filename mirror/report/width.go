package report

import "github.com/clipperhouse/displaywidth"

// Width is the number of terminal columns that escaped text takes. go-runewidth
// would first build a table, which costs the git driver a third of its time for a Japanese file.
func Width(text string) (columns int) {
	// Terminals give the voicing mark of a half-width kana a column, though it is no grapheme of its own.
	for _, r := range text {
		columns += displaywidth.Rune(r)
	}
	return columns
}
