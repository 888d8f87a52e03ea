package gitstore

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// Root is something that keeps an object alive: a ref, a HEAD, a stash, an operation under way, or a staged file.
type Root struct {
	// Name is a ref, "stash@{N}", or a file below the git folder.
	Name string
	// Staged is the path of a file in the index that Name names.
	Staged string
	ID     ID
}

// operationFiles name the commits that a merge, rebase or the like will come back to.
var operationFiles = []string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge/orig-head", "rebase-merge/autostash", "rebase-apply/orig-head", "rebase-apply/autostash", "MERGE_AUTOSTASH"}

// stateDirs returns the folders, below the git folder, that hold the HEAD and index of a work tree.
func (r *Repo) stateDirs() []string {
	linked, _ := fs.Glob(os.DirFS(r.GitDir), "worktrees/*") // the pattern is valid
	return append([]string{""}, linked...)
}

// Roots returns them all. Symbolic refs are left out, since their targets are among them.
func (r *Repo) Roots() (roots []Root, err error) {
	var names []string
	for _, dir := range r.stateDirs() {
		refs, err := r.RefNames(path.Join(dir, "refs") + "/")
		if err != nil {
			return nil, err
		}
		names = append(names, slices.Sorted(maps.Keys(refs))...)
		for _, file := range append([]string{"HEAD"}, operationFiles...) {
			names = append(names, path.Join(dir, file))
		}
		staged, err := r.stagedRoots(path.Join(dir, "index"))
		if err != nil {
			return nil, err
		}
		roots = append(roots, staged...)
	}
	for _, name := range names {
		text, _ := os.ReadFile(r.path(name)) // Ref looks among the packed refs, and reports other errors
		if strings.HasPrefix(string(text), symbolicPrefix) {
			continue
		}
		ids := idsIn(string(text))
		if len(ids) == 0 {
			id, err := r.Ref(name)
			if err != nil {
				return nil, err
			}
			ids = append(ids, id)
		}
		for _, id := range slices.DeleteFunc(ids, ID.IsZero) {
			roots = append(roots, Root{Name: name, ID: id})
		}
	}
	return append(roots, r.stashRoots()...), nil
}

// idsIn returns the ids that a text starts with.
func idsIn(text string) (ids []ID) {
	for field := range strings.FieldsSeq(text) {
		id, ok := ParseID(field)
		if !ok {
			break
		}
		ids = append(ids, id)
	}
	return ids
}

// stashRoots reads the one reflog whose entries are the user's work rather than a memory of it.
func (r *Repo) stashRoots() (roots []Root) {
	text, _ := os.ReadFile(r.path("logs/refs/stash")) // no log, no stash
	for _, line := range slices.Backward(slices.Collect(strings.Lines(string(text)))) {
		if ids := idsIn(line); len(ids) >= 2 {
			roots = append(roots, Root{Name: fmt.Sprintf("stash@{%d}", len(roots)), ID: ids[1]})
		}
	}
	return roots
}

func (r *Repo) stagedRoots(name string) (roots []Root, err error) {
	entries, err := r.readIndexFile(name)
	for _, entry := range entries {
		// A file that is only announced has the id of the empty blob, stored or not.
		if entry.Mode != uint32(filemode.Submodule) && r.Has(entry.ID) {
			roots = append(roots, Root{name, entry.Path, entry.ID})
		}
	}
	return roots, err
}
