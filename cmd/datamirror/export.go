package main

import (
	"fmt"

	"github.com/dustin/go-humanize/english"

	"github.com/datamirror/datamirror/mirror/archive"
)

type exportCommand struct {
	Dir   string   `arg:"" predictor:"dir" help:"A new or empty folder."`
	Paths []string `arg:"" optional:"" name:"path" predictor:"file" help:"Files, folders or globs. The default is everything."`
	At    *string  `placeholder:"WHEN" help:"A day, a time or a git revision. The default is the newest sync."`
}

func (*exportCommand) Help() string {
	return `Files keep their paths from the mirror's root.

Example:

	datamirror export /tmp/backtest --at 2026-05-28T09:00 prices`
}

func (c *exportCommand) Run(e *environment) error {
	p, err := e.openPast()
	if err != nil {
		return err
	}
	defer p.Close()
	commit, err := p.at(c.At)
	if err != nil {
		return err
	}
	paths, err := p.paths(c.Paths...)
	if err != nil {
		return err
	}
	absent, err := paths.AbsentFrom(p.Repo.Snapshot(commit.Tree))
	if err == nil {
		err = absent.NoMatch("as of " + p.name(commit))
	}
	if err != nil {
		return err
	}
	files, err := archive.Export(e.ctx, p.Repo, commit, paths, c.Dir)
	if err == nil {
		fmt.Fprintf(e.stderr, "exported %s as of %s\n", english.Plural(files, "file", ""), p.name(commit))
	}
	return err
}
