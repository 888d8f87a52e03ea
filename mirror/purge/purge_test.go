package purge_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/gitstore/gittest"
	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/enginetest"
	"github.com/datamirror/datamirror/mirror/mirrortest"
	"github.com/datamirror/datamirror/mirror/purge"
	"github.com/datamirror/datamirror/mirror/verify"
)

const secretPath = "ds/secret.csv"

type site struct {
	*enginetest.Site
	// secrets are the blobs that must go, and trees what each day must hold afterwards.
	secrets []string
	trees   map[string]map[string]string
}

func table(name string, rows int) string {
	var text strings.Builder
	for row := range rows {
		fmt.Fprintf(&text, "%s,%d,%d\n", name, row, row*row)
	}
	return text.String()
}

// newSite has a withdrawn file among enough others for trees to be stored as deltas.
func newSite(t *testing.T, days int) *site {
	s := &site{Site: enginetest.NewSite(t), trees: map[string]map[string]string{}}
	for i := range 40 {
		s.Publish(fmt.Sprintf("ds/file%02d.csv", i), table(fmt.Sprint(i), 3))
	}
	for day := range days {
		s.Publish("ds/file00.csv", table("open", 200+day))
		if day == days-1 {
			s.Withdraw(secretPath)
		} else if day > 0 {
			content := table("secret", 200+day)
			s.Publish(secretPath, content)
			s.secrets = append(s.secrets, mirrortest.BlobID(content))
		}
		s.Sync()
		tree := gittest.Tree(t, s.Config.Repository, "main")
		delete(tree, secretPath)
		s.trees[s.Now.Format(time.DateOnly)] = tree
		s.NextDay()
	}
	return s
}

func (s *site) now() time.Time { return s.Now }

func (s *site) purge() error {
	m, err := mirror.Open(s.Config)
	if err != nil {
		return err
	}
	defer m.Close()
	if err := m.Lock(); err != nil {
		return err
	}
	plan, err := purge.NewPlan(s.T.Context(), m, purge.Request{Withdrawn: true, Connect: s.Connect, Now: s.now})
	if err != nil {
		return err
	}
	outcome, err := plan.Apply(s.T.Context())
	return errors.Join(err, outcome.Left)
}

func (s *site) verify(anchor string) []verify.Finding {
	m, err := mirror.Open(s.Config)
	s.Must(err)
	defer m.Close()
	report, err := verify.Run(s.T.Context(), m, verify.Options{Anchor: anchor, Connect: s.Connect, Now: s.now})
	s.Must(err)
	return report.Findings
}

func (s *site) holdsSecret() bool {
	stored := s.Git("cat-file", "--batch-all-objects", "--batch-check")
	for _, id := range s.secrets {
		if strings.Contains(stored, id) {
			return true
		}
	}
	return false
}

func (s *site) wantPurged(anchor string) {
	s.T.Helper()
	if s.holdsSecret() {
		s.T.Fatal("the file is still stored")
	}
	if output := s.Git("fsck", "--strict", "--no-progress"); output != "" {
		s.T.Fatalf("git fsck: %s", output)
	}
	if findings := s.verify(anchor); len(findings) > 0 {
		s.T.Fatalf("verify: %+v", findings)
	}
}

func TestLongHistoryKeepsEveryOtherFile(t *testing.T) {
	for before, days := range map[string]int{"status": 55, "gc --aggressive --quiet": 8, "-c repack.useDeltaBaseOffset=false repack -adfq": 8} {
		t.Run(before, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, days)
			s.Git(strings.Fields(before)...)
			first, anchor := s.Git("rev-parse", "days/2026-05-01"), s.Git("rev-parse", "main")
			s.Must(s.purge())
			s.wantPurged(anchor)
			gittest.IndexPacks(t, s.Config.Repository)
			for day, want := range s.trees {
				if got := gittest.Tree(t, s.Config.Repository, "days/"+day); !maps.Equal(got, want) {
					t.Fatalf("%s holds %v, want %v", day, got, want)
				}
			}
			if s.Git("rev-parse", "days/2026-05-01") != first {
				t.Error("a commit from before the file got a new id")
			}
			s.Publish("ds/file00.csv", table("open", 300))
			s.Converge()
		})
	}
}

func TestEveryFailedFileOperationLeavesOldOrNewHistory(t *testing.T) {
	s := newSite(t, 3)
	s.Git("pack-refs", "--all")
	s.Git("commit", "--quiet", "--allow-empty", "--message", "mine")
	original, anchor := s.Config.Repository, s.Git("rev-parse", "main")
	defer func() { disk.Fault = nil }()
	// A failure that lasts is a crash: nothing is cleaned up either.
	for _, lasting := range []bool{false, true} {
		for n, reached := int64(1), true; reached; n++ {
			s.Config.Repository = filepath.Join(t.TempDir(), "data")
			s.Must(os.CopyFS(s.Config.Repository, os.DirFS(original)))
			var operations atomic.Int64
			disk.Fault = func(string, string) error {
				if count := operations.Add(1); count == n || lasting && count > n {
					return errors.New("injected")
				}
				return nil
			}
			err := s.purge()
			disk.Fault, reached = nil, operations.Load() >= n
			if err != nil {
				s.recover(anchor, fmt.Sprintf("operation %d, lasting %t: %v", n, lasting, err), n%2 == 0)
			}
			s.wantPurged(anchor)
		}
	}
}

func (s *site) recover(anchor, cause string, syncFirst bool) {
	s.T.Helper()
	gittest.Fsck(s.T, s.Config.Repository)
	rewritten := s.Git("rev-parse", "main") != anchor
	if syncFirst {
		result, err := s.Try(s.T.Context(), mirror.Options{})
		if s.Must(err); rewritten && len(result.Problems) == 0 && s.holdsSecret() {
			s.T.Fatalf("%s: the next sync says nothing", cause)
		}
	}
	if err := s.purge(); err != nil {
		s.T.Fatalf("%s: the next purge: %v", cause, err)
	}
}
