package mirror

import (
	"cmp"
	"slices"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/feed"
	"github.com/datamirror/datamirror/mirror/message"
	"github.com/datamirror/datamirror/mirror/state"
)

// refuseConflicts drops new files that would make one name both a file and a
// folder, which a bucket allows and git does not. What is committed stays; between two newcomers, the folder wins.
func (r *run) refuseConflicts(verdicts []*verdict) error {
	tip := r.tipFiles()
	removed, newFolders := map[string]bool{}, map[string]bool{}
	for _, v := range verdicts {
		for _, edit := range v.edits {
			if edit.ID.IsZero() {
				removed[edit.Path] = true
				continue
			}
			for dir := feed.Parent(edit.Path); dir != "" && !newFolders[dir]; dir = feed.Parent(dir) {
				newFolders[dir] = true
			}
		}
	}
	var failure error
	conflicts := func(path string) (conflict bool) {
		if id, err := tip.File(path); err != nil || !id.IsZero() {
			failure = cmp.Or(failure, err)
			return false
		}
		for dir := feed.Parent(path); dir != "" && !conflict; dir = feed.Parent(dir) {
			id, err := tip.File(dir)
			conflict, failure = !id.IsZero() && !removed[dir], cmp.Or(failure, err)
		}
		failure = cmp.Or(failure, tip.Walk(path, nil, func(below string, _ gitstore.Entry) error {
			conflict = conflict || !removed[below]
			return nil
		}))
		return conflict || newFolders[path]
	}
	for _, v := range verdicts {
		dropped := map[string]bool{}
		v.edits = slices.DeleteFunc(v.edits, func(edit gitstore.Edit) bool {
			if edit.ID.IsZero() || !conflicts(edit.Path) {
				return false
			}
			r.refuse(v.area, edit.Path, state.NameConflict, "a file and a folder have the same name")
			delete(r.findings, edit.Path)
			delete(v.logs, edit.Path)
			dropped[edit.Path] = true
			return true
		})
		v.files = slices.DeleteFunc(v.files, func(file message.File) bool { return dropped[file.Path] })
	}
	return failure
}

func (r *run) tipFiles() *gitstore.Snapshot {
	if r.tip.Tree == r.vendor.Root {
		return r.vendor
	}
	return r.Repo.Snapshot(r.tip.Tree)
}
