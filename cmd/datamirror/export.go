package main

import (
	"fmt"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/archive"
	"github.com/datamirror/datamirror/mirror/hint"
)

type exportCommand struct {
	Dir   string   `arg:"" help:"A new or empty folder."`
	Paths []string `arg:"" optional:"" name:"path" help:"Files, folders or globs. The default is everything."`
	atFlag
}

func (*exportCommand) Help() string {
	return `Files keep their paths from the mirror's root.

Example:

	datamirror export /tmp/backtest --at 2026-05-28T09:00 prices`
}

func (c *exportCommand) Run(e *environment) error {
	return c.read(e, c.Paths, func(p *past, commit *gitstore.Commit, paths archive.Paths) error {
		absent, err := paths.AbsentFrom(p.Repo.Snapshot(commit.Tree))
		if err == nil {
			err = absent.NoMatch("as of " + p.name(commit))
		}
		if err != nil {
			return err
		}
		files, err := archive.Export(e.ctx, p.Repo, commit, paths, c.Dir)
		if err == nil {
			fmt.Fprintf(e.stderr, "exported %s as of %s\n", hint.Count(files, "file"), p.name(commit))
		}
		return err
	})
}
