package main

import (
	"os"
	"os/exec"
	"path/filepath"

	"github.com/datamirror/datamirror/mirror/report/gitdriver"
)

// gitDriverCommand stands in for git-datamirror where only this program is installed.
type gitDriverCommand struct {
	Args []string `arg:"" optional:""`
}

func (c *gitDriverCommand) Run(e *environment) error {
	return gitdriver.Run(c.Args, e.stdout, e.stderr)
}

// driverCommand prefers the slim program, which starts ten times faster.
func driverCommand() []string {
	self, err := os.Executable()
	if err != nil {
		return []string{"git-datamirror"}
	}
	for _, name := range []string{filepath.Join(filepath.Dir(self), "git-datamirror"), "git-datamirror"} {
		if slim, err := exec.LookPath(name); err == nil {
			return []string{filepath.ToSlash(slim)}
		}
	}
	return []string{filepath.ToSlash(self), "git-driver"}
}
