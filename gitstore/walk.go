package gitstore

import (
	"errors"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// Mode is an entry's kind and permissions, as git stores them.
type Mode = filemode.FileMode

// IsPlainFile is false for a folder, a link and a submodule.
func (e Entry) IsPlainFile() bool { return e.Mode.IsRegular() || e.Mode == filemode.Executable }

// IsStored is false for no entry, and for a submodule, whose commit lies in another repository.
func (e Entry) IsStored() bool { return !e.ID.IsZero() && e.Mode != filemode.Submodule }

// Ancestry returns tip and all its ancestors, each after its parents. It stops
// at the commits for which known, if set, is true. The order depends on the graph's shape alone.
func (r *Repo) Ancestry(tip ID, known func(ID) bool) (commits []*Commit, err error) {
	var stack []*Commit
	seen := map[ID]bool{}
	isNew := func(id ID) bool { return !id.IsZero() && !seen[id] && (known == nil || !known(id)) }
	for next := tip; isNew(next) || len(stack) > 0; {
		if isNew(next) {
			commit, err := r.ReadCommit(next)
			if err != nil {
				return nil, err
			}
			seen[next], stack = true, append(stack, commit)
		}
		top := stack[len(stack)-1]
		if i := slices.IndexFunc(top.Parents, isNew); i >= 0 {
			next = top.Parents[i]
		} else {
			commits, stack = append(commits, top), stack[:len(stack)-1]
		}
	}
	return commits, nil
}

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
	for len(older)+len(newer) > 0 {
		order := len(newer) - len(older)
		if len(older) > 0 && len(newer) > 0 {
			if older[0] == newer[0] {
				older, newer = older[1:], newer[1:]
				continue
			}
			order = compareEntries(older[0], newer[0])
		}
		var entry Entry
		if order <= 0 {
			entry, older = Entry{Name: older[0].Name, Mode: older[0].Mode}, older[1:]
		}
		if order >= 0 {
			entry, newer = newer[0], newer[1:]
		}
		if visit(dir, entry); !entry.IsDir() {
			continue
		}
		if path := Join(dir, entry.Name); s.Enter == nil || s.Enter(path) {
			err = errors.Join(err, s.step(path, entry.ID, visit))
		}
	}
	return err
}
