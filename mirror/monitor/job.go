// Package monitor runs a sync as an unattended job, and tells how such jobs have
// gone. Run adds hooks, push, the run journal and metrics to the engine's sync;
// ReadStatus reads them back.
package monitor

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/config"
	"github.com/datamirror/datamirror/mirror/feed"
)

// Source is an open remote.
type Source interface {
	mirror.Source
	Close()
}

// Job is one run of `datamirror sync`.
type Job struct {
	Config *config.Config
	mirror.Options
	Connect func(context.Context) (Source, error)
	// Synced is called once the remote has been dealt with, before any hook prints. It may be nil.
	Synced func()
	// HookOutput receives what hooks print.
	HookOutput io.Writer
}

// Run makes the sync and all that follows it. There is a result even with an error, which means that nothing was committed.
func (j Job) Run(ctx context.Context) (*mirror.Result, error) {
	started, stopwatch := j.Now(), time.Now()
	result := mirror.NewResult(started.In(j.Config.Location()).Format(time.DateOnly))
	result.DryRun = j.DryRun
	m, err := j.sync(ctx, result)
	if j.Synced != nil {
		j.Synced()
	}
	if m != nil {
		defer m.Close()
	}
	if err = mirror.Explain(err); err != nil {
		result.Error = new(err.Error())
	}
	if j.DryRun || errors.Is(err, gitstore.ErrLocked) {
		return result, err
	}
	// What earlier runs still owe is paid even if this one could not reach the remote.
	if m != nil && ctx.Err() == nil {
		result.Note("on_change hook", j.announceCommits(ctx, m.Repo))
		result.Note("push", Push(ctx, m.Repo, j.Config))
	}
	j.record(m, result, func() Run { return newRun(started, time.Since(stopwatch), result, err) })
	if exit := mirror.ExitCode(result.Outcome(err)); exit == mirror.ExitFailed || exit == mirror.ExitNeedsLook {
		result.Note("on_failure hook", j.announceFailure(context.WithoutCancel(ctx), result, exit))
	}
	return result, err
}

// sync returns the mirror, still locked, if it got so far.
func (j Job) sync(ctx context.Context, result *mirror.Result) (m *mirror.Mirror, err error) {
	m, err = mirror.Open(j.Config)
	if err != nil && !errors.Is(err, mirror.ErrNoMirror) {
		return nil, err
	}
	if m != nil {
		if err := j.lock(m); err != nil {
			return nil, err
		}
	}
	if j.Sign, err = mirror.LoadSigner(j.Config.Commit.SigningKey); err != nil {
		return m, err
	}
	source, err := j.Connect(ctx)
	if err != nil {
		return m, err
	}
	defer source.Close()
	if err := mirror.CheckApart(source, j.Config); err != nil {
		return m, err
	}
	if m == nil {
		if err := mirror.CheckRemote(ctx, source, feed.NewFilter(j.Config.Include, j.Config.Exclude)); err != nil {
			return nil, err
		}
		cfg := *j.Config
		if j.DryRun {
			if cfg.Repository, err = os.MkdirTemp("", "datamirror-"); err != nil {
				return nil, err
			}
			defer os.RemoveAll(cfg.Repository)
		}
		if m, err = mirror.Create(&cfg); err != nil {
			return nil, err
		}
		if err := j.lock(m); err != nil {
			return nil, err
		}
	}
	if !j.DryRun {
		if err := j.startAnnouncing(m.Repo); err != nil {
			return m, err
		}
	}
	return m, m.Sync(ctx, source, j.Options, result)
}

// lock closes the mirror if it fails. A dry run writes nothing, so it needs no lock.
func (j Job) lock(m *mirror.Mirror) (err error) {
	if j.DryRun {
		return nil
	}
	if err = m.Lock(); err != nil {
		m.Close()
	}
	return err
}

func (j Job) record(m *mirror.Mirror, result *mirror.Result, run func() Run) {
	status := &Status{}
	if m != nil && j.Config.Metrics.Textfile != "" {
		var err error
		if status, err = ReadStatus(m.Repo, j.Config, j.Now()); err != nil {
			result.Note("metrics", err)
			status = &Status{}
		}
	}
	if j.Config.Metrics.Textfile != "" {
		result.Note("metrics", writeMetrics(j.Config, status, run()))
	}
	if m != nil {
		result.Note("run journal", appendRun(m.Repo, run()))
	}
}
