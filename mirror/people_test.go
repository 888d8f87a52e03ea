package mirror_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/datamirror/datamirror/gitstore/gittest"
	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/enginetest"
	"github.com/datamirror/datamirror/mirror/mirrortest"
)

func read(s *enginetest.Site, file string) string {
	content, err := os.ReadFile(file)
	s.Must(err)
	return string(content)
}

func TestLocalEditsAreNeitherCommittedNorDestroyed(t *testing.T) {
	s := settledSite(t)
	s.Write("d/a.csv", "id\n7\n")
	s.Write("d/b.csv", "mine too")
	s.Write("d/c.csv", "untracked")
	s.Publish("d/z.csv", "z")
	want(t, "rescues", len(s.Sync().Rescued), 0)
	want(t, "status", s.Git("status", "--porcelain"), " M d/a.csv\n M d/b.csv\n?? d/c.csv")

	s.Publish("d/a.csv", "id\n1\n2\n")
	s.Withdraw("d/b.csv")
	s.Publish("d/c.csv", "c")
	var saved []string
	for _, rescue := range s.Converge().Rescued {
		saved = append(saved, read(s, rescue.To))
	}
	want(t, "rescued", strings.Join(saved, "|"), "id\n7\n|mine too|untracked")
}

func TestEditThatIsOnlyStagedIsRescued(t *testing.T) {
	s := settledSite(t)
	s.Write("d/a.csv", "staged")
	s.Write("mine.txt", "staged too")
	s.Git("add", ".")
	s.Write("d/a.csv", "id\n1\n")
	s.Publish("d/a.csv", "new")
	want(t, "rescued", read(s, s.Sync().Rescued[0].To), "staged")
	want(t, "status", s.Git("status", "--porcelain"), "A  mine.txt")
}

func TestTruncatedFileIsNoDeltaBase(t *testing.T) {
	s := settledSite(t)
	table := strings.Repeat("a long enough row of the table\n", 20000)
	s.Publish("d/a.csv", table)
	s.Sync()
	s.Must(os.Truncate(s.Path("d/a.csv"), 1000))
	s.Publish("d/a.csv", table+"one more\n")
	result := s.Converge()
	want(t, "lines", [2]int64{result.LinesAdded, result.LinesRemoved}, [2]int64{1, 0})
}

func TestNothingIsWrittenThroughALink(t *testing.T) {
	s := settledSite(t)
	s.Publish("d/sub/a.csv", "1")
	s.Publish("d/sub/b.csv", "1")
	s.Sync()
	elsewhere := filepath.Join(t.TempDir(), "sub")
	s.Must(os.Rename(s.Path("d/sub"), elsewhere))
	s.Must(os.Symlink(elsewhere, s.Path("d/sub")))
	s.Publish("d/sub/a.csv", "2")
	s.Withdraw("d/sub/b.csv")
	s.Converge()
	want(t, "files elsewhere", read(s, elsewhere+"/a.csv")+read(s, elsewhere+"/b.csv"), "11")
}

func TestPeoplesCommitsAndFilesStay(t *testing.T) {
	s := settledSite(t)
	s.Write("README.md", "ours")
	s.Write("d/notes.md", "ours")
	s.Write("d/a.csv", "edited")
	s.Git("rm", "-q", "d/b.csv")
	s.Git("add", ".")
	s.Git("commit", "-qm", "Add notes")
	theirs := s.Git("rev-parse", "HEAD")
	s.Now = time.Now().Add(time.Hour)
	for range 2 {
		s.Publish("d/c.csv", s.Now.String())
		s.SyncWith(mirror.ExitDone, full)
		want(t, "differences", strings.Join(mirrortest.Differences(t, s.Config.Repository, mirrortest.Files(t, s.Dir)), " "), "README.md d/notes.md")
		gittest.Healthy(t, s.Config.Repository)
		s.LoseCache()
		s.NextDay()
	}
	want(t, "their commit", s.Git("rev-parse", "HEAD~2"), theirs)
}

func TestAnotherCommitCheckedOut(t *testing.T) {
	s := settledSite(t)
	s.Git("checkout", "-q", "days/2026-05-01")
	s.Publish("d/a.csv", "new")
	s.Converge()
	want(t, "the work tree", read(s, s.Path("d/a.csv")), "id\n1\n")
	s.Git("checkout", "-q", "main")
	s.Publish("d/b.csv", "new")
	s.Converge()
}

func TestForeignIndexLockOnlyDefersTheWorkTree(t *testing.T) {
	s := settledSite(t)
	s.Write(".git/index.lock", "")
	for _, content := range []string{"second", "third"} {
		s.Publish("d/a.csv", content)
		want(t, "problem", s.SyncInPart().Problems[0].Step, "work tree")
		want(t, "main", s.Git("show", "main:d/a.csv"), content)
	}
	s.Must(os.Remove(s.Path(".git/index.lock")))
	s.LoseCache()
	want(t, "rescues", len(s.Converge().Rescued), 0)
}

func TestCloneIsAdoptedWithoutDownloading(t *testing.T) {
	for name, clone := range map[string][]string{"plain": {}, "no checkout": {"--no-checkout"}, "bare backup": nil} {
		t.Run(name, func(t *testing.T) {
			s := settledSite(t)
			s.Folder.Checksums = true
			s.Publish("d/a.csv", "new")
			s.Sync()
			origin := s.Config.Repository
			if clone == nil {
				origin = t.TempDir()
				gittest.Git(t, origin, "init", "-q", "--bare", "-b", "master")
				s.Git("push", "-q", origin, "main")
			}
			s.Git(append([]string{"clone", "-q", "--no-local", origin, s.Config.Repository + "2"}, clone...)...)
			s.Config.Repository += "2"
			result := s.Converge()
			want(t, "commit", result.Commit, nil)
			want(t, "bytes downloaded", result.BytesDownloaded, 0)
			want(t, "day refs", s.Git("for-each-ref", "--format=%(refname:short)", "refs/days"), "days/2026-05-01\ndays/2026-05-04")
			want(t, "gc.auto", s.Git("config", "gc.auto"), "0")
		})
	}
}

