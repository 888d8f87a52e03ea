package gitstore

import (
	"errors"
	"iter"
)

// Stepper goes from tree to tree, and reads only the folders that changed.
type Stepper struct {
	// Enter, if set, says which folders to go into.
	Enter func(dir string) bool

	repo    *Repo
	root    ID
	folders map[string][]Entry
}

// NewStepper returns a stepper that stands at the empty tree.
func (r *Repo) NewStepper() *Stepper { return &Stepper{repo: r, folders: map[string][]Entry{}} }

// Step moves to a tree, and visits each file and folder that differs from the one
// before. One that went has the zero ID. A folder that cannot be read counts as empty, and is reported at the end.
func (s *Stepper) Step(tree ID, visit func(dir string, entry Entry)) error {
	if tree == s.root {
		return nil
	}
	s.root = tree
	return s.step("", tree, visit)
}

func (s *Stepper) step(dir string, tree ID, visit func(dir string, entry Entry)) error {
	older := s.folders[dir]
	newer, err := s.repo.ReadTree(tree)
	if s.folders[dir] = newer; newer == nil {
		delete(s.folders, dir)
	}
	for _, entry := range differences(older, newer) {
		if visit(dir, entry); !entry.IsDir() {
			continue
		}
		if path := Join(dir, entry.Name); s.Enter == nil || s.Enter(path) {
			err = errors.Join(err, s.step(path, entry.ID, visit))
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
		for old, current := range differences(older, newer) {
			switch path := Join(dir, current.Name); {
			case old.ID == current.ID: // only the mode differs
			case !current.IsDir():
				changes = append(changes, Change{path, old.ID, current.ID})
			case enter == nil || enter(path):
				if err := diff(path, old.ID, current.ID); err != nil {
					return err
				}
			}
		}
		return nil
	}
	if oldTree == newTree {
		return nil, nil
	}
	err := diff("", oldTree, newTree)
	return changes, err
}

// differences yields each name whose entries differ in two sorted folders. On the side that lacks it, its ID is zero.
func differences(older, newer []Entry) iter.Seq2[Entry, Entry] {
	return func(yield func(old, current Entry) bool) {
		for older, newer := older, newer; len(older)+len(newer) > 0; {
			order := len(newer) - len(older)
			if len(older) > 0 && len(newer) > 0 {
				if older[0] == newer[0] {
					older, newer = older[1:], newer[1:]
					continue
				}
				order = compareEntries(older[0], newer[0])
			}
			var old, current Entry
			if order <= 0 {
				old, current, older = older[0], Entry{Name: older[0].Name, Mode: older[0].Mode}, older[1:]
			}
			if order >= 0 {
				current, newer = newer[0], newer[1:]
			}
			if !yield(old, current) {
				return
			}
		}
	}
}
