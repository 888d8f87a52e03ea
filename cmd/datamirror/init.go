package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/config"
	"github.com/datamirror/datamirror/mirror/feed"
	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/report"
	"github.com/datamirror/datamirror/remotes"
)

type initCommand struct {
	Remote  string   `arg:"" help:"An rclone remote such as vendor:bucket, a connection string, or a folder."`
	Dir     string   `arg:"" optional:"" default:"." help:"Where to write mirror.toml."`
	Include []string `placeholder:"PATTERN" sep:"none" help:"Mirror only what matches. May be repeated."`
}

func (*initCommand) Help() string {
	return `Example:

	datamirror init vendor:bucket prices-mirror --include 'prices/**'`
}

func (c *initCommand) Run(e *environment) error {
	dir, err := filepath.Abs(c.Dir)
	if err != nil {
		return err
	}
	cfg := config.Default(dir)
	if err := c.check(cfg); err != nil {
		return err
	}
	// A folder was typed relative to here, while the config's paths start at the config.
	if cfg.Remote, err = remotes.Absolute(c.Remote); err != nil {
		return err
	}
	source, err := e.connect(cfg, cfg.Remote)
	if err != nil {
		return err
	}
	defer source.Close()
	cfg.Include = c.Include
	if err := mirror.CheckApart(source, cfg); err != nil {
		return hint.With(err, "give init a folder outside the remote")
	}
	preview, err := mirror.PreviewRemote(e.ctx, source, feed.NewFilter(c.Include, nil))
	if err == nil {
		err = c.write(cfg, cfg.Remote != source.Traits().Name)
	}
	if err != nil {
		return err
	}
	c.show(e, source.Traits().Name, preview)
	return nil
}

func (c *initCommand) check(cfg *config.Config) error {
	if _, err := os.Lstat(cfg.Path); err == nil {
		return hint.Usage(hint.With(fmt.Errorf("%s exists already", cfg.Path), "edit it, or give init another folder"))
	}
	if m, err := mirror.Open(cfg); err == nil {
		m.Close()
	} else if !errors.Is(err, mirror.ErrNoMirror) {
		return hint.With(err, "give init another folder")
	}
	return hint.Usage(config.CheckPatterns("--include", c.Include...))
}

// write keeps the file to its owner if the remote has options, which may be credentials.
func (c *initCommand) write(cfg *config.Config, private bool) error {
	text, err := config.Template(cfg.Remote, c.Include)
	if err == nil {
		err = os.MkdirAll(cfg.Dir(), 0o777)
	}
	if err != nil {
		return err
	}
	if private {
		return os.WriteFile(cfg.Path, []byte(text), 0o600)
	}
	return os.WriteFile(cfg.Path, []byte(text), 0o666)
}

func (c *initCommand) show(e *environment, remote string, preview mirror.Preview) {
	if len(preview.Datasets) == 0 {
		fmt.Fprintf(e.stdout, "No folder of %s holds update_history or delete_history, so each sync will compare it by listing.\n", report.Escape(remote))
	} else {
		fmt.Fprintf(e.stdout, "Datasets in %s:\n", report.Escape(remote))
	}
	for _, name := range preview.Datasets {
		fmt.Fprintln(e.stdout, " ", report.Escape(feed.DisplayName(name)))
	}
	if preview.Partial {
		fmt.Fprintln(e.stdout, "There are more folders than init looks into; sync looks into all.")
	}
	path, next := filepath.Join(c.Dir, config.FileName), "datamirror sync"
	if path != config.FileName {
		next += " -c " + hint.ShellWord(path)
	}
	fmt.Fprintf(e.stdout, "Wrote %s. Next: %s\n", path, next)
}
