package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/datamirror/datamirror/gitstore/gittest"
	"github.com/datamirror/datamirror/mirror/verify"
)

// wantFindings runs verify, and fails unless it finds exactly the given codes.
func (s *site) wantFindings(codes string, args ...string) (report verify.Report) {
	s.T.Helper()
	stdout, _ := s.exits(min(len(codes), 3), append([]string{"verify", "--json"}, args...)...)
	s.Must(json.Unmarshal([]byte(stdout), &report))
	var found []string
	for _, finding := range report.Findings {
		found = append(found, finding.Code)
	}
	if slices.Sort(found); strings.Join(slices.Compact(found), " ") != codes {
		s.T.Fatalf("want %q: %s", codes, stdout)
	}
	return report
}

func (s *site) makeKey(name string) {
	if err := exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(s.dir, name)).Run(); err != nil {
		s.T.Skip("no ssh-keygen:", err)
	}
}

func flipByte(t *testing.T, path string, at func(size int) int) {
	data, err := os.ReadFile(path)
	noError(t, err)
	data[at(len(data))] ^= 0x55
	noError(t, os.Remove(path))
	noError(t, os.WriteFile(path, data, 0o444))
}

func TestVerifyFindsDamageAndItsRepairWorks(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	var rows strings.Builder
	for i := range 5000 {
		fmt.Fprintln(&rows, i, i*i)
	}
	for day := range 3 {
		s.Publish("ds/a.csv", fmt.Sprintln(rows.String(), day))
		s.run("sync")
		s.NextDay()
	}
	gittest.Git(t, s.dir, "clone", "--quiet", "--bare", "--no-local", "data", "fresh.git")
	damaged := gittest.Packs(s.repository)

	index := strings.TrimSuffix(damaged[0], ".pack") + ".idx"
	flipByte(t, index, func(size int) int { return size - 1 })
	noError(t, exec.Command("sh", "-c", s.wantFindings("damaged_file").Findings[0].Repair).Run())
	s.wantFindings("")

	for _, pack := range damaged {
		// Only the file's first version is large enough to lie there.
		if info, _ := os.Stat(pack); info.Size() > 8000 {
			flipByte(t, pack, func(size int) int { return size / 2 })
		}
	}
	findings := s.wantFindings("damaged_file lost_version", "--offline").Findings
	if last := findings[len(findings)-1]; last.Path != "ds/a.csv" || !strings.HasPrefix(last.Detail, "3 versions") {
		t.Errorf("%+v", last)
	}
	noError(t, os.CopyFS(filepath.Dir(index), os.DirFS(filepath.Join(s.dir, "fresh.git", "objects", "pack"))))
	for _, pack := range damaged {
		noError(t, os.Remove(pack))
		noError(t, os.Remove(strings.TrimSuffix(pack, ".pack")+".idx"))
	}
	s.wantFindings("", "--deep")
	s.CheckMirror(s.repository)
}

