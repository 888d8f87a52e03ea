package main

import (
	"fmt"
	"io"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/archive"
	"github.com/datamirror/datamirror/mirror/report/pastreport"
	"github.com/datamirror/datamirror/mirror/report/terminal"
)

type showCommand struct {
	Path string `arg:"" help:"A file, or a glob that matches one."`
	atFlag
}

func (*showCommand) Help() string {
	return `Writes the vendor's exact bytes. Only on a terminal is the text decoded, and its control characters escaped.

Example:

	datamirror show prices/2026.csv --at 2026-05-28T09:00 > then.csv`
}

func (c *showCommand) Run(e *environment) error {
	return c.read(e, []string{c.Path}, func(p *past, commit *gitstore.Commit, paths archive.Paths) error {
		path, id, err := paths.OneFile(p.Repo.Snapshot(commit.Tree), "as of "+p.name(commit))
		if err != nil {
			return err
		}
		fmt.Fprintf(e.stderr, "as of %s\n", p.name(commit))
		if !terminal.Is(e.stdout) {
			return p.Repo.CopyBlob(archive.Interruptible(e.ctx, e.stdout), id)
		}
		return terminal.Page(e.stdout, func(w io.Writer, _ bool) error {
			return pastreport.WriteForTerminal(archive.Interruptible(e.ctx, w), archive.Opener(p.Repo, id), p.Config.Tables.For(path).Encoding)
		})
	})
}
