package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/datamirror/datamirror/mirror/mirrortest"
)

// site is a customer: a folder with a mirror.toml, in which the real program runs at the vendor's time.
type site struct {
	*mirrortest.Vendor
	dir, repository string
}

// newSite mirrors a new local vendor. settings are added to the config.
func newSite(t *testing.T, settings string) *site {
	s := &site{Vendor: mirrortest.NewVendor(t), dir: t.TempDir()}
	s.repository = filepath.Join(s.dir, "data")
	s.configure(s.Dir, settings)
	return s
}

func (s *site) configure(remote, settings string) {
	if err := os.WriteFile(filepath.Join(s.dir, "mirror.toml"), fmt.Appendf(nil, "remote = %q\ntimezone = \"UTC\"\n%s\n", remote, settings), 0o600); err != nil {
		s.T.Fatal(err)
	}
}

func (s *site) command(args ...string) *exec.Cmd {
	command := exec.Command("datamirror", args...)
	command.Dir, command.Env = s.dir, append(os.Environ(), "DATAMIRROR_NOW="+s.Now.Format(time.RFC3339))
	return command
}

// exits runs the program and fails the test unless it ends with the given code.
func (s *site) exits(want int, args ...string) (stdout, stderr string) {
	s.T.Helper()
	var out, errOut strings.Builder
	command := s.command(args...)
	command.Stdout, command.Stderr = &out, &errOut
	if got := exitCode(command.Run()); got != want {
		s.T.Fatalf("datamirror %s: exit %d, want %d\n%s%s", strings.Join(args, " "), got, want, out.String(), errOut.String())
	}
	return out.String(), errOut.String()
}

// run returns the output of a command that must succeed.
func (s *site) run(args ...string) string {
	s.T.Helper()
	stdout, _ := s.exits(0, args...)
	return stdout
}

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readText(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
