package gitstore

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// Overlay is a set of files by path, to be taken out of trees or put back. The zero value is empty.
type Overlay struct {
	files   map[string]Entry
	folders map[string]*Overlay
}

// Set puts a file at path. The zero ID takes it away.
func (o *Overlay) Set(path string, mode Mode, id ID) {
	if o.files == nil {
		o.files, o.folders = map[string]Entry{}, map[string]*Overlay{}
	}
	switch name, rest, nested := strings.Cut(path, "/"); {
	case nested:
		if o.folders[name] == nil {
			o.folders[name] = &Overlay{}
		}
		folder := o.folders[name]
		if folder.Set(rest, mode, id); len(folder.files)+len(folder.folders) == 0 {
			delete(o.folders, name)
		}
	case id.IsZero():
		delete(o.files, name)
	default:
		o.files[name] = Entry{name, mode, id}
	}
}

// TreeWith returns the id that a tree would have with the overlays' files added.
// It stores nothing, and fails if a file would take the place of another.
func (r *Repo) TreeWith(tree ID, overlays ...*Overlay) (ID, error) {
	var added []Entry
	folders := map[string][]*Overlay{}
	for _, overlay := range overlays {
		added = slices.AppendSeq(added, maps.Values(overlay.files))
		for name, folder := range overlay.folders {
			folders[name] = append(folders[name], folder)
		}
	}
	if len(added)+len(folders) == 0 {
		return tree, nil
	}
	entries, err := r.ReadTree(tree)
	if err != nil {
		return ID{}, err
	}
	entries = slices.Clone(entries)
	for name, below := range folders {
		folder := &Entry{Name: name, Mode: dirMode}
		i, exists := slices.BinarySearchFunc(entries, *folder, compareEntries)
		if exists {
			folder = &entries[i]
		}
		if folder.ID, err = r.TreeWith(folder.ID, below...); err != nil {
			return ID{}, err
		}
		if !exists {
			added = append(added, *folder)
		}
	}
	slices.SortFunc(added, compareEntries)
	merged := withUpdates(entries, added)
	if len(merged) < len(entries)+len(added) || len(slices.CompactFunc(added, func(a, b Entry) bool { return a.Name == b.Name })) < len(added) {
		return ID{}, fmt.Errorf("tree %s holds one of those names already", tree)
	}
	return idOf(plumbing.TreeObject, appendEntries(nil, merged)), nil
}
