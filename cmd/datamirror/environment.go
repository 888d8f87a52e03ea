package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/config"
	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/remotes"
)

// environment is what every command is run with.
type environment struct {
	ctx            context.Context
	stdout, stderr io.Writer
	now            func() time.Time
	// configFlag is --config or DATAMIRROR_CONFIG.
	configFlag string
}

func newEnvironment(ctx context.Context, configFlag string, stdout, stderr io.Writer) (*environment, error) {
	e := &environment{ctx, stdout, stderr, time.Now, configFlag}
	if text := os.Getenv("DATAMIRROR_NOW"); text != "" {
		fixed, err := time.Parse(time.RFC3339, text)
		if err != nil {
			return nil, hint.Usage(hint.With(fmt.Errorf("DATAMIRROR_NOW: %q is not a time", text), "write it like 2026-05-28T09:00:00+09:00"))
		}
		e.now = func() time.Time { return fixed }
	}
	return e, nil
}

// configIsGiven reports whether a config was named, or lies in the current folder.
func (e *environment) configIsGiven() bool {
	_, err := os.Stat(config.FileName)
	return e.configFlag != "" || err == nil
}

// loadConfig finds the config for a command that cannot do without one.
func (e *environment) loadConfig() (*config.Config, error) {
	if e.configIsGiven() {
		return config.Load(cmp.Or(e.configFlag, config.FileName))
	}
	repo, saved, err := enclosingMirror()
	if err != nil {
		return config.Load(config.FileName)
	}
	defer repo.Close()
	cfg, err := config.Load(cmp.Or(saved.ConfigPath, config.FileName))
	if err == nil && !sameFolder(cfg.Repository, repo.WorkDir) {
		// A copy of a mirror remembers the original's config, and must not act on the original.
		err = fmt.Errorf("%s, which this mirror was last synced with, now names another repository: %s", cfg.Path, cfg.Repository)
		return nil, hint.Usage(hint.With(err, "name this mirror's config with --config"))
	}
	return cfg, err
}

// canDoWithoutConfig reports whether loadConfig failed only because this user has no config to read.
func (e *environment) canDoWithoutConfig(err error) bool {
	return e.configFlag == "" && (!e.configIsGiven() || errors.Is(err, fs.ErrPermission))
}

func sameFolder(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

func enclosingMirror() (*gitstore.Repo, config.Saved, error) {
	repo, err := gitstore.Discover(".")
	if err != nil {
		return nil, config.Saved{}, err
	}
	saved, err := config.LoadSaved(repo.GitDir)
	if err != nil {
		repo.Close()
	}
	return repo, saved, err
}

// openForReading finds the mirror for a command that only reads it. Inside a
// mirror that needs no config: then the result has only the saved settings, and its Remote is empty.
func (e *environment) openForReading() (*mirror.Mirror, error) {
	cfg, err := e.loadConfig()
	if err == nil {
		return mirror.Open(cfg)
	}
	if !e.canDoWithoutConfig(err) {
		return nil, err
	}
	repo, saved, openErr := enclosingMirror()
	if errors.Is(openErr, gitstore.ErrNoRepository) {
		return nil, hint.With(err, "run this inside a mirror or beside its mirror.toml, or name the config with --config")
	} else if openErr != nil {
		return nil, openErr
	}
	cfg = config.Default(cmp.Or(repo.WorkDir, repo.GitDir))
	cfg.Repository, cfg.Reading = cfg.Dir(), saved.Reading
	return &mirror.Mirror{Repo: repo, Config: cfg}, nil
}

// connect opens a remote, or a folder, with the config's connection settings.
func (e *environment) connect(cfg *config.Config, remote string) (*remotes.Remote, error) {
	return remotes.Open(e.ctx, remotes.Settings{
		Remote: remote, Dir: cfg.Dir(), RcloneConfig: cfg.RcloneConfig, Bwlimit: cfg.Bwlimit,
		Transfers: cfg.Transfers, Timeout: time.Duration(cfg.Timeout), Notices: e.stderr,
	})
}
