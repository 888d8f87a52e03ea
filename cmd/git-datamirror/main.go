// Command git-datamirror is the diff driver that git starts in a mirror. It is
// a program of its own because git starts it once a file, and one that links
// rclone takes ten times as long to start.
package main

import (
	"os"

	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/report"
	"github.com/datamirror/datamirror/mirror/report/gitdriver"
)

func main() {
	err := gitdriver.Run(os.Args[1:], os.Stdout, os.Stderr)
	if err == nil {
		return
	}
	report.Error(os.Stderr, err.Error(), hint.Of(err))
	if hint.IsUsage(err) {
		os.Exit(2)
	}
	os.Exit(1)
}
