package gitstore

import (
	"iter"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// History yields the commits from tip back along first parents. It ends after an error.
func (r *Repo) History(tip ID) iter.Seq2[*Commit, error] {
	return func(yield func(*Commit, error) bool) {
		for id := tip; !id.IsZero(); {
			commit, err := r.ReadCommit(id)
			if !yield(commit, err) || err != nil {
				return
			}
			id = commit.Parent()
		}
	}
}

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

// Reach visits the objects that root leads to, some more than once, short of the commits for which known is true.
func (r *Repo) Reach(root ID, known func(ID) bool, visit func(ID)) error {
	if known(root) {
		return nil
	}
	var kind plumbing.ObjectType
	if err := r.withObject(root, plumbing.AnyObject, func(object *stored) error { kind = object.kind; return nil }); err != nil {
		return err
	}
	stepper := r.NewStepper()
	step := func(tree ID) error {
		visit(tree)
		return stepper.Step(tree, func(_ string, entry Entry) {
			if entry.IsStored() {
				visit(entry.ID)
			}
		})
	}
	switch kind {
	case plumbing.TagObject:
		text, err := r.readText(root, kind)
		if err != nil {
			return err
		}
		visit(root)
		target, _, _ := strings.Cut(strings.TrimPrefix(text, "object "), "\n")
		return r.Reach(plumbing.NewHash(target), known, visit)
	case plumbing.TreeObject:
		return step(root)
	case plumbing.CommitObject:
		commits, err := r.Ancestry(root, known)
		for _, commit := range commits {
			visit(commit.ID)
			if err := step(commit.Tree); err != nil {
				return err
			}
		}
		return err
	}
	visit(root)
	return nil
}
