package report

import "github.com/clipperhouse/displaywidth"

// Width is the number of terminal columns that escaped text takes. go-runewidth
// would first build a table, which costs the git driver a third of its time for a Japanese file.
func Width(text string) int { return displaywidth.String(text) }
