package mirror_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/gitstore/gittest"
	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/enginetest"
	"github.com/datamirror/datamirror/mirror/mirrortest"
)

func rows(name string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "%s,%d,%x\n", name, i, mirrortest.BlobID(fmt.Sprint(name, i)))
	}
	return text.String()
}

// A failure that lasts stands for a crash, too: nothing after it reaches the disk, not even the cleaning up.
func TestFailingEachFileOperation(t *testing.T) {
	for _, first := range []bool{true, false} {
		for _, lasting := range []bool{false, true} {
			t.Run(fmt.Sprintf("first=%t,lasting=%t", first, lasting), func(t *testing.T) { failEachOperation(t, first, lasting) })
		}
	}
}

func failEachOperation(t *testing.T, first, lasting bool) {
	s := enginetest.NewSite(t)
	s.Folder.Checksums = true
	s.Publish("d/a.csv", rows("a", 50))
	s.Publish("d/sub/b.csv", rows("b", 50))
	template, old := t.TempDir(), ""
	if !first {
		// Carrying a.csv leaves enough of the first pack dead for a compaction.
		s.Sync()
		s.NextDay()
		s.Publish("d/a.csv", rows("a", 51))
		s.Withdraw("d/sub/b.csv")
		s.Publish("d/new/c.csv", rows("c", 5))
		old = s.Git("rev-parse", "main")
		s.Must(os.CopyFS(template, os.DirFS(s.Config.Repository)))
	}
	stride := int64(1)
	if testing.Short() {
		stride = 7
	}
	defer func() { disk.Fault = nil }()
	for n := int64(1); ; n += stride {
		s.Must(os.RemoveAll(s.Config.Repository))
		s.Must(os.CopyFS(s.Config.Repository, os.DirFS(template)))
		var count atomic.Int64
		var compacted atomic.Bool
		disk.Fault = func(op, path string) error {
			compacted.Store(compacted.Load() || op == "remove" && strings.HasSuffix(path, ".pack"))
			if i := count.Add(1); i == n || lasting && i > n {
				return syscall.ENOSPC
			}
			return nil
		}
		result, err := s.Try(t.Context(), mirror.Options{})
		disk.Fault = nil
		checkAfterFault(s, n, old, result, err)
		if count.Load() < n {
			want(t, "a compaction", compacted.Load(), !first)
			t.Logf("%d operations", count.Load())
			return
		}
	}
}

func checkAfterFault(s *enginetest.Site, n int64, old string, result *mirror.Result, err error) {
	if _, statErr := os.Stat(s.Path(".git")); statErr == nil {
		tip, _ := gittest.Try(s.Config.Repository, "rev-parse", "-q", "--verify", "main")
		if tip != "" {
			gittest.Fsck(s.T, s.Config.Repository)
		}
		expected := old
		if result.Commit != nil {
			expected = *result.Commit
		}
		if strings.TrimSpace(tip) != expected || err != nil && result.Commit != nil {
			s.T.Fatalf("operation %d: main is %s, but the sync said %+v", n, tip, *result)
		}
	}
	if rescued := s.Converge().Rescued; len(rescued) > 0 {
		s.T.Fatalf("operation %d: our own files were taken for edits: %v", n, rescued)
	}
	if days := s.Git("rev-parse", "days/"+result.Day, "main"); days[:40] != days[41:] {
		s.T.Fatalf("operation %d: the day's ref is not main", n)
	}
}

func TestInterruptedSyncKeepsItsDownloads(t *testing.T) {
	for _, checksums := range []bool{true, false} {
		s := enginetest.NewSite(t)
		s.Folder.Checksums = checksums
		forFiles(0, 50, func(path string) { s.Publish(path, path) })
		s.Pass(1e9)
		ctx, interrupt := context.WithCancel(t.Context())
		opened := 0
		s.Folder.Before = func(kind, _ string) error {
			if kind == "open" {
				if opened++; opened == 40 {
					interrupt()
				}
			}
			return nil
		}
		result, err := s.Try(ctx, mirror.Options{})
		want(t, "exit", mirror.ExitCode(err), mirror.ExitFailed)
		want(t, "commit", result.Commit, nil)
		s.Converge()
		want(t, "downloads in all", opened, 51)
	}
}

