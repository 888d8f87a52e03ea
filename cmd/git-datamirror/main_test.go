package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/datamirror/datamirror/mirror/config"
	"github.com/datamirror/datamirror/mirror/gitsetup"
)

// TestMain lets git start the test binary as its driver.
func TestMain(m *testing.M) {
	if os.Getenv("RUN_AS_DRIVER") != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

type mirror struct {
	*testing.T
	dir, path string
}

func (m *mirror) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m *mirror) command(args ...string) *exec.Cmd {
	git := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@localhost"}, args...)...)
	git.Dir = m.dir
	git.Env = []string{"PATH=" + m.path, "RUN_AS_DRIVER=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GOCOVERDIR=" + m.TempDir()}
	return git
}

func (m *mirror) git(args ...string) string {
	m.Helper()
	out, err := m.command(args...).CombinedOutput()
	if err != nil {
		m.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return string(out)
}

func (m *mirror) write(name, content string) {
	name = filepath.Join(m.dir, name)
	m.must(os.MkdirAll(filepath.Dir(name), 0o755))
	m.must(os.WriteFile(name, []byte(content), 0o644))
}

func (m *mirror) commit(day string, files map[string]string) {
	m.git("rm", "-rq", "--ignore-unmatch", ".")
	for name, content := range files {
		m.write(name, content)
	}
	m.git("add", "-A")
	m.git("commit", "-qm", day)
	m.git("update-ref", "refs/days/"+day, "HEAD")
}

func (m *mirror) expect(output string, wanted ...string) {
	m.Helper()
	for _, want := range wanted {
		if !strings.Contains(output, want) {
			m.Errorf("missing %q in\n%s", want, output)
		}
	}
}

const (
	tokyo, osaka = "\x93\x8c\x8b\x9e", "\x91\xe5\x8d\xe3" // in CP932
	oddName      = "-it's $HOME `x` 売上.CSV"
)

// newMirror returns a repository of two days, and the link through which it starts the driver.
func newMirror(t *testing.T) (m *mirror, driver string) {
	m = &mirror{T: t, dir: t.TempDir()}
	// An installed git-datamirror must not be found.
	for _, tool := range []string{"git", "sed", "cat"} {
		found, err := exec.LookPath(tool)
		if err != nil {
			t.Skip(err)
		}
		m.path = filepath.Join(m.dir, ".git", "bin")
		m.must(os.MkdirAll(m.path, 0o755))
		m.must(os.Symlink(found, filepath.Join(m.path, tool)))
	}
	self, err := os.Executable()
	m.must(err)
	driver = filepath.Join(t.TempDir(), "it's a driver")
	m.must(os.Symlink(self, driver))

	c := config.Default(m.dir)
	c.Tables = config.Tables{
		{Match: "jp/utf8.csv", Encoding: "utf-8"},
		{Match: "jp/*.{csv,d t}", Key: []string{"id"}},
		{Match: "jp/**", Encoding: "cp932"},
	}
	m.git("init", "-q")
	for key, value := range gitsetup.Config(c.Tables, []string{driver}) {
		m.git("config", key, value)
	}
	m.write(".git/info/attributes", strings.Join(gitsetup.Attributes(c.Tables), "\n"))
	saved, err := c.EncodeSaved()
	m.must(err)
	m.write(config.SavedPath(".git"), string(saved))

	long := "id,v\n" + strings.Repeat("0,the same in both\n", 20)
	m.commit("1", map[string]string{
		"jp/a.d t": "id,v\n1," + tokyo + "\n", oddName: "id,v\n1,a\n2,b\n", "before.csv": long + "1,a\n", "broken.csv": "id\n1\n", "gone.tsv": "gone\n9\n",
	})
	m.commit("2", map[string]string{
		"jp/a.d t": "id,v\n1," + osaka + "\n", oddName: "id,v\n2,c\n1,a\n", "after.csv": long, "broken.csv": "id\n\"1\n",
		"jp/utf8.csv": "id\n京都\n", "jp/update_history/2.txt": "jp/a.d t\n",
	})
	return m, driver
}

var recordDiffs = []string{
	"jp/a.d t: 1 changed\n  key: id\n", "東京  → 大阪", oddName + ": 1 changed", "after.csv: renamed from before.csv\nafter.csv: 1 removed",
	"gone.tsv: deleted file, 1 removed", "jp/utf8.csv: new file, 1 added", "+++ b/jp/update_history/2.txt",
	"new version, line 2: a quoted cell is never closed", "-1\n+\"1\n",
}

func TestGitShowsRecordsAndDecodedText(t *testing.T) {
	m, _ := newMirror(t)
	m.expect(m.git("diff", "days/1", "days/2"), recordDiffs...)
	m.expect(m.git("-C", "jp", "show", "--ext-diff"), recordDiffs...)
	m.expect(m.git("log", "-p", "--decorate"), "-1,東京\n+1,大阪\n", "+京都\n", "refs/days/2", oddName)

	linked := filepath.Join(t.TempDir(), "linked")
	m.git("worktree", "add", "-q", linked, "days/1")
	m.expect(m.git("-C", linked, "diff", "days/1", "days/2"), recordDiffs...)

	m.write(oddName, "id,v\n2,edited\n1,a\n")
	m.expect(m.git("diff"), "c    → edited")
}

func TestGitWorksWhenTheDriverMovesOrGoes(t *testing.T) {
	m, driver := newMirror(t)
	onPath := filepath.Join(m.path, "git-datamirror")
	m.must(os.Rename(driver, onPath))
	m.expect(m.git("diff", "days/1", "days/2"), recordDiffs...)

	m.must(os.Remove(onPath))
	m.expect(m.git("diff", "days/1", "days/2"), "--- a/before.csv\n+++ b/after.csv\n@@", "+++ b/"+oddName+"\n@@", "+2,c\n", "+1,"+osaka)
	m.expect(m.git("log", "-p"), "+1,"+osaka)
}

func TestGitEndsQuietlyWhenItsReaderHasGone(t *testing.T) {
	m, _ := newMirror(t)
	reader, writer, err := os.Pipe()
	m.must(err)
	m.must(reader.Close())
	defer writer.Close()
	var stderr strings.Builder
	git := m.command("diff", "days/1", "days/2")
	git.Stdout, git.Stderr = writer, &stderr
	if err := git.Run(); fmt.Sprint(err) != "signal: broken pipe" || stderr.Len() > 0 {
		t.Errorf("%v: %s", err, &stderr)
	}
}
