package archive

import (
	"slices"
	"time"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/feed"
	"github.com/datamirror/datamirror/mirror/message"
)

// Datasets returns the outermost folders of a commit that hold a history
// folder. Folders for which known is true are taken for datasets unread, and not returned.
func Datasets(files *gitstore.Snapshot, known func(dir string) bool) (datasets []string, err error) {
	for dirs := []string{""}; len(dirs) > 0; dirs = dirs[1:] {
		if known != nil && known(dirs[0]) {
			continue
		}
		entries, err := files.List(dirs[0])
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(entries, func(e gitstore.Entry) bool { return e.IsDir() && feed.IsHistoryFolder(e.Name) }) {
			datasets = append(datasets, dirs[0])
			continue
		}
		for _, entry := range entries {
			if entry.IsDir() {
				dirs = append(dirs, gitstore.Join(dirs[0], entry.Name))
			}
		}
	}
	slices.Sort(datasets)
	return datasets, nil
}

// LastChange returns when a sync up to tip last changed a dataset's files, or the zero time.
func LastChange(repo *gitstore.Repo, tip gitstore.ID, dataset string) (time.Time, error) {
	for sync, err := range Syncs(repo, tip) {
		if err != nil {
			return time.Time{}, err
		}
		text, _ := message.Parse(sync.Message)
		if slices.ContainsFunc(text.Datasets, func(d message.Dataset) bool { return d.Name == dataset }) {
			return sync.Committer.When, nil
		}
	}
	return time.Time{}, nil
}
