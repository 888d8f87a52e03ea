// Package gitsetup says which git settings make plain `git diff` show record
// diffs and `git log -p` decoded text. It writes nothing itself.
package gitsetup

import (
	"fmt"
	"strings"

	"github.com/datamirror/datamirror/mirror/config"
	"github.com/datamirror/datamirror/mirror/hint"
)

const driverName = "datamirror"

// lineDiff stands in for the driver. Git passes the path as $1 and the two
// files as $2 and $5, and dies unless the command exits with 0.
const lineDiff = `printf '%s\n' "--- a/$1" "+++ b/${8-$1}"; test $# -lt 7 || ` +
	`git --no-pager diff --no-index --no-ext-diff --no-textconv --no-color -- "$2" "$5" | LC_ALL=C sed -n '/^@@/,$p;/^Binary /p'`

// Config returns git config keys and their values. driver is the absolute
// command that runs the diff driver, with any leading arguments.
func Config(tables config.Tables, driver []string) map[string]string {
	settings := map[string]string{
		"core.quotePath":           "false",
		"log.initialDecorationSet": "all",
	}
	define := func(encoding string) {
		section := "diff." + driverFor(encoding)
		settings[section+".command"] = shellFunction(driver, "diff", lineDiff)
		settings[section+".textconv"] = shellFunction(driver, "textconv "+hint.ShellWord(encoding), `cat -- "$1"`)
	}
	define("")
	for _, t := range tables {
		define(t.Encoding)
	}
	return settings
}

// driverFor gives each encoding a driver of its own, because git does not tell
// textconv which path it is converting.
func driverFor(encoding string) string {
	if encoding == "" {
		return driverName
	}
	return driverName + "-" + strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, strings.ToLower(encoding))
}

// shellFunction keeps git working when the programs are moved or removed: a missing driver is fatal to it.
func shellFunction(driver []string, arguments, fallback string) string {
	words := make([]string, len(driver))
	for i, word := range driver {
		words[i] = hint.ShellWord(word)
	}
	return fmt.Sprintf(`f() { if test -x %s; then exec %s %[3]s "$@"; `+
		`elif command -v git-datamirror >/dev/null; then exec git-datamirror %[3]s "$@"; else %s; fi; }; f`,
		words[0], strings.Join(words, " "), arguments, fallback)
}
