package mirror_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/japanese"

	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/enginetest"
	"github.com/datamirror/datamirror/mirror/feed"
	"github.com/datamirror/datamirror/mirror/mirrortest"
)

// settledSite has mirrored d/a.csv and d/b.csv, and its logs are closed.
func settledSite(t *testing.T) *enginetest.Site {
	t.Parallel()
	s := enginetest.NewSite(t)
	s.Config.FullEvery = 0
	s.Publish("d/a.csv", "id\n1\n")
	s.Publish("d/b.csv", "id\n2\n")
	s.Settle()
	return s
}

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

// recordRequests collects the requests from now on, as "kind path".
func recordRequests(s *enginetest.Site) *[]string {
	var requests []string
	s.Folder.Before = func(kind, path string) error {
		requests = append(requests, kind+" "+path)
		return nil
	}
	return &requests
}

func failRequests(s *enginetest.Site, request string, err error) {
	s.Folder.Before = func(kind, path string) error {
		if strings.HasSuffix(kind+" "+path, request) {
			return err
		}
		return nil
	}
}

func TestAppendToAClosedLogIsCaught(t *testing.T) {
	s := settledSite(t)
	s.Pass(30 * 24 * time.Hour)
	s.Put("d/c.csv", "id\n3\n")
	s.Append("d/update_history/20260501.txt", "d/c.csv\n")
	want(t, "added", s.Converge().Added, 1)
}

func TestSecondChangeOfALoggedFileIsCaughtAtEqualSizeAndTime(t *testing.T) {
	s := settledSite(t)
	s.Publish("d/a.csv", "id\n3\n")
	s.Sync()
	s.Put("d/a.csv", "id\n4\n")
	want(t, "changed", s.Converge().Changed, 1)
	want(t, "the day's ref", s.Git("rev-parse", "days/2026-05-04"), s.Git("rev-parse", "main"))
	wantText(t, s.Git("log", "-1", "--format=%(trailers)"), "Sync-Day: 2026-05-04", "Sync-Seq: 3")
}

func TestSettledFileOfAnOpenLogIsNotFetchedAgain(t *testing.T) {
	s := settledSite(t)
	s.Publish("d/a.csv", "id\n3\n")
	s.Sync()
	s.Pass(2 * time.Minute)
	s.Sync()
	want(t, "bytes downloaded", s.Sync().BytesDownloaded, 0)
}

func TestNothingNewCostsThreeListings(t *testing.T) {
	s := settledSite(t)
	requests := recordRequests(s)
	want(t, "commit", s.Sync().Commit, nil)
	slices.Sort(*requests)
	want(t, "requests", strings.Join(*requests, ", "), "list , list d/delete_history, list d/update_history")
}

func TestLogBeforeItsData(t *testing.T) {
	s := settledSite(t)
	s.Log(feed.UpdateHistory, "d/late.csv")
	first := s.SyncInPart()
	s.WantLeftovers(first.Pending, "d/late.csv absent")
	s.NextDay()
	want(t, "first seen", s.SyncInPart().Pending[0].FirstSeen.Equal(first.Pending[0].FirstSeen), true)
	s.Put("d/late.csv", "id\n5\n")
	s.Converge()
}

func TestFileThatStaysAbsentVanishesWhenItsLogCloses(t *testing.T) {
	s := settledSite(t)
	s.Remove("d/a.csv")
	s.Log(feed.UpdateHistory, "d/a.csv")
	s.WantLeftovers(s.SyncInPart().Pending, "d/a.csv absent")
	want(t, "our copy", s.Git("show", "main:d/a.csv"), "id\n1")
	s.Pass(48 * time.Hour)
	s.Converge()
	wantText(t, s.Git("log", "-1"), "deleted d/a.csv: +0 -2 lines, vanished")
}

func TestDeleteLogRemovesOnlyWhatIsAbsent(t *testing.T) {
	s := settledSite(t)
	s.Log(feed.DeleteHistory, "d/a.csv")
	want(t, "deleted", s.Converge().Deleted, 0)
	s.Remove("d/a.csv")
	failRequests(s, "d/a.csv", mirror.ErrDenied)
	s.WantLeftovers(s.SyncInPart().Pending, "d/a.csv denied")
	s.Pass(96 * time.Hour)
	s.SyncInPart()
	s.Folder.Before = nil
	s.Converge()
	wantText(t, s.Git("log", "-1"), "withdrawn")
}

func TestLogThatFailsToDownloadStaysDue(t *testing.T) {
	s := settledSite(t)
	s.Publish("d/a.csv", "id\n9\n")
	log := s.LogPath("d", feed.UpdateHistory)
	failRequests(s, "open "+log, errOutage)
	s.Pass(96 * time.Hour)
	s.WantLeftovers(s.SyncInPart().Pending, log+" error")
	s.Folder.Before = nil
	s.Converge()
}

func TestLogThatCouldNotBeListedWithoutACacheStillExpires(t *testing.T) {
	s := settledSite(t)
	s.Publish("d/a.csv", "new")
	s.Settle()
	s.LoseCache()
	failRequests(s, "list d/update_history", errOutage)
	s.SyncInPart()
	s.Folder.Before = nil
	s.Remove("d/update_history/20260501.txt")
	s.Converge()
}

