package gitstore

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/gitstore/pack"
)

// ErrRepacking says that git's own housekeeping is at work.
var ErrRepacking = errors.New("git gc or git maintenance is running")

// Idle returns ErrRepacking while git may be writing packs.
func (r *Repo) Idle() error {
	if r.gitIsRepacking() {
		return ErrRepacking
	}
	return nil
}

// Expunge erases every object that no root leads to, and every mention of one
// that git would trip over. Nothing else may be reading through r meanwhile.
// A failure loses no other object, and calling it again finishes the work.
func (r *Repo) Expunge(ctx context.Context) error {
	if err := cmp.Or(r.Idle(), r.packs.refresh()); err != nil {
		return err
	}
	// What a person's git adds from here on is not listed, and so is safe.
	packs, loose := r.packs.all(), r.looseObjects()
	live, err := r.liveObjects(ctx)
	if err != nil {
		return err
	}
	// Mentions go before the objects, so that git is happy at every step.
	if err := r.forgetDead(live); err != nil {
		return err
	}
	if err := r.expungePacks(ctx, packs, live); err != nil {
		return err
	}
	folders := map[string]bool{r.packs.dir: true}
	for _, id := range slices.DeleteFunc(loose, func(id ID) bool { return live[id] }) {
		folders[filepath.Dir(r.loosePath(id))] = true
		err = cmp.Or(err, disk.Remove(r.loosePath(id)))
	}
	for folder := range folders {
		err = cmp.Or(err, disk.SyncDir(folder))
	}
	return err
}

// glob returns the paths of the files below the git folder that match.
func (r *Repo) glob(patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(r.GitDir), pattern) // the patterns are valid
		for _, name := range names {
			paths = append(paths, r.path(name))
		}
	}
	return paths
}

func (r *Repo) looseObjects() (ids []ID) {
	for _, file := range r.glob("objects/??/*") {
		if id, ok := ParseID(filepath.Base(filepath.Dir(file)) + filepath.Base(file)); ok {
			ids = append(ids, id)
		}
	}
	return ids
}

func (r *Repo) liveObjects(ctx context.Context) (map[ID]bool, error) {
	tip, err := r.Ref(Main)
	if err != nil {
		return nil, err
	}
	roots, err := r.Roots()
	if err != nil {
		return nil, err
	}
	live := map[ID]bool{}
	// Main comes first, since it leads to nearly all that the others do.
	for _, root := range append([]Root{{ID: tip}}, roots...) {
		if err := cmp.Or(r.Reach(root.ID, func(id ID) bool { return live[id] }, func(id ID) { live[id] = true }), ctx.Err()); err != nil {
			return nil, err
		}
	}
	return live, nil
}

// forgetDead clears git's memories and caches, and the files that a killed git left.
func (r *Repo) forgetDead(live map[ID]bool) (err error) {
	doomed := r.glob("ORIG_HEAD", "FETCH_HEAD", "AUTO_MERGE", "REBASE_HEAD", "worktrees/*/ORIG_HEAD", "worktrees/*/FETCH_HEAD", "worktrees/*/AUTO_MERGE",
		"lost-found", "info/refs", "objects/info/packs", "objects/info/commit-graph*", "objects/tmp_*", "objects/*/tmp_*", "objects/pack/.tmp-*")
	for _, file := range r.glob("objects/pack/*.pack") {
		if !exists(strings.TrimSuffix(file, ".pack") + ".idx") {
			doomed = append(doomed, file)
		}
	}
	if behind, _, err := r.unfinishedCheckout(); err == nil && len(behind) == 0 {
		doomed = append(doomed, r.path(journalName))
	}
	for _, file := range doomed {
		err = cmp.Or(err, disk.RemoveAll(file))
	}
	isDead := func(id ID) bool { return !id.IsZero() && !live[id] }
	// A packed ref that is dead has a loose one standing before it. A line that starts with ^ belongs to the one above.
	dead := false
	err = cmp.Or(err, r.dropLines("packed-refs", func(line string) bool {
		dead = line[0] == '^' && dead || slices.ContainsFunc(idsIn(line), isDead)
		return dead
	}))
	for _, dir := range r.stateDirs() {
		err = cmp.Or(err, fs.WalkDir(os.DirFS(r.GitDir), path.Join(dir, "logs"), func(name string, entry fs.DirEntry, err error) error {
			if errors.Is(err, fs.ErrNotExist) || err == nil && (entry.IsDir() || path.Ext(name) == ".lock") {
				return nil
			}
			return cmp.Or(err, r.dropLines(name, func(line string) bool {
				ids := idsIn(line)
				return slices.ContainsFunc(ids[:min(len(ids), 2)], isDead)
			}))
		}))
	}
	return err
}

