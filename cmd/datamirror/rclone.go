package main

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/datamirror/datamirror/remotes/commands"
)

type rcloneCommand struct {
	Args []string `arg:"" optional:"" predictor:"rclone" help:"An rclone command with its flags."`
}

func (*rcloneCommand) Help() string {
	return `Rclone's everyday commands. Flags, output and exit codes are rclone's own.
The remote :datamirror,repository=DIR,at=WHEN: is a mirror as of a day, a time or
a revision; with at=all it has a folder for each day.

Examples:

	datamirror rclone config
	datamirror rclone lsd vendor:
	datamirror rclone sync :datamirror,repository=data,at=2026-05-28:prices backtest
	datamirror rclone serve http :datamirror,repository=data,at=all:`
}

func (c *rcloneCommand) Run(e *environment) error {
	var defaults commands.Defaults
	cfg, err := e.loadConfig()
	if err == nil {
		defaults = commands.Defaults{RcloneConfig: cfg.RcloneConfig, Repository: cfg.Repository}
	} else if !e.canDoWithoutConfig(err) {
		return err
	}
	// Rclone does not watch our context, and stops its servers on a signal itself.
	signal.Reset(os.Interrupt, syscall.SIGTERM)
	if len(c.Args) == 0 {
		c.Args = []string{"--help"}
	}
	return commands.Run(c.Args, c.Help(), defaults)
}
