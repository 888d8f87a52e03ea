package changes

import (
	"cmp"
	"maps"
	"slices"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/archive"
	"github.com/datamirror/datamirror/mirror/feed"
	"github.com/datamirror/datamirror/mirror/message"
)

// cursor is how far a folder has come. It is a stored format. The folder's
// files cannot serve instead, since loaders delete them.
type cursor struct {
	Format Format `json:"format"`
	Sync   mark   `json:"sync"`
	// Outputs are that sync's files. One whose staged copy still exists has not appeared yet.
	Outputs []string `json:"outputs"`

	Datasets map[string]bool `json:"datasets"`
	// Spellings are, for each output folder, its columns as first written, by their lower-case names.
	Spellings map[string]map[string]string `json:"spellings"`
	// Tables are the files whose records a loader holds.
	Tables map[string]bool `json:"tables"`
	// Behind are the files of which a loader holds an older version than the sync's, with its blob.
	// That is empty if the loader holds none, or one that was purged.
	Behind map[string]string `json:"behind"`
}

func newCursor() *cursor {
	return &cursor{Datasets: map[string]bool{}, Spellings: map[string]map[string]string{}, Tables: map[string]bool{}, Behind: map[string]string{}}
}

// mark tells a sync from another mirror's.
type mark struct {
	Seq    int    `json:"seq"`
	Commit string `json:"commit"`
	Source string `json:"source"`
}

func markOf(sync archive.Sync) mark {
	return mark{sync.Seq, sync.ID.String(), sync.Source}
}

// adopt moves to the sync as a purge rewrote it. History no longer shows the removal of a purged table, so that falls behind.
func (c *cursor) adopt(rewritten mark, files *gitstore.Snapshot) error {
	c.Sync = rewritten
	for path := range c.Tables {
		id, err := files.File(path)
		if err != nil {
			return err
		}
		if _, behind := c.Behind[path]; id.IsZero() && !behind {
			c.Behind[path] = ""
		}
	}
	return nil
}

// learn notes the datasets that a sync changed.
func (c *cursor) learn(sync archive.Sync) {
	text, _ := message.Parse(sync.Message)
	for _, dataset := range text.Datasets {
		if dataset.Name != message.Outside {
			c.Datasets[dataset.Name] = true
		}
	}
}

// rootFolder takes the changes of the files at the mirror's root.
const rootFolder = "_root"

// folderOf returns where a file's changes go: under its dataset, or else its own folder.
func (c *cursor) folderOf(path string) string {
	for _, dir := range feed.Ancestors(path) {
		if c.Datasets[dir] {
			return cmp.Or(dir, rootFolder)
		}
	}
	return cmp.Or(feed.Parent(path), rootFolder)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
