package gitstore

import (
	"strings"
	"sync"
)

// Snapshot looks up paths in one commit's tree, reading each folder once. It is safe for concurrent use.
type Snapshot struct {
	// Root is zero for the state before the first commit.
	Root ID

	repo    *Repo
	folders sync.Map // ID to func() ([]Entry, error)
}

// Snapshot returns the files below the tree root.
func (r *Repo) Snapshot(root ID) *Snapshot { return &Snapshot{Root: root, repo: r} }

func (s *Snapshot) read(id ID) ([]Entry, error) {
	load, found := s.folders.Load(id)
	if !found {
		load, _ = s.folders.LoadOrStore(id, sync.OnceValues(func() ([]Entry, error) { return s.repo.ReadTree(id) }))
	}
	return load.(func() ([]Entry, error))()
}

// Lookup returns the file or folder at path. Its ID is zero if there is none.
func (s *Snapshot) Lookup(path string) (Entry, error) {
	entry := Entry{Mode: dirMode, ID: s.Root}
	for path != "" {
		if !entry.IsDir() {
			return Entry{}, nil
		}
		entries, err := s.read(entry.ID)
		if err != nil {
			return Entry{}, err
		}
		var name string
		name, path, _ = strings.Cut(path, "/")
		entry, _ = findEntry(entries, name)
	}
	return entry, nil
}

// File returns the blob at path, or the zero ID.
func (s *Snapshot) File(path string) (ID, error) {
	entry, err := s.Lookup(path)
	if entry.IsDir() {
		return ID{}, err
	}
	return entry.ID, err
}

// List returns the entries of the folder at dir, if there is one. The caller must not change them.
func (s *Snapshot) List(dir string) ([]Entry, error) {
	entry, err := s.Lookup(dir)
	if !entry.IsDir() {
		return nil, err
	}
	return s.read(entry.ID)
}

// Walk visits the files below dir in path order. If enter is set, it says which folders to go into.
func (s *Snapshot) Walk(dir string, enter func(dir string) bool, visit func(path string, file Entry) error) error {
	entries, err := s.List(dir)
	for _, entry := range entries {
		if path := Join(dir, entry.Name); !entry.IsDir() {
			err = visit(path, entry)
		} else if enter == nil || enter(path) {
			err = s.Walk(path, enter, visit)
		}
		if err != nil {
			break
		}
	}
	return err
}

// Change is a file that differs between two trees. A side that lacks it has the zero ID.
type Change struct {
	Path     string
	Old, New ID
}

// Diff returns the files that differ between two trees, in path order.
// If enter is set, it says which folders to go into.
func (r *Repo) Diff(oldTree, newTree ID, enter func(dir string) bool) ([]Change, error) {
	var changes []Change
	var diff func(dir string, oldTree, newTree ID) error
	diff = func(dir string, oldTree, newTree ID) error {
		older, err := r.ReadTree(oldTree)
		if err != nil {
			return err
		}
		newer, err := r.ReadTree(newTree)
		if err != nil {
			return err
		}
		return eachPair(older, newer, func(entry Entry, oldID, newID ID) error {
			if oldID == newID {
				return nil
			}
			if path := Join(dir, entry.Name); !entry.IsDir() {
				changes = append(changes, Change{path, oldID, newID})
			} else if enter == nil || enter(path) {
				return diff(path, oldID, newID)
			}
			return nil
		})
	}
	if oldTree == newTree {
		return nil, nil
	}
	err := diff("", oldTree, newTree)
	return changes, err
}

// eachPair merges two sorted folders, visiting each entry with its id on either side.
func eachPair(older, newer []Entry, visit func(entry Entry, oldID, newID ID) error) (err error) {
	for err == nil && len(older)+len(newer) > 0 {
		order := len(newer) - len(older)
		if len(older) > 0 && len(newer) > 0 {
			order = compareEntries(older[0], newer[0])
		}
		switch {
		case order < 0:
			err, older = visit(older[0], older[0].ID, ID{}), older[1:]
		case order > 0:
			err, newer = visit(newer[0], ID{}, newer[0].ID), newer[1:]
		default:
			err, older, newer = visit(newer[0], older[0].ID, newer[0].ID), older[1:], newer[1:]
		}
	}
	return err
}
