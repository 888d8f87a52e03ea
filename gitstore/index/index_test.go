package index

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/datamirror/datamirror/gitstore/gittest"
)

func TestGitsIndexSurvivesReadingAndWriting(t *testing.T) {
	for _, version := range []string{"2", "3", "4"} {
		dir := t.TempDir()
		gittest.Git(t, dir, "init", "-q")
		for _, name := range []string{"a", "ab", "abcdefghij", "売上.csv"} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(name), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		gittest.Git(t, dir, "add", ".")
		gittest.Git(t, dir, "update-index", "--assume-unchanged", "a")
		if version != "2" {
			gittest.Git(t, dir, "update-index", "--skip-worktree", "ab")
		}
		gittest.Git(t, dir, "-c", "index.skipHash=true", "update-index", "--index-version", version)
		path, want := filepath.Join(dir, ".git", "index"), gittest.Git(t, dir, "ls-files", "-sv", "--debug")
		data, _ := os.ReadFile(path)
		entries, err := Decode(data)
		if err == nil {
			err = os.WriteFile(path, Encode(entries, Tree{}), 0o666)
		}
		if got := gittest.Git(t, dir, "ls-files", "-sv", "--debug"); err != nil || got != want {
			t.Fatalf("version %s: %v\n%s\nwant\n%s", version, err, got, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	seed := Encode([]Entry{{Path: "a"}, {Path: "dir/b", extended: skipWorkTreeFlag}}, Tree{})
	f.Add(seed[:len(seed)-20])
	f.Fuzz(func(t *testing.T, body []byte) {
		entries, err := Decode(append(body, make([]byte, 20)...))
		if err != nil {
			return
		}
		if again, err := Decode(Encode(entries, Tree{})); err != nil || !slices.Equal(entries, again) {
			t.Fatalf("%v came back as %v: %v", entries, again, err)
		}
	})
}
