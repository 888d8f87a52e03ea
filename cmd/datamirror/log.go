package main

import (
	"io"
	"math"

	"github.com/datamirror/datamirror/mirror/archive"
	"github.com/datamirror/datamirror/mirror/report/pastreport"
	"github.com/datamirror/datamirror/mirror/report/terminal"
)

type logCommand struct {
	Paths  []string `arg:"" optional:"" name:"path" help:"Files, folders or globs. Only the syncs that changed them are shown, with every matching file."`
	Format string   `enum:"text,jsonl" default:"text" help:"One of ${enum}."`
}

func (*logCommand) Help() string {
	return `The counts are of raw lines; diff gives the records.

Examples:

	datamirror log
	datamirror log 'prices/*_2026.csv' --format jsonl`
}

// filesInOverview is how many of a sync's files the text lists when no path is given.
const filesInOverview = 10

func (c *logCommand) Run(e *environment) error {
	p, err := e.openPast()
	if err != nil {
		return err
	}
	defer p.Close()
	paths, err := p.paths(c.Paths...)
	if err == nil {
		err = paths.CheckKnown(p.Repo, p.latest)
	}
	if err != nil {
		return err
	}
	maxFiles := math.MaxInt
	if c.Format == "text" {
		maxFiles = filesInOverview
	}
	return terminal.Page(e.stdout, func(w io.Writer, color bool) error {
		style := pastreport.Style{JSONL: c.Format == "jsonl", Color: color, Zone: p.Config.Location()}
		return style.WriteLog(w, archive.Log(e.ctx, p.Repo, p.latest, paths, maxFiles))
	})
}
