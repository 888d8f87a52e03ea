package gitstore

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/gitstore/pack"
)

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
	return b.addFolder(id, older, withUpdates(older, updates))
}

// addFolder stores a folder's new entries, as a delta on its old tree where that pays. An empty folder is the zero ID.
func (b *Batch) addFolder(oldID ID, older, newer []Entry) (ID, error) {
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
	tree := appendEntries(nil, newer)
	object := pack.Object{ID: idOf(plumbing.TreeObject, tree), Type: plumbing.TreeObject, Size: int64(len(tree))}
	changes := &disk.Spool{Limit: 2 * len(tree)}
	// A tree that another program wrote with odd modes does not encode back to its own bytes.
	if storedSize, _ := b.repo.objectSize(oldID, plumbing.TreeObject); len(tree) >= deltifyTreesFrom && storedSize == int64(encodedSize(older...)) {
		if err := writeTreeDelta(changes, older, newer, tree); err != nil {
			return ID{}, err
		}
	}
	return object.ID, b.add(object, bytes.NewReader(tree), oldID, changes)
}

// withUpdates merges sorted updates into a folder's entries. One with the zero ID removes its name.
func withUpdates(entries, updates []Entry) []Entry {
	merged := make([]Entry, 0, len(entries)+len(updates))
	for _, update := range updates {
		at, replaces := slices.BinarySearchFunc(entries, update, compareEntries)
		if merged, entries = append(merged, entries[:at]...), entries[at:]; replaces {
			entries = entries[1:]
		}
		if !update.ID.IsZero() {
			merged = append(merged, update)
		}
	}
	return append(merged, entries...)
}
