package main

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/archive"
	"github.com/datamirror/datamirror/mirror/config"
	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/monitor"
	"github.com/datamirror/datamirror/mirror/report"
	"github.com/datamirror/datamirror/mirror/report/runreport"
	"github.com/datamirror/datamirror/mirror/report/terminal"
	"github.com/datamirror/datamirror/remotes"
)

type syncCommand struct {
	Datasets     []string `arg:"" optional:"" name:"dataset" help:"Sync only these datasets."`
	Full         bool     `help:"Compare everything by listing, whatever the logs say."`
	DryRun       bool     `help:"Show what would be committed, and change nothing."`
	AllowDeletes bool     `help:"Remove the files whose removal is being held."`
	JSON         bool     `help:"Print the result as one JSON object, on failure too."`
	Quiet        bool     `short:"q" help:"Print only what needs a look."`
	From         string   `placeholder:"DIR" and:"import" help:"Import this archived snapshot of the remote instead."`
	AsOf         string   `placeholder:"TIME" and:"import" help:"When the snapshot was taken."`
}

func (*syncCommand) Help() string {
	return `Examples:

	datamirror sync
	datamirror sync prices --full --dry-run
	datamirror sync --from archive/2026-01-05 --as-of 2026-01-05T18:00`
}

func (c *syncCommand) Run(e *environment) error {
	cfg, err := e.loadConfig()
	var job monitor.Job
	if err == nil {
		job, err = c.job(e, cfg)
	}
	result := mirror.NewResult(e.now().Format(time.DateOnly))
	if err != nil {
		result.Error = new(err.Error())
	} else {
		result, err = job.Run(e.ctx)
	}
	if c.JSON {
		err = errors.Join(err, report.NewJSONEncoder(e.stdout).Encode(result))
	} else if err == nil && !c.Quiet {
		runreport.Summary(e.stdout, result)
	}
	runreport.Warnings(e.stderr, result, c.Quiet)
	return result.Outcome(err)
}

func (c *syncCommand) job(e *environment, cfg *config.Config) (job monitor.Job, err error) {
	job = monitor.Job{Config: cfg, HookOutput: e.stderr, Options: mirror.Options{
		Full: c.Full, DryRun: c.DryRun, AllowDeletes: c.AllowDeletes, Now: e.now, Driver: driverCommand(), Progress: &mirror.Progress{},
	}}
	for _, name := range c.Datasets {
		job.Datasets = append(job.Datasets, strings.TrimPrefix(path.Clean("/"+filepath.ToSlash(name)), "/"))
	}
	remote := cfg.Remote
	if c.From != "" {
		if job.Import, err = c.snapshot(cfg); err != nil {
			return job, err
		}
		if remote, err = filepath.Abs(c.From); err != nil {
			return job, err
		}
	}
	job.Connect = func(context.Context) (monitor.Source, error) { return e.connect(cfg, remote) }
	if !c.Quiet && terminal.Is(e.stderr) {
		job.Synced = runreport.ShowProgress(e.stderr, job.Progress)
	}
	return job, nil
}

func (c *syncCommand) snapshot(cfg *config.Config) (*mirror.Import, error) {
	asOf, ok := archive.ParseMoment(c.AsOf, cfg.Location())
	if !ok {
		return nil, hint.Usage(hint.With(fmt.Errorf("--as-of: %q is not a day or a time", c.AsOf), "write it like 2026-05-28 or 2026-05-28T09:00"))
	}
	name, err := remotes.Name(cfg.Remote, cfg.Dir())
	return &mirror.Import{AsOf: asOf.Time, Remote: name}, err
}
