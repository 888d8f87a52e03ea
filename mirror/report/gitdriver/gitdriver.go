// Package gitdriver is the program that git starts, once a file, in a mirror
// that package gitsetup has configured.
package gitdriver

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/datamirror/datamirror/mirror/config"
	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/records"
	"github.com/datamirror/datamirror/mirror/report"
	"github.com/datamirror/datamirror/mirror/report/terminal"
)

// Run takes "diff" followed by git's arguments to an external diff, or
// "textconv", an encoding and a file. Git dies if its driver fails, so content
// that cannot be read is explained on stdout and is no error.
func Run(args []string, stdout, stderr io.Writer) error {
	signal.Ignore(syscall.SIGPIPE)
	out := bufio.NewWriter(stdout)
	var err error
	switch {
	case len(args) == 3 && args[0] == "textconv":
		err = textconv(out, args[1], args[2])
	case len(args) == 2 && args[0] == "diff":
		_, err = fmt.Fprintf(out, "%s: unmerged\n", report.Escape(args[1]))
	case len(args) >= 8 && args[0] == "diff":
		err = diff(out, stderr, parseChange(args[1:]), wantsColor(stdout))
	default:
		return hint.Usage(hint.With(errors.New("this is the diff driver that git starts in a mirror"),
			"run `git diff` in a mirror, or `datamirror diff --no-index OLD NEW` for any two files"))
	}
	if err = errors.Join(err, out.Flush()); errors.Is(err, syscall.EPIPE) && os.Getenv("GIT_DIFF_PATH_COUNTER") != "" {
		return passOnBrokenPipe()
	}
	return err
}

// passOnBrokenPipe ends git as if it had written to the pipe itself, when `head` or the pager has quit.
// Were the driver to fail, git would print "external diff died"; were it to succeed, git would go on to every other file.
func passOnBrokenPipe() error {
	git, err := os.FindProcess(os.Getppid())
	if err != nil {
		return err
	}
	return git.Signal(syscall.SIGPIPE)
}

func textconv(out io.Writer, encoding, file string) error {
	err := records.WriteText(out, records.OpenFile(file), encoding)
	if unreadable, ok := errors.AsType[*records.UnreadableError](err); ok {
		_, err = fmt.Fprintln(out, report.Escape(unreadable.Err.Error()))
	}
	return err
}

// change is what git says about one file.
type change struct {
	oldPath, path    string
	oldFile, newFile string
}

// parseChange reads path, then file, id and mode for each side, then the new path of a rename.
func parseChange(args []string) change {
	c := change{args[0], args[0], args[1], args[4]}
	if len(args) > 7 {
		c.path = args[7]
	}
	return c
}

func opener(file string) records.Opener {
	if file == "/dev/null" {
		return nil
	}
	return records.OpenFile(file)
}

func diff(out, stderr io.Writer, c change, color bool) error {
	saved, err := config.LoadSaved(gitDir())
	if err != nil {
		report.Error(stderr, err.Error(), hint.Of(err))
		fmt.Fprintln(out, report.Escape(c.path))
		return lineDiff(out, stderr, c, color)
	}
	if c.oldPath != c.path {
		fmt.Fprintf(out, "%s: renamed from %s\n", report.Escape(c.path), report.Escape(c.oldPath))
	}
	pair := records.Pair{Path: c.path, Old: opener(c.oldFile), New: opener(c.newFile)}
	return records.Walk(context.Background(), []records.Pair{pair}, saved.Tables.For, func(d *records.Diff) error {
		if err := report.WriteFileDiff(out, d, color); err != nil || d.Unreadable == nil || d.Path != c.path {
			return err
		}
		return lineDiff(out, stderr, c, color)
	})
}

// lineDiff shows git's own hunks, without its header, which would name temporary files.
func lineDiff(out, stderr io.Writer, c change, color bool) error {
	git := exec.Command("git", "--no-pager", "diff", "--no-index", "--no-ext-diff", "--no-textconv", "--no-color", "--", c.oldFile, c.newFile)
	git.Stderr = stderr
	patch, err := git.StdoutPipe()
	if err == nil {
		err = git.Start()
	}
	if err != nil {
		return fmt.Errorf("line diff: %w", err)
	}
	err = report.WriteHunks(out, patch, color)
	_ = patch.Close()
	_ = git.Wait() // it exits with 1 when the files differ, and has told stderr of anything worse
	return err
}

// wantsColor follows git, which pipes the driver's output to its pager.
func wantsColor(stdout io.Writer) bool {
	return terminal.Color(stdout) || os.Getenv("GIT_PAGER_IN_USE") == "true" && terminal.ColorAllowed()
}
