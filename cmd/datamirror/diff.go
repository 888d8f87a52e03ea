package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/archive"
	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/records"
	"github.com/datamirror/datamirror/mirror/report"
	"github.com/datamirror/datamirror/mirror/report/formats"
	"github.com/datamirror/datamirror/mirror/report/terminal"
)

type diffCommand struct {
	From  *string  `arg:"" optional:"" help:"A day, a time or a git revision."`
	To    *string  `arg:"" optional:"" help:"The same. The default is the newest sync."`
	Paths []string `arg:"" optional:"" name:"path" help:"Files, folders or globs, after --."`

	NoIndex  bool            `help:"Compare two files, OLD and NEW, with no config or mirror."`
	Format   *formats.Format `enum:"text,stat,jsonl,csv,xlsx,html" placeholder:"FORMAT" help:"One of ${enum}. The default is text, or what the extension of --output says."`
	Output   string          `short:"o" placeholder:"FILE" help:"Write to this file, whole or not at all."`
	ExitCode bool            `help:"Exit 5 if there are differences."`
	tableFlags
}

func (*diffCommand) Help() string {
	return `With no FROM, compares the newest sync with the sync before it. With FROM alone, compares it with the newest sync. A day means its last sync, or the last one before it. Exits 3 if a table cannot be read.

Examples:

	datamirror diff
	datamirror diff 2026-05-28 2026-05-29 -- 'prices/*.csv'
	datamirror diff 2026-05-01 --output may.html
	datamirror diff --no-index old.csv new.csv --key code,date`
}

func (c *diffCommand) Run(e *environment, line *kong.Context) error {
	if c.Output == "-" || c.Output == "/dev/stdout" {
		c.Output = ""
	}
	if c.format() == formats.XLSX && c.Output == "" && terminal.Is(e.stdout) {
		return hint.Usage(hint.With(errors.New("a workbook cannot be shown on a terminal"), "add --output changes.xlsx"))
	}
	if c.NoIndex {
		return c.compareFiles(e)
	}
	p, err := e.openPast()
	if err != nil {
		return err
	}
	defer p.Close()
	settings, err := c.over(p.Config.Tables.For)
	if err != nil {
		return err
	}
	comparison, err := c.comparison(p, line.Args)
	if err != nil {
		return err
	}
	pairs, err := comparison.Pairs()
	if err != nil {
		return err
	}
	options := formats.Options{Title: p.name(comparison.From) + " → " + p.name(comparison.To)}
	if c.format() == formats.HTML || c.format() == formats.XLSX {
		if options.Days, err = countDays(e, comparison, settings); err != nil {
			return err
		}
	}
	return c.write(e, pairs, settings, options)
}

func (c *diffCommand) format() formats.Format {
	if c.Format != nil {
		return *c.Format
	}
	named := formats.Format(strings.ToLower(strings.TrimPrefix(filepath.Ext(c.Output), ".")))
	if slices.Contains([]formats.Format{formats.JSONL, formats.CSV, formats.XLSX, formats.HTML}, named) {
		return named
	}
	return formats.Text
}

// arguments undoes the parser's assignment, which takes no notice of "--".
func (c *diffCommand) arguments() (args []string) {
	for _, given := range []*string{c.From, c.To} {
		if given != nil {
			args = append(args, *given)
		}
	}
	return append(args, c.Paths...)
}

// comparison reads the arguments. Without "--", paths begin at the first one that names no commit, as in git.
func (c *diffCommand) comparison(p *past, commandLine []string) (comparison archive.Comparison, err error) {
	args := c.arguments()
	whens, separator := min(len(args), 2), slices.Index(commandLine, "--")
	if separator >= 0 {
		if whens = max(len(args)-len(commandLine[separator+1:]), 0); whens > 2 {
			return comparison, hint.Usage(hint.With(fmt.Errorf("%q comes after FROM and TO", args[2]), "put paths after --"))
		}
	}
	var commits []*gitstore.Commit
	for _, when := range args[:whens] {
		commit, err := p.at(when)
		if errors.Is(err, gitstore.ErrNoRevision) && separator < 0 && p.knows(when) {
			break
		} else if err != nil {
			return comparison, err
		}
		commits = append(commits, commit)
	}
	comparison = archive.Comparison{Repo: p.Repo, To: p.latest.Commit}
	if comparison.Paths, err = p.paths(args[len(commits):]...); err != nil {
		return comparison, err
	}
	if len(commits) == 0 {
		before, err := archive.Newest(p.Repo, p.latest.Parent())
		comparison.From = before.Commit
		return comparison, err
	}
	if comparison.From = commits[0]; len(commits) == 2 {
		comparison.To = commits[1]
	}
	return comparison, nil
}

func (p *past) knows(argument string) bool {
	paths, err := p.paths(argument)
	return err == nil && paths.CheckKnown(p.Repo, p.latest) == nil
}

func countDays(e *environment, comparison archive.Comparison, settings records.SettingsFor) ([]report.DayCounts, error) {
	totals, err := comparison.Days(e.ctx, settings)
	days := make([]report.DayCounts, len(totals))
	for i, total := range totals {
		if days[i] = (report.DayCounts{Day: total.Day, Counts: total.Counts, Whole: total.Whole}); total.Unreadable > 0 && len(totals) > 1 {
			fmt.Fprintf(e.stderr, "note: the counts for %s leave out unreadable tables: %d\n", total.Day, total.Unreadable)
		}
	}
	return days, err
}

func (c *diffCommand) compareFiles(e *environment) error {
	args := c.arguments()
	if len(args) != 2 {
		return hint.Usage(hint.With(errors.New("--no-index takes two files"), "datamirror diff --no-index OLD NEW"))
	}
	for _, name := range args {
		info, err := os.Stat(name)
		if err == nil && info.IsDir() {
			err = fmt.Errorf("%s is a folder", name)
		}
		if err != nil {
			return hint.Usage(hint.With(err, "--no-index compares two files"))
		}
	}
	pair := records.Pair{Path: filepath.ToSlash(args[1]), Old: records.OpenFile(args[0]), New: records.OpenFile(args[1])}
	// The files are tables whatever their names, such as /dev/fd/63. A zip file's members go by theirs.
	settings, err := c.over(func(path string) records.Settings { return records.Settings{Table: path == pair.Path} })
	if err != nil {
		return err
	}
	return c.write(e, []records.Pair{pair}, settings, formats.Options{Title: args[0] + " → " + args[1]})
}

func (c *diffCommand) write(e *environment, pairs []records.Pair, settings records.SettingsFor, options formats.Options) error {
	var totals report.DiffTotals
	options.Format = c.format()
	render := func(w io.Writer, color bool) (err error) {
		options.Color = color
		totals, err = formats.WriteDiff(e.ctx, w, pairs, settings, options)
		return err
	}
	var err error
	if c.Output == "" {
		err = terminal.Page(e.stdout, render)
	} else {
		err = writeWhole(c.Output, func(w io.Writer) error { return render(w, false) })
	}
	if err == nil {
		err = needsLook(e.stderr, totals.Unreadable)
	}
	if err == nil && c.ExitCode && totals.Differs {
		return mirror.ErrDiffers
	}
	return err
}
