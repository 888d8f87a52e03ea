package gitstore

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/datamirror/datamirror/gitstore/gittest"
)

// history commits versions as a sync does, and remembers every one.
type history struct {
	t        *testing.T
	repo     *Repo
	files    map[string][]byte
	versions map[ID][]byte
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (h *history) check(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func newHistory(t *testing.T) *history {
	h := &history{t: t, repo: must(Init(t.TempDir())), files: map[string][]byte{}, versions: map[ID][]byte{}}
	t.Cleanup(func() { h.repo.Close() })
	return h
}

// commit takes nil content for a removal.
func (h *history) commit(changes map[string][]byte) {
	h.repo.Close()
	h.repo = must(Open(h.repo.WorkDir))
	h.check(h.repo.Lock())
	tip, batch := must(h.repo.Ref(Main)), h.repo.NewBatch()
	before := h.repo.Snapshot(must(h.repo.TreeOf(tip)))
	var edits []Edit
	for _, path := range slices.Sorted(maps.Keys(changes)) {
		edit, content := Edit{Path: path}, changes[path]
		if delete(h.files, path); content != nil {
			hash := NewBlobHash(int64(len(content)))
			hash.Write(content)
			edit.ID = ID(hash.Sum(nil))
			h.files[path], h.versions[edit.ID] = content, content
			must(batch.AddBlob(Version{Path: path, Old: must(before.File(path)), ID: edit.ID, Data: content}))
		}
		edits = append(edits, edit)
	}
	who := Signature{Name: "test", When: time.Unix(1e9, 0)}
	commit := &Commit{Tree: must(batch.EditTree(before, edits)), Author: who, Committer: who, Message: "Test\n"}
	if !tip.IsZero() {
		commit.Parents = []ID{tip}
	}
	id := must(batch.AddCommit(commit, nil))
	h.check(batch.Publish())
	h.check(h.repo.Advance(tip, id))
	must(h.repo.Checkout(NothingStaged))
	h.check(batch.Compact(h.t.Context()))
}

func (h *history) checkEveryVersion() {
	h.t.Helper()
	for id, content := range h.versions {
		var copied bytes.Buffer
		h.check(h.repo.CopyBlob(&copied, id))
		blob := must(h.repo.OpenBlob(id))
		half := must(io.ReadAll(io.NewSectionReader(blob, blob.Size()/2, blob.Size())))
		if !bytes.Equal(copied.Bytes(), content) || !bytes.Equal(half, content[len(content)/2:]) || must(h.repo.BlobSize(id)) != int64(len(content)) {
			h.t.Fatalf("blob %s reads back wrong", id)
		}
	}
	gittest.Healthy(h.t, h.repo.WorkDir)
	gittest.IndexPacks(h.t, h.repo.WorkDir)
}

func (h *history) packBytes() (total int64) {
	for _, pack := range gittest.Packs(h.repo.WorkDir) {
		total += must(os.Stat(pack)).Size()
	}
	return total
}

func randomRows(random *rand.Rand, count int) (text []byte) {
	for range count {
		text = fmt.Appendf(text, "%d,%x,売上\n", random.IntN(1e6), random.Uint64())
	}
	return text
}

func revise(random *rand.Rand, content []byte) []byte {
	lines := slices.Collect(bytes.Lines(content))
	at := random.IntN(len(lines) + 1)
	switch random.IntN(6) {
	case 0:
		random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	case 1:
		lines = slices.Delete(lines, at, min(at+3, len(lines)))
	default:
		lines = slices.Insert(lines, at, randomRows(random, 1+random.IntN(3)))
	}
	return append([]byte{}, bytes.Join(lines, nil)...)
}

func TestEveryVersionReadsBackThroughSyncsAndCompactions(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			h, random := newHistory(t), rand.New(rand.NewPCG(seed, 0))
			var earlier [][]byte
			for day := range 90 {
				changes := map[string][]byte{}
				for range 1 + random.IntN(12) {
					path := fmt.Sprintf("%sfile-with-a-long-name-%d.csv", []string{"a/", "a/", "a/b/", "a.", ""}[random.IntN(5)], random.IntN(1+random.IntN(30)))
					switch roll := random.IntN(20); {
					case roll == 0:
						changes[path] = nil
					case roll < 4 && len(earlier) > 0: // a revert, or content that two files share
						changes[path] = earlier[random.IntN(len(earlier))]
					case h.files[path] == nil:
						changes[path] = append([]byte{}, randomRows(random, random.IntN(200))...)
					default:
						changes[path] = revise(random, h.files[path])
					}
					earlier = append(earlier, changes[path])
				}
				if h.commit(changes); day%30 == 29 {
					h.checkEveryVersion()
				}
				if day == 45 && seed == 0 {
					gittest.Git(t, h.repo.WorkDir, "gc", "-q", "--aggressive")
				}
			}
			if files := gittest.Tree(t, h.repo.WorkDir, "main"); !slices.Equal(slices.Sorted(maps.Keys(files)), slices.Sorted(maps.Keys(h.files))) {
				t.Fatal("main has the wrong files")
			}
			gittest.Git(t, t.TempDir(), "clone", "-q", "--no-local", "-c", "transfer.fsckObjects=true", h.repo.WorkDir)
		})
	}
}