func TestSyncGoesOnAfterGitsOwnHousekeeping(t *testing.T) {
	s := settledSite(t)
	table := strings.Repeat("a long enough row of the table\n", 200)
	for _, command := range []string{
		"gc -q --prune=now", "repack -adfq", "maintenance run --task=loose-objects --task=incremental-repack --task=commit-graph",
		"repack -adq --write-midx --write-bitmap-index", "update-index --index-version=4", "update-index --split-index",
		"update-ref -d refs/days/2026-05-01", "-c repack.useDeltaBaseOffset=false repack -adfq", "gc -q --cruft",
	} {
		s.Git(strings.Fields(command)...)
		for range 2 {
			s.NextDay()
			table += s.Now.String() + "\n"
			s.Publish("d/a.csv", table)
			s.Converge()
		}
	}
	want(t, "day refs", strings.Count(s.Git("for-each-ref", "refs/days"), "\n")+1, 19)
}

func TestDamagedCacheOrIndexIsRebuilt(t *testing.T) {
	s := settledSite(t)
	damaged, _ := filepath.Glob(s.Path(".git/datamirror/cache/*"))
	for _, file := range append(damaged, s.Path(".git/index"), s.Path(".git/datamirror/runs.jsonl")) {
		content := []byte(read(s, file))
		content[len(content)/2] ^= 1
		s.Must(os.WriteFile(file, content, 0o666))
	}
	s.Publish("d/a.csv", "new")
	s.Converge()
}

func TestCacheOfAnotherHistoryIsNotBelieved(t *testing.T) {
	s := settledSite(t)
	s.Publish("d/a.csv", "new")
	s.Settle()
	s.Git("reset", "-q", "--hard", "HEAD~")
	s.Converge()
}

func TestCommitIsNeverOlderThanItsParent(t *testing.T) {
	s := settledSite(t)
	s.Publish("d/a.csv", "new")
	s.Pass(-30 * 24 * time.Hour)
	want(t, "day", s.Sync().Day, "2026-05-01")
	want(t, "time", s.Git("log", "-1", "--format=%ct"), s.Git("log", "-1", "--format=%ct", "HEAD~"))
}

func TestStatusHasNothingToRehash(t *testing.T) {
	s := settledSite(t)
	s.Publish("d/a.csv", "new")
	s.Sync()
	// Git would have to run this filter to hash a file.
	s.Write(".git/info/attributes", "* filter=broken\n")
	want(t, "status", s.Git("-c", "filter.broken.clean=false", "-c", "filter.broken.required=true", "status", "--porcelain"), "")
}

func TestSharedRepositoryIsHonoured(t *testing.T) {
	t.Parallel()
	s := enginetest.NewSite(t)
	s.Must(os.Mkdir(s.Config.Repository, 0o777))
	s.Git("init", "-q", "--shared=0660")
	s.Publish("d/a.csv", "1")
	s.Converge()
	for file, mode := range map[string]string{
		gittest.Packs(s.Config.Repository)[0]: "-r--r-----", s.Path(".git/index"): "-rw-rw----", s.Path(".git/refs/days"): "dgrwxrwx---",
		s.Path(".git/datamirror/settings.toml"): "-rw-rw----", s.Path("d/a.csv"): "-rw-rw----",
	} {
		info, err := os.Stat(file)
		s.Must(err)
		want(t, file, info.Mode().String(), mode)
	}
}

func TestDryRunChangesNothing(t *testing.T) {
	t.Parallel()
	s := enginetest.NewSite(t)
	s.Publish("d/a.csv", "1")
	s.Publish("d/b.csv", "2")
	s.Publish("d/c.csv", "3")
	want(t, "added", s.SyncWith(mirror.ExitDone, mirror.Options{DryRun: true}).Added, 3)
	_, err := os.Stat(s.Config.Repository)
	want(t, "no repository", os.IsNotExist(err), true)
	s.Sync()
	s.Publish("d/a.csv", "4")
	s.Withdraw("d/b.csv")
	before := mirrortest.Files(t, s.Path(".git"))
	want(t, "counts", s.SyncWith(mirror.ExitDone, mirror.Options{DryRun: true}).Counts.String(), "0 added, 1 changed, 1 deleted")
	for path, content := range mirrortest.Files(t, s.Path(".git")) {
		want(t, path, content, before[path])
	}
}

func TestRootLeavesAnotherUsersMirrorAlone(t *testing.T) {
	s := enginetest.NewSite(t)
	s.Publish("ds/a.csv", "a\n")
	s.Sync()
	if os.Geteuid() != 0 || os.Chown(s.Path(".git"), 54321, 54321) != nil {
		t.Skip("only root can give a folder away")
	}
	s.Publish("ds/new/b.csv", "b\n")
	if result := s.SyncWith(mirror.ExitUsage, mirror.Options{}); !strings.Contains(*result.Error, "belongs to the user #54321") {
		t.Error(*result.Error)
	}
	s.Must(os.Chown(s.Path(".git"), 0, 0))
	s.Converge()
}
