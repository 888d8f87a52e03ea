// Package gittest lets stock git judge a repository in tests.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Env cuts git off from the user's settings.
var Env = []string{
	"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_PAGER=cat",
	"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@localhost", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@localhost",
}

// Try runs git in dir and returns all that it printed.
func Try(dir string, args ...string) (string, error) {
	command := exec.Command("git", args...)
	command.Dir, command.Env = dir, append(os.Environ(), Env...)
	output, err := command.CombinedOutput()
	return string(output), err
}

// Git is Try for a command that must succeed. It trims the last line end.
func Git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	output, err := Try(dir, args...)
	if err != nil {
		t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, output)
	}
	return strings.TrimSuffix(output, "\n")
}

// Fsck fails the test unless a strict fsck is silent.
func Fsck(t testing.TB, dir string) {
	t.Helper()
	if output := Git(t, dir, "fsck", "--strict", "--no-dangling", "--no-progress"); output != "" {
		t.Fatalf("git fsck: %s", output)
	}
}

// Healthy is Fsck, and also wants a clean status.
func Healthy(t testing.TB, dir string) {
	t.Helper()
	Fsck(t, dir)
	if output := Git(t, dir, "--no-optional-locks", "status", "--porcelain"); output != "" {
		t.Fatalf("git status:\n%s", output)
	}
}

// Packs returns the repository's pack files.
func Packs(dir string) []string {
	packs, _ := filepath.Glob(filepath.Join(dir, ".git", "objects", "pack", "*.pack"))
	return packs
}

// IndexPacks has git index each pack anew, which rejects duplicates and bases outside the pack.
func IndexPacks(t testing.TB, dir string) {
	t.Helper()
	for _, pack := range Packs(dir) {
		Git(t, dir, "index-pack", "--strict", "--verify", pack)
	}
}

// Tree returns the blob id of each path in a revision.
func Tree(t testing.TB, dir, revision string) map[string]string {
	t.Helper()
	files := map[string]string{}
	for entry := range strings.SplitSeq(Git(t, dir, "ls-tree", "-r", "-z", revision), "\x00") {
		if details, path, found := strings.Cut(entry, "\t"); found {
			files[path] = strings.Fields(details)[2]
		}
	}
	return files
}
