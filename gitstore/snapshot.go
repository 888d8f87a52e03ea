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