func TestLogLinesAsTheyReallyCome(t *testing.T) {
	s := settledSite(t)
	for i := range 5 {
		s.Put(fmt.Sprintf("d/%d 売上.csv", i), "id\n")
	}
	s.Put(s.LogPath("d", feed.UpdateHistory), "\ufeffd/0 売上.csv\r\n\r\n  d/1 売上.csv \r\n/d/2 売上.csv\ns3://bucket/d/3 売上.csv\nexports/v2/d/4 売上.csv")
	requests := recordRequests(s)
	want(t, "added", s.Converge().Added, 5)
	want(t, "a full pass", slices.Contains(*requests, "list d"), false)
}

func TestRefusedLinesAreReportedOnceAndNeverFollowed(t *testing.T) {
	s := settledSite(t)
	s.Put("d/a.csv", "id\n7\n")
	log := s.LogPath("d", feed.UpdateHistory)
	s.Put(log, "d/../secret.csv\nother/x.csv\nd/.GIT/config\nd/.gitattributes\nd/a.csv\n")
	requests := recordRequests(s)
	result := s.SyncInPart()
	s.WantLeftovers(result.Refused, "d/../secret.csv unsafe_name", "d/.GIT/config unsafe_name", "d/.gitattributes unsafe_name", "other/x.csv outside_dataset")
	want(t, "changed", result.Changed, 1)
	want(t, "followed", strings.Contains(strings.Join(*requests, " "), "secret"), false)
	s.Append(log, "d/b.csv\n")
	s.Sync()
	s.LoseCache()
	s.Converge()
}

func TestListedNamesThatGitMustNotHold(t *testing.T) {
	s := settledSite(t)
	s.Put("d/.gitignore", "*\n")
	s.Put("plain/.git/config", "")
	s.Put("plain/ok.txt", "fine")
	s.WantLeftovers(s.SyncWith(mirror.ExitNeedsLook, mirror.Options{Full: true}).Refused, "d/.gitignore unsafe_name", "plain/.git unsafe_name")
	s.SyncWith(mirror.ExitDone, mirror.Options{Full: true})
	want(t, "files", s.Git("ls-files", "plain", "d/.*"), "plain/ok.txt")
}

func TestUnreadableLogBringsAFullPass(t *testing.T) {
	cp932, _ := japanese.ShiftJIS.NewEncoder().String("d/売上.csv\n")
	for name, log := range map[string][2]string{
		"name": {"d/update_history/notes.txt", "see below"}, "text": {"d/update_history/20260504.txt", cp932},
		"line": {"d/update_history/20260504.txt", strings.Repeat("x", feed.MaxLineLength+1)}, "folder": {"d/update_history/old/x", ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := settledSite(t)
			s.Put("d/売上.csv", "id\n")
			s.Put(log[0], log[1])
			want(t, "unreadable logs", len(s.Converge().UnreadableLogs), 1)
		})
	}
}

func TestLosingTheNewestLogBringsAFullPass(t *testing.T) {
	s := settledSite(t)
	s.Put("d/a.csv", "id\n8\n")
	s.Remove("d/update_history")
	s.Converge()
	// It stays a dataset, so it is not listed again.
	requests := recordRequests(s)
	s.Sync()
	want(t, "a full pass", slices.Contains(*requests, "list d"), false)
}

func TestPeriodicPassReportsWhatNoLogAnnounced(t *testing.T) {
	s := settledSite(t)
	s.Must(s.Config.FullEvery.UnmarshalText([]byte("7d")))
	s.Put("d/a.csv", "id\n8\n")
	want(t, "commit", s.Sync().Commit, nil)
	s.Pass(4 * 24 * time.Hour)
	want(t, "unannounced", strings.Join(s.Converge().Unannounced, " "), "d/a.csv")
}

func TestRequestsAreInProportionToTheLog(t *testing.T) {
	s := settledSite(t)
	s.Folder.Checksums = true
	publish := func(count int, content string) {
		for i := range count {
			s.Publish(fmt.Sprintf("d/%03d.csv", i), content)
		}
	}
	publish(200, "1")
	s.Settle()
	requests := recordRequests(s)
	publish(3, "2")
	s.Converge()
	want(t, "requests", len(*requests), 3+1+3)
	s.Settle()
	publish(100, "3")
	s.Sync()
	*requests = nil
	s.Sync()
	want(t, "requests while 100 paths are in an open log", len(*requests), 3+1)
}

func TestNewDatasetsAndPlainFoldersAppear(t *testing.T) {
	s := settledSite(t)
	s.Put("deep/er/new/x.csv", "x")
	s.Put("deep/er/new/delete_history/20260504.txt", "deep/er/new/gone.csv\n")
	s.Put("deep/readme.pdf", "%PDF")
	s.Converge()
	wantText(t, s.Git("log", "-1"), "Dataset deep/er/new: 1 added", "Outside any dataset: 1 added")
	s.Remove("deep/readme.pdf")
	want(t, "deleted", s.Converge().Deleted, 1)
}

func TestRemoteThatIsItselfADataset(t *testing.T) {
	t.Parallel()
	s := enginetest.NewSite(t)
	s.Folder.Dir += "/d"
	s.Publish("d/a.csv", "1")
	s.Settle()
	s.Publish("d/sub/b.csv", "2")
	s.Sync()
	want(t, "differences", len(mirrortest.Differences(t, s.Config.Repository, mirrortest.Files(t, s.Folder.Dir))), 0)
}