func TestPacksChainsAndDeadBytesStayBounded(t *testing.T) {
	t.Parallel()
	h, random := newHistory(t), rand.New(rand.NewPCG(1, 0))
	for day := range 160 {
		changes := map[string][]byte{}
		for i := range 20 {
			if path := fmt.Sprintf("%d.csv", i); day == 0 {
				changes[path] = randomRows(random, 2000)
			} else if i < 2 || random.IntN(10) == 0 {
				changes[path] = slices.Concat(h.files[path], randomRows(random, 1))
			}
		}
		if h.commit(changes); len(gittest.Packs(h.repo.WorkDir)) > smallPacks+3 {
			t.Fatalf("day %d: %d packs", day, len(gittest.Packs(h.repo.WorkDir)))
		}
	}
	stats := gittest.Git(t, h.repo.WorkDir, append([]string{"verify-pack", "-s"}, gittest.Packs(h.repo.WorkDir)...)...)
	if !strings.Contains(stats, fmt.Sprint("length = ", maxDepth)) || strings.Contains(stats, fmt.Sprint("length = ", maxDepth+1)) {
		t.Fatalf("chains do not end at %d:\n%s", maxDepth, stats)
	}
	ours := h.packBytes()
	if gittest.Git(t, h.repo.WorkDir, "gc", "-q"); ours > h.packBytes()*3/2 {
		t.Fatalf("%d bytes, of which git gc makes %d", ours, h.packBytes())
	}
}

func TestLargeFileIsDeflatedInBlocksAndThenStoredAsADelta(t *testing.T) {
	t.Parallel()
	h, random := newHistory(t), rand.New(rand.NewPCG(2, 0))
	// The noise holds what looks like the end of a block, so its reading must go on in the plain way.
	noise := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	copy(noise[3<<19:], "\x00\x00\xff\xff")
	h.commit(map[string][]byte{"big.csv": randomRows(random, 200_000), "noise": noise})
	whole := h.packBytes()
	h.check(os.Remove(h.repo.WorkPath("big.csv")))
	h.commit(map[string][]byte{"big.csv": slices.Concat(randomRows(random, 5), h.files["big.csv"])})
	if h.checkEveryVersion(); h.packBytes() > whole+2000 {
		t.Fatalf("five rows cost %d bytes", h.packBytes()-whole)
	}
}

func TestDamageIsReportedAndDoesNotSpread(t *testing.T) {
	h, random := newHistory(t), rand.New(rand.NewPCG(3, 0))
	h.commit(map[string][]byte{"a.csv": randomRows(random, 500)})
	damaged, path := slices.Collect(maps.Keys(h.versions))[0], gittest.Packs(h.repo.WorkDir)[0]
	pack := must(os.ReadFile(path))
	pack[2000] ^= 1
	h.check(os.Remove(path))
	h.check(os.WriteFile(path, pack, 0o444))
	h.commit(map[string][]byte{"a.csv": revise(random, h.files["a.csv"])})
	if _, err := h.repo.OpenBlob(damaged); err == nil {
		t.Fatal("a damaged blob was read")
	}
	if gittest.Git(t, h.repo.WorkDir, "show", "main:a.csv")+"\n" != string(h.files["a.csv"]) {
		t.Fatal("the new version is wrong")
	}
}

func TestNameTooLongForTheDiskIsCommitted(t *testing.T) {
	h, name := newHistory(t), "d/"+strings.Repeat("長", 100)
	h.commit(map[string][]byte{name: []byte("1"), "d/a": []byte("2")})
	h.commit(map[string][]byte{name: []byte("3")})
	if h.checkEveryVersion(); gittest.Git(t, h.repo.WorkDir, "show", "main:"+name) != "3" {
		t.Fatal("the file is not in main")
	}
}

func TestRevisionsResolveAsInGit(t *testing.T) {
	h := newHistory(t)
	for i := range 3 {
		h.commit(map[string][]byte{"a": {byte(i)}})
	}
	dir := h.repo.WorkDir
	gittest.Git(t, dir, "tag", "-am", "Audit", "audit", "main~")
	gittest.Git(t, dir, "pack-refs", "--all")
	for _, revision := range []string{"HEAD", "main~2", "main^", "audit", gittest.Git(t, dir, "rev-parse", "--short", "main~")} {
		if got := must(h.repo.Resolve(revision)).String(); got != gittest.Git(t, dir, "rev-parse", revision+"^{commit}") {
			t.Errorf("%s resolves to %s", revision, got)
		}
	}
	for _, revision := range []string{"main~3", "nothing", "main@{1}", "../config", ""} {
		if _, err := h.repo.Resolve(revision); err == nil {
			t.Errorf("%q resolves", revision)
		}
	}
}

func TestCheckPath(t *testing.T) {
	for _, path := range []string{"a/b.csv", "売上／地域：東.csv", ".github/x", "a/.gitkeep", `a\b`, "git", "a/..b", " a "} {
		if err := CheckPath(path); err != nil {
			t.Errorf("%q: %v", path, err)
		}
	}
	for _, path := range []string{"", "/a", "a//b", "a/../b", "./a", `a\..\b`, ".git/x", "a/.GiT", ".git. /x", "GIT~1/x", ".g\u200cit/x", ".git::$INDEX_ALLOCATION/x",
		`a\.git\x`, ".gitmodules", "gitmod~1", "gi7eba~9", "gi7eb~10", "~1000000", "a/.gitignore", ".GITATTRIBUTES", "a\nb", strings.Repeat("a", 5000)} {
		if CheckPath(path) == nil {
			t.Errorf("%q is accepted", path)
		}
	}
}
