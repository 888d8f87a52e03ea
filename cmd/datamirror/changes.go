package main

import (
	"fmt"
	"path/filepath"

	"github.com/datamirror/datamirror/mirror/changes"
	"github.com/datamirror/datamirror/mirror/report"
)

type changesCommand struct {
	Dir    string          `arg:"" help:"A new or empty folder, or one that an earlier run wrote to."`
	Format *changes.Format `enum:"parquet,csv,jsonl" placeholder:"FORMAT" help:"One of ${enum}. The default is the folder's own, or parquet."`
}

func (*changesCommand) Help() string {
	return `Writes DIR/<dataset>/day=YYYY-MM-DD/<Sync-Seq>.<format>, each file once and in sequence, and prints the new files' names. Loaded files may be deleted; DIR/.datamirror must stay. Exits 3 if a table cannot be read.

Example:

	datamirror changes /srv/feed --format csv`
}

func (c *changesCommand) Run(e *environment) error {
	p, err := e.openPast()
	if err != nil {
		return err
	}
	defer p.Close()
	job := changes.Job{Repo: p.Repo, Latest: p.latest, Settings: p.Config.Tables.For, Dir: c.Dir, Delivered: func(name string) {
		fmt.Fprintln(e.stdout, report.Escape(filepath.Join(c.Dir, name)))
	}}
	if c.Format != nil {
		job.Format = *c.Format
	}
	result, err := job.Write(e.ctx)
	for _, note := range result.Notes {
		fmt.Fprintln(e.stderr, "note:", report.Escape(note))
	}
	outcome := needsLook(e.stderr, result.Unreadable)
	if err != nil {
		return err
	}
	fmt.Fprintf(e.stderr, "%s has the changes up to sync %d\n", report.Escape(c.Dir), result.Seq)
	return outcome
}
