package gitstore

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/datamirror/datamirror/gitstore/delta"
	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/gitstore/pack"
)

// A smaller tree is stored whole: its chain would cost more to carry than it saves.
const deltifyTreesFrom = 1 << 10

// Edit sets the file at Path to a blob, or removes it if ID is zero.
type Edit struct {
	Path string
	ID   ID
}

// EditTree stores and returns the tree that the edits make of a snapshot. It
// rebuilds only the folders that they touch, and drops those that become empty.
func (b *Batch) EditTree(from *Snapshot, edits []Edit) (ID, error) {
	slices.SortFunc(edits, func(a, b Edit) int { return strings.Compare(a.Path, b.Path) })
	root, err := b.editFolder(from, from.Root, 0, edits)
	if err == nil && root.IsZero() {
		return emptyTree, b.addWhole(pack.Object{ID: emptyTree, Type: plumbing.TreeObject}, bytes.NewReader(nil))
	}
	return root, err
}

// editFolder applies edits whose paths name this folder in their first depth bytes.
func (b *Batch) editFolder(from *Snapshot, id ID, depth int, edits []Edit) (ID, error) {
	older, err := from.read(id)
	if err != nil {
		return ID{}, err
	}
	var updates []Entry
	for len(edits) > 0 {
		name, _, nested := strings.Cut(edits[0].Path[depth:], "/")
		update, count := Entry{name, filemode.Regular, edits[0].ID}, 1
		if nested {
			prefix := edits[0].Path[:depth+len(name)+1]
			for count < len(edits) && strings.HasPrefix(edits[count].Path, prefix) {
				count++
			}
			old, _ := findEntry(older, name)
			if !old.IsDir() {
				old.ID = ID{}
			}
			update.Mode = dirMode
			if update.ID, err = b.editFolder(from, old.ID, len(prefix), edits[:count]); err != nil {
				return ID{}, err
			}
		}
		updates, edits = append(updates, update), edits[count:]
	}
	return b.addFolder(id, older, updates)
}

// addFolder merges updates into a folder, and makes the delta from its old tree along the way.
func (b *Batch) addFolder(oldID ID, older, updates []Entry) (ID, error) {
	type span struct{ oldAt, newAt, length int }
	var kept []span
	var oldSize int
	var scratch []byte
	tree := make([]byte, 0, (len(older)+len(updates))*48)
	newer := make([]Entry, 0, len(older)+len(updates))
	for len(older)+len(updates) > 0 {
		if len(updates) == 0 || len(older) > 0 && compareEntries(older[0], updates[0]) < 0 {
			start := len(tree)
			tree, newer, older = older[0].appendTo(tree), append(newer, older[0]), older[1:]
			kept = append(kept, span{oldSize, start, len(tree) - start})
			oldSize += len(tree) - start
			continue
		}
		update, start := updates[0], len(tree)
		if updates = updates[1:]; !update.ID.IsZero() {
			tree, newer = update.appendTo(tree), append(newer, update)
		}
		if len(older) > 0 && compareEntries(older[0], update) == 0 {
			scratch = older[0].appendTo(scratch[:0])
			if !update.ID.IsZero() && update.Mode == older[0].Mode {
				kept = append(kept, span{oldSize, start, len(scratch) - len(update.ID)})
			}
			oldSize, older = oldSize+len(scratch), older[1:]
		}
	}
	if len(newer) == 0 {
		return ID{}, nil
	}
	for _, entry := range newer {
		if !entry.IsDir() {
			continue
		}
		if twin, _ := findEntry(newer, entry.Name); !twin.IsDir() {
			return ID{}, fmt.Errorf("%q would be both a file and a folder", entry.Name)
		}
	}
	object := pack.Object{ID: idOf(plumbing.TreeObject, tree), Type: plumbing.TreeObject, Size: int64(len(tree))}
	changes := &disk.Spool{Limit: 2 * len(tree)}
	// A tree that another program wrote with odd modes does not encode back to its own bytes.
	if storedSize, _ := b.repo.objectSize(oldID, plumbing.TreeObject); len(tree) >= deltifyTreesFrom && storedSize == int64(oldSize) {
		builder, done := delta.NewBuilder(changes, oldSize, len(tree)), 0
		for _, s := range kept {
			builder.Insert(tree[done:s.newAt])
			builder.Copy(s.oldAt, s.length)
			done = s.newAt + s.length
		}
		builder.Insert(tree[done:])
		if err := builder.Close(); err != nil {
			return ID{}, err
		}
	}
	return object.ID, b.add(object, bytes.NewReader(tree), oldID, changes)
}