// dropLines rewrites a file below the git folder, under git's lock, if it has lines to drop.
func (r *Repo) dropLines(name string, drop func(line string) bool) error {
	filter := func() (kept string, changed bool, err error) {
		text, err := os.ReadFile(r.path(name))
		if errors.Is(err, fs.ErrNotExist) {
			return "", false, nil
		}
		kept = strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(string(text))), drop), "")
		return kept, len(kept) < len(text), err
	}
	if _, changed, err := filter(); err != nil || !changed {
		return err
	}
	lock, err := r.Sharing.Lock(r.GitDir, name)
	if err != nil {
		return err
	}
	defer lock.Release()
	kept, _, err := filter()
	if err != nil {
		return err
	}
	return lock.Commit([]byte(kept), disk.Durable)
}

// expungePacks replaces the packs that hold a dead object.
func (r *Repo) expungePacks(ctx context.Context, packs []*pack.Pack, live map[ID]bool) error {
	var victims, clean []*pack.Pack
	for _, p := range packs {
		list := &clean
		for entry := range p.Entries() {
			if !live[entry.ID] {
				list = &victims
				break
			}
		}
		*list = append(*list, p)
	}
	out := r.NewBatch()
	defer out.Discard()
	for _, p := range victims {
		wanted := func(id ID) bool {
			holder, _ := findIn(clean, id)
			if holder == nil {
				holder, _ = findIn(out.written, id)
			}
			return live[id] && holder == nil
		}
		if err := out.carryLive(ctx, p, wanted, live); err != nil {
			return err
		}
	}
	err := out.Publish()
	for _, p := range victims {
		if err == nil {
			err = r.packs.remove(p)
		}
	}
	return err
}

// carryLive is carryAll for a pack whose dead entries must not come along as bases.
func (b *Batch) carryLive(ctx context.Context, from *pack.Pack, wanted func(ID) bool, live map[ID]bool) error {
	reader := from.Reader()
	defer reader.Close()
	links, err := reader.Links()
	if err != nil {
		return err
	}
	return b.write(&b.small, func(w *pack.Writer) error {
		var carry func(link pack.Linked) error
		carry = func(link pack.Linked) error {
			if w.Has(link.ID) {
				return nil
			}
			if link.Base >= 0 && !live[links[link.Base].ID] {
				return b.repo.addAfresh(w, from, link)
			}
			if link.Base >= 0 {
				if err := carry(links[link.Base]); err != nil {
					return err
				}
			}
			_, err := w.Carry(reader, link.Offset)
			return err
		}
		for _, link := range links {
			if !wanted(link.ID) {
				continue
			}
			if err := cmp.Or(carry(link), ctx.Err()); err != nil {
				return err
			}
		}
		return nil
	})
}

// addAfresh stores whole an object that was a delta.
func (r *Repo) addAfresh(w *pack.Writer, from *pack.Pack, link pack.Linked) error {
	object, err := openPacked(from, link.Offset)
	if err != nil {
		return err
	}
	defer object.close()
	content, err := r.content(object)
	if err != nil {
		return err
	}
	size := content.Size()
	if err := checked(io.Discard, link.ID, object.kind, size, writing(content)); err != nil {
		return pack.DamageError{Path: from.Path, Offset: link.Offset, Cause: err}
	}
	return w.Add(pack.Object{ID: link.ID, Type: object.kind, Size: size}, func(out io.Writer) error {
		return pack.Deflate(out, io.NewSectionReader(content, 0, size), size)
	})
}
