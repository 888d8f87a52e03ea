//go:build linux

package main

import (
	"bytes"
	"compress/gzip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/datamirror/datamirror/mirror/feed"
)

// underMemoryCap runs the program with 400 MB for all its data.
func (s *site) underMemoryCap(exit int, cause string, args ...string) {
	s.T.Helper()
	command := s.command()
	command.Path, _ = exec.LookPath("sh")
	command.Args = append([]string{"sh", "-c", `ulimit -d 400000 && exec datamirror "$@"`, "sh"}, args...)
	command.Env = append(command.Env, "GOMAXPROCS=2")
	if output, err := command.CombinedOutput(); exitCode(err) != exit || !strings.Contains(string(output), cause) {
		s.T.Fatalf("%s: %v, want exit %d and %q in:\n%.2000s", args, err, exit, cause, output)
	}
}

func TestLimitsAreRefusedUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	s.Publish("d/a.csv", "id\n1\n")
	s.run("sync")

	s.Put("d/update_history/20260502.txt", strings.Repeat("x", 1<<20))
	s.underMemoryCap(0, "longer than the limit of 16 KiB", "sync")
	s.Put("d/update_history/20260503.txt", "")
	s.Must(os.Truncate(filepath.Join(s.Dir, "d/update_history/20260503.txt"), feed.MaxLogSize+1))
	s.underMemoryCap(0, "larger than the limit of 256 MiB", "sync")

	s.Put("cell.csv", "id,text\n1,\""+strings.Repeat("x", 40<<20)+"\"\n")
	s.underMemoryCap(3, "32 MiB", "diff", "--no-index", filepath.Join(s.Dir, "d/a.csv"), filepath.Join(s.Dir, "cell.csv"))

	// Gzip members can be joined, so a gigabyte is made from one small piece.
	var member bytes.Buffer
	packer := gzip.NewWriter(&member)
	_, _ = packer.Write(bytes.Repeat([]byte("1\n"), 4<<20))
	s.Must(packer.Close())
	s.Put("bomb.csv.gz", strings.Repeat(member.String(), 128))
	s.underMemoryCap(3, "unpack", "diff", "--no-index", filepath.Join(s.Dir, "d/a.csv"), filepath.Join(s.Dir, "bomb.csv.gz"))
}
