package gitstore

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"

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

// expungePacks replaces the packs that hold a dead object.
func (r *Repo) expungePacks(ctx context.Context, packs []*pack.Pack, live map[ID]bool) error {
	var victims, clean []*pack.Pack
	for _, p := range packs {
		if holdsAny(p, func(id ID) bool { return !live[id] }) {
			victims = append(victims, p)
		} else {
			clean = append(clean, p)
		}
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

// Dependents counts the other objects that are stored as a delta on one of the given ones.
func (r *Repo) Dependents(bases map[ID]bool) (int, error) {
	dependents := map[ID]bool{}
	for _, p := range r.packs.all() {
		if !holdsAny(p, func(id ID) bool { return bases[id] }) {
			continue
		}
		reader := p.Reader()
		links, err := reader.Links()
		if reader.Close(); err != nil {
			return 0, err
		}
		for _, link := range links {
			if link.Base >= 0 && bases[links[link.Base].ID] && !bases[link.ID] {
				dependents[link.ID] = true
			}
		}
	}
	return len(dependents), nil
}

func holdsAny(p *pack.Pack, wanted func(ID) bool) bool {
	for entry := range p.Entries() {
		if wanted(entry.ID) {
			return true
		}
	}
	return false
}
