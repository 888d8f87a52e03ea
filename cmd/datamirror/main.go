// Command datamirror mirrors a data vendor's overwritten files into git, and
// shows which records changed. Each command has a file of its own: it parses,
// makes a call into the library, and prints.
//
// Results go to stdout and everything else to stderr. An error says what failed
// and, on a "hint:" line, what to do.
package main

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"

	_ "github.com/datamirror/datamirror/cmd/datamirror/collector"
	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/report"
)

// version is set by the release build.
var version string

const description = `Mirror a data vendor's overwritten files into git, and see which records changed.

Exit codes: 0 done; 1 failed, nothing committed; 2 wrong usage or config; 3 done in part, or something needs a look; 4 another run holds the lock; 5 diff --exit-code found differences.`

type commandLine struct {
	Config  string           `short:"c" placeholder:"FILE" env:"DATAMIRROR_CONFIG" help:"The config. The default is ./mirror.toml, else the one that the enclosing mirror was last synced with."`
	Version kong.VersionFlag `help:"Print the version."`

	Demo demoCommand `cmd:"" group:"Mirror" help:"Play the vendor's example on a local feed, with real syncs."`
	Init initCommand `cmd:"" group:"Mirror" help:"Check a remote, show its datasets, and write mirror.toml."`
	Sync syncCommand `cmd:"" group:"Mirror" help:"Fetch what changed and commit it."`

	Log     logCommand     `cmd:"" group:"Read" help:"List the syncs, with their files and line counts."`
	Diff    diffCommand    `cmd:"" group:"Read" help:"Show which records changed between two days, or two files."`
	History historyCommand `cmd:"" group:"Read" help:"Follow some records through every sync."`
	Show    showCommand    `cmd:"" group:"Read" help:"Write a file as it was at some moment."`
	Export  exportCommand  `cmd:"" group:"Read" help:"Copy the files of some moment into a folder."`
	Changes changesCommand `cmd:"" group:"Read" help:"Write each new sync's record changes for a database to load."`
	Rclone  rcloneCommand  `cmd:"" group:"Read" passthrough:"" help:"Run an everyday rclone command, also on the mirror's past."`

	Status     statusCommand     `cmd:"" group:"Operate" help:"Show how each dataset stands, without using the network."`
	Verify     verifyCommand     `cmd:"" group:"Operate" help:"Check the objects, the history, the work tree and the remote."`
	Purge      purgeCommand      `cmd:"" group:"Operate" help:"Erase withdrawn files from all of history."`
	Completion completionCommand `cmd:"" group:"Operate" help:"Print the script that completes commands in a shell."`

	GitDriver gitDriverCommand `cmd:"" hidden:"" passthrough:""`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	err := mirror.Explain(execute(ctx, args, stdout, stderr))
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = hint.With(errors.New("interrupted"), "%s", hint.Of(err))
	}
	if err != nil && !errors.Is(err, mirror.ErrNeedsLook) && !errors.Is(err, mirror.ErrDiffers) {
		report.Error(stderr, err.Error(), hint.Of(err))
	}
	return mirror.ExitCode(err)
}

func execute(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	var line commandLine
	parser, err := kong.New(&line, kong.Name("datamirror"), kong.Description(description), kong.Writers(stdout, stderr),
		kong.Vars{"version": "datamirror " + versionText()}, kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 100}))
	if err != nil || answerCompletion(parser) {
		return err
	}
	if len(args) == 0 {
		args = []string{"--help"}
	}
	parsed, err := parser.Parse(args)
	if err != nil {
		return hint.Usage(hint.With(err, "`datamirror --help` lists the commands, and `datamirror COMMAND --help` their flags"))
	}
	e, err := newEnvironment(ctx, line.Config, stdout, stderr)
	if err != nil {
		return err
	}
	return parsed.Run(e)
}

func versionText() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
