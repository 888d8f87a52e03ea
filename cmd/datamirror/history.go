package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/datamirror/datamirror/mirror/archive"
	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/records"
	"github.com/datamirror/datamirror/mirror/report"
	"github.com/datamirror/datamirror/mirror/report/pastreport"
	"github.com/datamirror/datamirror/mirror/report/terminal"
)

type historyCommand struct {
	Paths  []string `arg:"" name:"path" help:"Files, folders or globs. A glob follows a record from one yearly file to the next."`
	Where  []string `required:"" sep:"none" placeholder:"COL=VALUE" help:"A cell that the records have, exactly. Repeat it to narrow them down."`
	Format string   `enum:"text,jsonl" default:"text" help:"One of ${enum}."`
	tableFlags
}

func (*historyCommand) Help() string {
	return `Shows each sync that added, changed or removed a matching record, oldest first. Exits 3 if a version cannot be read.

Example:

	datamirror history 'prices/*.csv' --where code=7203 --where date=2026-05-27`
}

func (c *historyCommand) Run(e *environment) error {
	p, err := e.openPast()
	if err != nil {
		return err
	}
	defer p.Close()
	query, err := c.query(p)
	if err != nil {
		return err
	}
	var life archive.Life
	history := pastreport.History{Style: pastreport.Style{JSONL: c.Format == "jsonl", Zone: p.Config.Location()}}
	err = terminal.Page(e.stdout, func(w io.Writer, color bool) (err error) {
		history.Out, history.Color = w, color
		life, err = query.Follow(e.ctx, p.Repo, p.latest, history.Write)
		return err
	})
	if err != nil {
		return err
	}
	if len(life.Unrelated) > 0 {
		fmt.Fprintf(e.stderr, "note: passed over %s without those columns, such as %s\n", hint.Count(len(life.Unrelated), "table"), report.Escape(life.Unrelated[0]))
	}
	if history.Empty() {
		fmt.Fprintln(e.stderr, "no readable version has such a record; cells compare exactly, so 0042 is not 42")
	}
	problems := make([]error, len(life.Gaps))
	for i, gap := range life.Gaps {
		problems[i] = fmt.Errorf("skipped %s as of %s: %w", gap.Path, p.name(gap.Commit), gap.Err)
	}
	return needsLook(e.stderr, problems)
}

func (c *historyCommand) query(p *past) (query archive.Query, err error) {
	for _, text := range c.Where {
		column, value, found := strings.Cut(text, "=")
		if !found || column == "" {
			return query, hint.Usage(hint.With(fmt.Errorf("--where %q is not COL=VALUE", text), "write it like --where code=7203"))
		}
		query.Where = append(query.Where, records.Condition{Column: column, Value: value})
	}
	if query.Settings, err = c.over(p.Config.Tables.For); err != nil {
		return query, err
	}
	if query.Paths, err = p.paths(c.Paths...); err != nil {
		return query, err
	}
	return query, query.Paths.CheckKnown(p.Repo, p.latest)
}
