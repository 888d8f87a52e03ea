package archive_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/archive"
	"github.com/datamirror/datamirror/mirror/enginetest"
	"github.com/datamirror/datamirror/mirror/feed"
	"github.com/datamirror/datamirror/mirror/hint"
)

func TestResolveIsRightWhateverTheDayRefsSay(t *testing.T) {
	s := enginetest.NewSite(t)
	start := s.Now
	var times []time.Time
	var commits []string
	for i := range 30 {
		s.Publish("d/a.csv", fmt.Sprintf("n\n%d\n", i))
		times, commits = append(times, s.Now), append(commits, *s.Sync().Commit)
		s.Pass([]time.Duration{5, 19, 48}[i%3] * time.Hour)
	}
	s.Git("commit", "--allow-empty", "-qm", "A person's commit")
	repo, err := gitstore.Open(s.Config.Repository)
	s.Must(err)
	defer repo.Close()

	check := func(when string, limit time.Time) {
		t.Helper()
		got, err := archive.Resolve(repo, when, s.Config.Location())
		if n, _ := slices.BinarySearchFunc(times, limit.Add(time.Nanosecond), time.Time.Compare); n == 0 {
			if !hint.IsUsage(err) || hint.Of(err) == "" {
				t.Fatalf("%s, before the first sync, gives %v", when, err)
			}
		} else if err != nil || got.ID.String() != commits[n-1] {
			t.Fatalf("%s gives %v, %v; want sync %d", when, got, err, n)
		}
	}
	for _, damage := range [][]string{
		{"status"},
		{"update-ref", "-d", "refs/days/2026-05-02"},
		{"update-ref", "refs/days/2026-05-04", commits[3]},
		{"update-ref", "refs/days/2026-05-05", commits[20]},
		{"pack-refs", "--all"},
	} {
		s.Git(damage...)
		for at := start.Add(-24 * time.Hour); at.Before(s.Now); at = at.Add(12 * time.Hour) {
			local := at.In(s.Config.Location())
			check(local.Format(time.DateOnly), time.Date(local.Year(), local.Month(), local.Day(), 23, 59, 59, 0, local.Location()))
			check(at.Format(time.RFC3339), at)
			check(at.Add(-time.Second).In(time.FixedZone("", 14*3600)).Format(time.RFC3339), at.Add(-time.Second))
		}
	}
}

func TestPaths(t *testing.T) {
	for _, c := range []struct {
		dir, argument, file string
		want                bool
	}{
		{"", "a", "a/b/c.csv", true},
		{"", "a/", "ab/c.csv", false},
		{"", "a/*.csv", "a/b/c.csv", false},
		{"", "**/c.csv", "a/b/c.csv", true},
		{"", "a/c[1].csv", "a/c[1].csv", true},
		{"a[1]", "*.csv", "a[1]/c.csv", true},
		{"a/b", "../c.csv", "a/c.csv", true},
		{"a", ".", "b/c.csv", false},
		{"a", "/", "b/c.csv", true},
		{"a", "/b", "b/c.csv", true},
	} {
		paths, err := archive.NewPaths(c.dir, c.argument)
		if err != nil || paths.Match(c.file) != c.want || c.want && !paths.Enter(feed.Parent(c.file)) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