func TestAnchorHoldsThroughPurgesAndExposesForgery(t *testing.T) {
	t.Parallel()
	s := newSite(t, "[commit]\nsigning_key = \"key\"")
	s.makeKey("key")
	s.makeKey("other")
	public, err := os.ReadFile(filepath.Join(s.dir, "key.pub"))
	noError(t, err)
	signers := filepath.Join(s.dir, "signers")
	noError(t, os.WriteFile(signers, append([]byte("datamirror@localhost namespaces=\"git\",valid-after=\"20260101Z\" "), public...), 0o666))
	git := func(args ...string) string {
		return gittest.Git(t, s.repository, append([]string{"-c", "gpg.ssh.allowedSignersFile=" + signers}, args...)...)
	}
	var anchors []string
	sync := func() {
		s.run("sync")
		anchors = append(anchors, git("rev-parse", "main"))
		s.NextDay()
	}
	for _, name := range []string{"ds/a.csv", "ds/one/b.csv", "ds/c.csv"} {
		s.Publish(name, name+"\n")
		sync()
	}
	git("switch", "--quiet", "--create", "side", "main~")
	git("commit", "--quiet", "--allow-empty", "--message", "Aside")
	git("switch", "--quiet", "main")
	git("merge", "--quiet", "--no-edit", "side")
	git("branch", "--quiet", "--delete", "side")
	for _, name := range []string{"ds/c.csv", "ds/one/b.csv"} {
		s.Withdraw(name)
		sync()
		s.run("purge", "--withdrawn", "--yes")
		anchors = append(anchors, git("rev-parse", "main"))
	}
	for _, anchor := range anchors {
		if others := s.wantFindings("", "--anchor", anchor).OtherCommits; len(others) != 2 || others[0].Subject != "Aside" {
			t.Fatalf("%+v", others)
		}
	}
	if verdicts := git("log", "--first-parent", "--format=%G?"); verdicts != "G\nG\nG\nG\nN\nG\nG\nG" {
		t.Errorf("git judges the signatures as %q", verdicts)
	}
	s.wantFindings("", "--anchor", anchors[0][:12], "--allowed-signers", signers)
	s.wantFindings("unknown_signer", "--anchor", anchors[0], "--allowed-signers", "other.pub")

	// A purge signs a sync that had no signature, which must still show.
	s.configure(s.Dir, "")
	s.Withdraw("ds/a.csv")
	s.Publish("ds/d.csv", "d\n")
	s.run("sync")
	s.configure(s.Dir, "[commit]\nsigning_key = \"key\"")
	s.run("purge", "--withdrawn", "--yes")
	git("verify-commit", "main~")
	s.wantFindings("unsigned", "--anchor", anchors[0])

	// A forger changes a file of the newest sync, and mends the receipt's new id to fit.
	receipt, newest := git("log", "-1", "--format=%B"), git("rev-parse", "main~")
	git("reset", "--quiet", "--hard", "main~")
	noError(t, os.WriteFile(filepath.Join(s.repository, "ds", "d.csv"), []byte("forged\n"), 0o666))
	git("commit", "--quiet", "--all", "--amend", "--no-edit")
	git("update-ref", "refs/days/"+regexp.MustCompile(`Sync-Day: (\S+)`).FindStringSubmatch(git("log", "-1"))[1], "main")
	git("commit", "--quiet", "--allow-empty", "--message", strings.ReplaceAll(receipt, newest, git("rev-parse", "main")))
	s.wantFindings("anchor_lost false_receipt unsigned", "--offline", "--anchor", anchors[len(anchors)-2])
}

func TestVerifyRepairsOfFiltersAndForgedCommits(t *testing.T) {
	t.Parallel()
	const signed = "[commit]\nsigning_key = \"key\""
	s := newSite(t, signed)
	s.makeKey("key")
	git := func(args ...string) string { return gittest.Git(t, s.repository, args...) }
	s.Publish("ds/a.csv", "a\n")
	s.Publish("ds/b.csv", "b\n")
	s.run("sync")
	anchor := git("rev-parse", "main")

	s.configure(s.Dir, "exclude = [\"ds/b.csv\"]\n"+signed)
	s.wantFindings("deselected")
	s.run("sync")
	s.wantFindings("", "--anchor", anchor)

	genuine, text := git("rev-parse", "main"), git("cat-file", "commit", "main")+"\n"
	day := "refs/days/" + s.Now.Format("2006-01-02")
	tree, rest, _ := strings.Cut(text, "\n")
	for codes, forged := range map[string]string{
		"bad_signature":                      strings.Replace(text, "1 deleted", "2 deleted", 1),
		"anchor_lost bad_signature sequence": tree + "\n" + tree + "\n" + rest,
	} {
		file := filepath.Join(s.dir, "forged")
		noError(t, os.WriteFile(file, []byte(forged), 0o666))
		id := git("hash-object", "-w", "--literally", "-t", "commit", file)
		for _, ref := range []string{"refs/heads/main", day} {
			noError(t, os.WriteFile(filepath.Join(s.repository, ".git", ref), []byte(id+"\n"), 0o666))
		}
		s.wantFindings(codes, "--anchor", anchor)
		git("reset", "--quiet", "--hard", genuine)
		s.wantFindings("day_ref", "--anchor", anchor)
		noError(t, os.Remove(filepath.Join(s.repository, ".git", "datamirror", "cache", "days")))
		s.run("sync")
		s.wantFindings("", "--anchor", anchor)
	}
}