func TestSyncsAtOnceTakeTurns(t *testing.T) {
	t.Parallel()
	s := enginetest.NewSite(t)
	for day := range 3 {
		forFiles(0, 20, func(path string) { s.Publish(path, fmt.Sprint(path, day)) })
		var syncs sync.WaitGroup
		for range 6 {
			syncs.Go(func() {
				result, err := s.Try(t.Context(), mirror.Options{})
				if exit := mirror.ExitCode(result.Outcome(err)); exit != mirror.ExitDone && exit != mirror.ExitLocked {
					t.Errorf("exit %d: %v %+v", exit, err, *result)
				}
			})
		}
		syncs.Wait()
		s.CheckMirror(s.Config.Repository)
		want(t, "commits", s.Git("rev-list", "--count", "main"), fmt.Sprint(day+1))
		s.NextDay()
	}
}

func TestGitWorksDuringASync(t *testing.T) {
	s := settledSite(t)
	for day, command := range [][]string{{"gc", "-q", "--prune=now"}, {"status"}, {"repack", "-adq"}, {"pack-refs", "--all"}} {
		s.NextDay()
		forFiles(0, 10, func(path string) { s.Publish(path, rows(path, 50+day)) })
		opened := 0
		s.Folder.Before = func(kind, _ string) (err error) {
			if opened++; opened == 9 {
				_, err = gittest.Try(s.Config.Repository, command...)
			}
			if err != nil {
				t.Errorf("git %s: %v", command, err)
			}
			return nil
		}
		s.Converge()
	}
}

func TestPruningJustBeforeTheCommitLosesNothing(t *testing.T) {
	s := enginetest.NewSite(t)
	s.Publish("d/a.csv", "1")
	s.Sync()
	s.Publish("d/a.csv", "2")
	pruned := false
	defer func() { disk.Fault = nil }()
	disk.Fault = func(op, path string) (err error) {
		if op == "link" && strings.HasSuffix(path, "main.lock") {
			_, err = gittest.Try(s.Config.Repository, "gc", "-q", "--prune=now")
			pruned = true
		}
		return err
	}
	s.Converge()
	want(t, "pruned", pruned, true)
}

func TestCommitMadeDuringASyncIsNotOverwritten(t *testing.T) {
	s := settledSite(t)
	s.Publish("d/a.csv", "new")
	s.Folder.Before = func(kind, path string) (err error) {
		if kind == "open" && path == "d/a.csv" {
			_, err = gittest.Try(s.Config.Repository, "commit", "--allow-empty", "-qm", "Mine")
		}
		return err
	}
	s.SyncWith(mirror.ExitFailed, mirror.Options{})
	s.Folder.Before = nil
	s.Converge()
	want(t, "their commit", s.Git("log", "-1", "--format=%s", "main~"), "Mine")
}

func TestOutageEndsTheRunEarly(t *testing.T) {
	s := settledSite(t)
	forFiles(0, 300, func(path string) { s.Publish(path, path) })
	requests := 0
	s.Folder.Before = func(_, path string) error {
		if strings.HasSuffix(path, ".csv") {
			requests++
			return mirror.ErrUnreachable
		}
		return nil
	}
	want(t, "pending", len(s.SyncInPart().Pending), 300)
	want(t, "fewer requests than files", requests < 300, true)
	s.Folder.Before = nil
	s.Converge()
}

func TestWorkTreeIsCheckedAfterAPowerCut(t *testing.T) {
	s := settledSite(t)
	s.Publish("d/a.csv", "lost in the cache")
	s.Publish("d/b.csv", "edited later")
	s.Sync()
	info, err := os.Stat(s.Path("d/a.csv"))
	s.Must(err)
	s.Must(os.Truncate(s.Path("d/a.csv"), 0))
	s.Must(os.Chtimes(s.Path("d/a.csv"), info.ModTime(), info.ModTime()))
	s.Write("d/b.csv", "mine")
	journal := read(s, s.Path(".git/DATAMIRROR_CHECKOUT"))
	s.Write(".git/DATAMIRROR_CHECKOUT", strings.Replace(journal, "done ", "done an-earlier-boot", 1))
	s.Sync()
	want(t, "status", s.Git("status", "--porcelain"), " M d/b.csv")
}
