package main

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/datamirror/datamirror/gitstore/gittest"
	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/mirrortest"
)

// The test binary is also the program: testscript puts it on PATH as "datamirror".
func TestMain(m *testing.M) {
	testscript.Main(isolated{m}, map[string]func(){"datamirror": func() {
		mirror.FirstRetryPause = time.Millisecond
		main()
	}})
}

type isolated struct{ *testing.M }

func (m isolated) Run() int {
	defer mirrortest.Isolate()()
	return m.M.Run()
}

// TestScripts runs testdata/*.txtar. Beside testscript's own commands they have:
//
//	exits CODE ARGS...   run datamirror, and expect that exit code
//	at TIME              set the clock, and give that time to the files in vendor/ written since the last "at"
//	put FILE LINE...     write a file, a line for each argument
//	append FILE LINE...  add lines to a file, which may be new
//	healthy DIR          git fsck is silent and git status is clean
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(append(env.Vars, gittest.Env...), "HOME="+env.WorkDir, "TZ=UTC", "AWS_EC2_METADATA_DISABLED=true",
				"RCLONE_CONFIG="+filepath.Join(env.WorkDir, "rclone.conf"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "at": setClock, "put": writeLines(os.O_TRUNC), "append": writeLines(os.O_APPEND), "healthy": healthy,
		},
	})
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	if got := exitCode(ts.Exec("datamirror", args[1:]...)); strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit %d, want %s", got, args[0])
	}
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	} else if err != nil {
		return -1
	}
	return 0
}

func setClock(ts *testscript.TestScript, _ bool, args []string) {
	now, err := time.Parse(time.RFC3339, args[0])
	ts.Check(err)
	ts.Setenv("DATAMIRROR_NOW", args[0])
	ts.Check(filepath.Walk(ts.MkAbs("vendor"), func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() && time.Since(info.ModTime()).Abs() < time.Hour {
			return os.Chtimes(path, now, now)
		}
		return nil
	}))
}

func writeLines(flag int) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, _ bool, args []string) {
		path := ts.MkAbs(args[0])
		ts.Check(os.MkdirAll(filepath.Dir(path), 0o777))
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flag, 0o666)
		ts.Check(err)
		_, err = file.WriteString(strings.Join(args[1:], "\n") + "\n")
		ts.Check(errors.Join(err, file.Close()))
	}
}

func healthy(ts *testscript.TestScript, _ bool, args []string) {
	for _, check := range [][]string{{"fsck", "--strict", "--no-dangling", "--no-progress"}, {"status", "--porcelain"}} {
		if output, err := gittest.Try(ts.MkAbs(args[0]), check...); err != nil || output != "" {
			ts.Fatalf("git %s: %v\n%s", check[0], err, output)
		}
	}
}
