package mirror_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/enginetest"
)

var (
	full         = mirror.Options{Full: true}
	allowDeletes = mirror.Options{AllowDeletes: true}
)

func forFiles(from, to int, do func(path string)) {
	for i := from; i < to; i++ {
		do(fmt.Sprintf("d/%02d.csv", i))
	}
}

func TestMassVanishingIsHeldUntilAllowed(t *testing.T) {
	s := settledSite(t)
	forFiles(0, 18, func(path string) { s.Publish(path, path) })
	s.Settle()
	forFiles(0, 11, s.Remove)
	want(t, "held", len(s.SyncWith(mirror.ExitNeedsLook, full).Pending), 11)
	// Even when fewer are left than would have been held.
	s.Put("d/00.csv", "back")
	want(t, "held", len(s.SyncInPart().Pending), 10)
	s.LoseCache()
	want(t, "held without a cache", len(s.SyncInPart().Pending), 10)
	want(t, "deleted", s.SyncWith(mirror.ExitDone, allowDeletes).Deleted, 10)
	s.Converge()
}

func TestHalfMayVanishAndAllMayBeWithdrawn(t *testing.T) {
	s := settledSite(t)
	forFiles(0, 22, func(path string) { s.Publish(path, path) })
	s.Settle()
	forFiles(0, 12, s.Remove)
	want(t, "vanished", s.SyncWith(mirror.ExitDone, full).Deleted, 12)
	forFiles(12, 22, s.Withdraw)
	s.Withdraw("d/a.csv")
	s.Withdraw("d/b.csv")
	want(t, "withdrawn", s.Converge().Deleted, 12)
}

func TestEmptyRemoteRemovesNothing(t *testing.T) {
	s := settledSite(t)
	s.Remove("d")
	result := s.SyncInPart()
	s.WantLeftovers(result.Pending, "d/a.csv held", "d/b.csv held")
	want(t, "commit", result.Commit, nil)
	s.SyncInPart()
	s.SyncWith(mirror.ExitDone, allowDeletes)
	s.Converge()
}

func TestMissingRootFails(t *testing.T) {
	s := settledSite(t)
	s.Remove("")
	want(t, "commit", s.SyncWith(mirror.ExitFailed, allowDeletes).Commit, nil)
}

func moveRemote(s *enginetest.Site) {
	s.Must(os.Rename(s.Dir, s.Dir+"-moved"))
	s.Dir += "-moved"
	s.Folder.Dir = s.Dir
}

func TestAnotherRemoteHoldsRemovals(t *testing.T) {
	s := settledSite(t)
	moveRemote(s)
	s.Remove("d/b.csv")
	s.Put("d/a.csv", "id\n3\n")
	result := s.SyncInPart()
	s.WantLeftovers(result.Pending, "d/b.csv held")
	want(t, "changed", result.Changed, 1)
	s.SyncInPart()
	s.SyncWith(mirror.ExitDone, allowDeletes)
	s.Converge()
}

func TestAnotherRemoteHoldsRemovalsOfDatasetsSyncedLater(t *testing.T) {
	s := settledSite(t)
	s.Publish("e/a.csv", "1")
	s.Publish("e/b.csv", "2")
	s.Settle()
	moveRemote(s)
	s.Remove("e/b.csv")
	s.Publish("d/a.csv", "3")
	s.SyncWith(mirror.ExitDone, mirror.Options{Datasets: []string{"d"}})
	s.WantLeftovers(s.SyncInPart().Pending, "e/b.csv held")
}

func TestDeniedFolderStopsNothingElseAndLosesNothing(t *testing.T) {
	s := settledSite(t)
	s.Publish("d/sub/c.csv", "3")
	s.Settle()
	s.Put("d/sub/c.csv", "4")
	s.Put("d/a.csv", "5")
	failRequests(s, "list d/sub", mirror.ErrDenied)
	result := s.SyncWith(mirror.ExitNeedsLook, full)
	s.WantLeftovers(result.Pending, "d/sub/ denied")
	want(t, "counts", result.Counts.String(), "0 added, 1 changed, 0 deleted")
	s.Folder.Before = nil
	s.Converge()
}

func TestFiltersSelectAndDeselect(t *testing.T) {
	s := settledSite(t)
	s.Publish("e/x.csv", "x")
	s.Put("notes.txt", "n")
	s.Sync()
	s.Config.Include, s.Config.Exclude = []string{"d/*.csv"}, []string{"**/b.csv"}
	want(t, "deleted", s.Sync().Deleted, 3)
	wantText(t, s.Git("log", "-1"), "d/b.csv: +0 -2 lines, deselected")
	want(t, "files", s.Git("ls-files"), "d/a.csv\nd/update_history/20260501.txt")
	s.Config.Include, s.Config.Exclude = nil, nil
	want(t, "unannounced", len(s.Converge().Unannounced), 0)
}

func TestCredentialsThatReachOnlyAPrefix(t *testing.T) {
	for _, include := range []string{"d/**", "d", "d/sub/*.csv", "d/sub/a.csv"} {
		t.Run(include, func(t *testing.T) {
			s := enginetest.NewSite(t)
			s.Config.Include = []string{include}
			s.Folder.Before = func(_, path string) error {
				if path != "d" && !strings.HasPrefix(path, "d/") {
					return mirror.ErrDenied
				}
				return nil
			}
			s.Publish("d/sub/a.csv", "1")
			s.Settle()
			s.Publish("d/sub/a.csv", "2")
			s.Converge()
			s.SyncWith(mirror.ExitDone, full)
			s.CheckMirror(s.Config.Repository)
		})
	}
}

func TestDatasetArguments(t *testing.T) {
	s := settledSite(t)
	s.Publish("d/a.csv", "3")
	s.Publish("e/x.csv", "4")
	s.Put("plain.txt", "5")
	want(t, "counts", s.SyncWith(mirror.ExitDone, mirror.Options{Datasets: []string{"e"}}).Counts.String(), "1 added, 0 changed, 0 deleted")
	s.SyncWith(mirror.ExitUsage, mirror.Options{Datasets: []string{"d", "typo"}})
	want(t, "counts", s.Converge().Counts.String(), "1 added, 1 changed, 0 deleted")
}

func TestFileAndFolderSwapNames(t *testing.T) {
	s := settledSite(t)
	s.Withdraw("d/a.csv")
	s.Publish("d/a.csv/part.csv", "1")
	s.Converge()
	s.NextDay()
	s.Withdraw("d/a.csv/part.csv")
	s.Remove("d/a.csv")
	s.Publish("d/a.csv", "2")
	s.Converge()
}

func TestFolderThatReplacesAFileUnannouncedArrives(t *testing.T) {
	s := settledSite(t)
	s.Remove("d/a.csv")
	s.Publish("d/a.csv/part.csv", "1")
	s.WantLeftovers(s.SyncInPart().Refused, "d/a.csv/part.csv name_conflict")
	s.Converge()
}
