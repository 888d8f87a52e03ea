package archive

import (
	"slices"
	"sync"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/feed"
	"github.com/datamirror/datamirror/mirror/message"
)

// UsersFiles returns a test for whether a file, with the given content, is a
// person's own rather than the vendor's, in the history up to tip. The history is read on first use.
func UsersFiles(repo *gitstore.Repo, tip gitstore.ID) func(path string, id gitstore.ID) (bool, error) {
	load := sync.OnceValues(func() (map[string]gitstore.ID, error) { return usersFiles(repo, tip) })
	return func(path string, id gitstore.ID) (bool, error) {
		files, err := load()
		return !id.IsZero() && files[path] == id, err
	}
}

// vendorChanges returns the data files that differ between two commits, less
// people's own files. from may be all zero. If enter is set, it says which folders to go into.
func vendorChanges(repo *gitstore.Repo, from, to *gitstore.Commit, enter func(dir string) bool) ([]gitstore.Change, error) {
	changes, err := repo.Diff(from.Tree, to.Tree, enter)
	changes = slices.DeleteFunc(changes, func(change gitstore.Change) bool { return feed.IsLog(change.Path) })
	if _, isSync := message.ParseTrailers(to.Message); err != nil || isSync && to.Parent() == from.ID {
		return changes, err
	}
	wasUsers, isUsers := UsersFiles(repo, from.ID), UsersFiles(repo, to.ID)
	vendors := changes[:0]
	for _, change := range changes {
		test, id := isUsers, change.New
		if id.IsZero() {
			test, id = wasUsers, change.Old
		}
		if theirs, err := test(change.Path, id); err != nil {
			return nil, err
		} else if !theirs {
			vendors = append(vendors, change)
		}
	}
	return vendors, nil
}

// usersFiles maps each path that a person added to the content that they last gave it.
func usersFiles(repo *gitstore.Repo, tip gitstore.ID) (map[string]gitstore.ID, error) {
	var theirs []*gitstore.Commit
	for commit, err := range repo.History(tip) {
		if err != nil {
			return nil, err
		}
		if _, isSync := message.ParseTrailers(commit.Message); !isSync {
			theirs = append(theirs, commit)
		}
	}
	files, vendors := map[string]gitstore.ID{}, map[string]bool{}
	for _, commit := range slices.Backward(theirs) {
		before, err := repo.TreeOf(commit.Parent())
		if err != nil {
			return nil, err
		}
		changes, err := repo.Diff(before, commit.Tree, nil)
		if err != nil {
			return nil, err
		}
		for _, change := range changes {
			// Editing a vendor's file, or deleting it and putting it back, does not make it theirs.
			if vendors[change.Path] = vendors[change.Path] || !change.Old.IsZero() && change.Old != files[change.Path]; vendors[change.Path] {
				delete(files, change.Path)
			} else {
				files[change.Path] = change.New
			}
		}
	}
	return files, nil
}

// EditedFiles returns the vendor's files that people changed or deleted in their commits after a sync, up to the tree tip.
func EditedFiles(repo *gitstore.Repo, last Sync, tip gitstore.ID) (edited []gitstore.Change, err error) {
	changes, err := repo.Diff(last.Tree, tip, nil)
	isUsers := UsersFiles(repo, last.ID)
	for _, change := range changes {
		if theirs, err := isUsers(change.Path, change.Old); err != nil {
			return nil, err
		} else if !theirs && !change.Old.IsZero() {
			edited = append(edited, change)
		}
	}
	return edited, err
}
