package gitstore

import (
	"bytes"
	"io"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/datamirror/datamirror/gitstore/pack"
)

// TreeFilter stores a history's trees without some files. Given them oldest first,
// it stores each as a delta on the last that it made, since the originals are about to go.
type TreeFilter struct {
	batch *Batch
	drop  *Overlay
	last  map[*Overlay]*filtered
}

// filtered is the newest version of one folder, and the chain that ends in it.
type filtered struct {
	from, id      ID
	entries       []Entry
	depth         int
	whole, deltas int64
}

// NewTreeFilter returns the filter that drops the paths of an overlay.
func (b *Batch) NewTreeFilter(drop *Overlay) *TreeFilter {
	return &TreeFilter{b, drop, map[*Overlay]*filtered{}}
}

// Filter returns what is left of a commit's tree.
func (f *TreeFilter) Filter(tree ID) (ID, error) {
	id, err := f.folder(tree, f.drop)
	if err == nil && id.IsZero() {
		return f.batch.EditTree(f.batch.repo.Snapshot(id), nil)
	}
	return id, err
}

// folder returns the zero ID if nothing is left.
func (f *TreeFilter) folder(tree ID, drop *Overlay) (ID, error) {
	last := f.last[drop]
	if last != nil && last.from == tree {
		return last.id, nil
	}
	entries, err := f.batch.repo.ReadTree(tree)
	if err != nil {
		return ID{}, err
	}
	entries = slices.Clone(entries)
	for i, entry := range entries {
		if !entry.IsDir() {
			if _, dropped := drop.files[entry.Name]; dropped {
				entries[i].ID = ID{}
			}
		} else if below := drop.folders[entry.Name]; below != nil {
			if entries[i].ID, err = f.folder(entry.ID, below); err != nil {
				return ID{}, err
			}
		}
	}
	next := &filtered{from: tree, entries: slices.DeleteFunc(entries, func(e Entry) bool { return e.ID.IsZero() })}
	if f.last[drop] = next; len(next.entries) > 0 {
		err = f.store(next, last)
	}
	return next.id, err
}

func (f *TreeFilter) store(next, last *filtered) error {
	data := appendEntries(nil, next.entries)
	if next.id = idOf(plumbing.TreeObject, data); last != nil && last.id == next.id {
		next.depth, next.whole, next.deltas = last.depth, last.whole, last.deltas
		return nil
	}
	if f.batch.repo.Has(next.id) {
		return nil
	}
	return f.batch.write(&f.batch.small, func(w *pack.Writer) error {
		object := pack.Object{ID: next.id, Type: plumbing.TreeObject}
		if last != nil && w.Has(last.id) && len(data) >= deltifyTreesFrom && last.depth < maxDepth && last.deltas <= last.whole {
			var changes bytes.Buffer
			if writeTreeDelta(&changes, last.entries, next.entries, data) == nil && worthwhile(int64(changes.Len()), int64(len(data))) {
				object.Base, data = last.id, changes.Bytes()
			}
		}
		object.Size = int64(len(data))
		before := w.Size()
		err := w.Add(object, func(out io.Writer) error { return pack.Deflate(out, bytes.NewReader(data), object.Size) })
		if next.whole = w.Size() - before; !object.Base.IsZero() {
			next.depth, next.whole, next.deltas = last.depth+1, last.whole, last.deltas+next.whole
		}
		return err
	})
}
