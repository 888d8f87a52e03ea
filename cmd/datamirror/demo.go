package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/alecthomas/kong"

	"github.com/datamirror/datamirror/mirror/config"
	"github.com/datamirror/datamirror/mirror/demo"
	"github.com/datamirror/datamirror/mirror/hint"
)

type demoCommand struct {
	Dir string `arg:"" optional:"" help:"A new or empty folder. The default is datamirror-demo."`
}

func (*demoCommand) Help() string {
	return `Example:

	datamirror demo`
}

func (c *demoCommand) Run(e *environment) error {
	dir, err := c.folder()
	if err != nil {
		return err
	}
	play := *e
	play.configFlag = filepath.Join(dir, config.FileName)
	if err := os.WriteFile(play.configFlag, []byte(demo.Config), 0o666); err != nil {
		return err
	}
	for _, step := range demo.Steps() {
		fmt.Fprintf(e.stdout, "== %s: %s\n", step.At.Format("2 Jan 15:04"), step.Story)
		err := step.Publish(dir)
		if play.now = func() time.Time { return step.At.Add(30 * time.Minute) }; err == nil && !step.Unseen {
			err = new(syncCommand).Run(&play)
		}
		if err != nil {
			return err
		}
		fmt.Fprintln(e.stdout)
	}
	fmt.Fprintln(e.stdout, "== datamirror diff 2026-05-28 2026-05-29")
	if err := showDiff(play, "2026-05-28", "2026-05-29"); err != nil {
		return err
	}
	fmt.Fprintf(e.stdout, `
The mirror is a plain git repository. Try next:
  cd %s
  git log --stat
  git diff days/2026-05-28 days/2026-05-29
  git show days/2026-05-29:%s
and, once datamirror is on your PATH:
  datamirror log
  datamirror history sample_data --where market=札幌 --where date=2026-05-27
`, hint.ShellWord(filepath.Join(dir, "data")), demo.File(4))
	return nil
}

// showDiff hides the terminal from diff, since a pager would take the story off the screen.
func showDiff(e environment, from, to string) error {
	e.stdout = struct{ io.Writer }{e.stdout}
	return (&diffCommand{From: &from, To: &to}).Run(&e, new(kong.Context))
}

// folder never reuses one, since it may hold the user's experiments.
func (c *demoCommand) folder() (string, error) {
	occupied := func(dir string) bool { entries, _ := os.ReadDir(dir); return len(entries) > 0 }
	dir := c.Dir
	if dir == "" {
		dir = "datamirror-demo"
		for n := 2; occupied(dir); n++ {
			dir = fmt.Sprintf("datamirror-demo-%d", n)
		}
	} else if occupied(dir) {
		return "", hint.Usage(hint.With(fmt.Errorf("%s is not empty", dir), "name a new folder"))
	}
	return dir, os.MkdirAll(dir, 0o777)
}
