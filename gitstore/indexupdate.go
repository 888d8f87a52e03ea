package gitstore

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/gitstore/index"
	"github.com/datamirror/datamirror/mirror/parallel"
)

// indexed returns what the index said of a path before the update.
func (c *checkout) indexed(path string) *index.Entry {
	if i, found := slices.BinarySearchFunc(c.entries, index.Entry{Path: path}, index.ByPath); found {
		return &c.entries[i]
	}
	return nil
}

// rebuildIndex makes up for a lost index: it lists the files of tree that no
// update covers, checks them against the work tree, and writes the missing ones.
func (c *checkout) rebuildIndex(tree ID, updates []fileUpdate) error {
	c.entries, c.afterRestart = nil, false
	err := c.repo.Snapshot(tree).Walk("", nil, func(path string, file Entry) error {
		if _, covered := slices.BinarySearchFunc(updates, path, func(u fileUpdate, path string) int { return strings.Compare(u.path, path) }); !covered {
			c.entries = append(c.entries, index.Entry{Path: path, ID: file.ID, Mode: uint32(file.Mode)})
		}
		return nil
	})
	parallel.Each(len(c.entries), func(i int) { c.note(c.refresh(&c.entries[i])) })
	return err
}

func (c *checkout) refresh(entry *index.Entry) error {
	if entry.Mode != uint32(filemode.Regular) {
		return nil
	}
	file := c.repo.WorkPath(entry.Path)
	info, err := os.Lstat(file)
	switch {
	case errors.Is(err, fs.ErrNotExist) && c.ensureFolder(path.Dir(entry.Path)) == nil:
		return c.replace(&fileUpdate{path: entry.Path, id: entry.ID}, nil, nil, entry)
	case err == nil && c.identify(file, nil, info) == entry.ID:
		entry.Stat = disk.StatOf(info)
	}
	return nil
}

// encodeIndex merges the updates into the entries.
func (c *checkout) encodeIndex(updates []fileUpdate) []byte {
	merged, older := make([]index.Entry, 0, len(c.entries)+len(updates)), c.entries
	keepOne := func() {
		entry := older[0]
		// Git doubts an entry that is as new as its index. A newer index would end that doubt, so
		// the entry is marked as git itself does it.
		if int64(entry.Stat.ModSec) >= c.indexTime.Unix() && !c.indexTime.IsZero() {
			entry.Stat.Size = 0
		}
		merged, older = append(merged, entry), older[1:]
	}
	for _, u := range updates {
		if u.entry == nil {
			continue
		}
		for len(older) > 0 && older[0].Path < u.path {
			keepOne()
		}
		for len(older) > 0 && older[0].Path == u.path {
			older = older[1:]
		}
		if !u.id.IsZero() {
			merged = append(merged, *u.entry)
		}
	}
	for len(older) > 0 {
		keepOne()
	}
	return index.Encode(merged, c.repo.cachedTree("", 0, merged))
}

// cachedTree describes the folder that entries name in their first depth bytes.
func (r *Repo) cachedTree(name string, depth int, entries []index.Entry) index.Tree {
	tree, valid := index.Tree{Name: name, Entries: len(entries)}, true
	var encoded []byte
	for len(entries) > 0 {
		first, count := &entries[0], 1
		entry := Entry{Mode: filemode.FileMode(first.Mode), ID: first.ID}
		var nested bool
		if entry.Name, _, nested = strings.Cut(first.Path[depth:], "/"); nested {
			prefix := first.Path[:depth+len(entry.Name)+1]
			for count < len(entries) && strings.HasPrefix(entries[count].Path, prefix) {
				count++
			}
			subtree := r.cachedTree(entry.Name, len(prefix), entries[:count])
			tree.Subtrees, entry.Mode, entry.ID = append(tree.Subtrees, subtree), dirMode, subtree.ID
		}
		valid = valid && first.Committable() && !entry.ID.IsZero()
		encoded, entries = entry.appendTo(encoded), entries[count:]
	}
	if id := idOf(plumbing.TreeObject, encoded); valid && r.Has(id) {
		tree.ID = id
	}
	return tree
}

func (r *Repo) readIndexFile(name string) ([]index.Entry, error) {
	data, err := os.ReadFile(r.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	entries, err := index.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.path(name), err)
	}
	return entries, nil
}

func (c *checkout) readIndex() error {
	info, err := os.Stat(c.repo.path("index"))
	if err == nil {
		c.indexTime = info.ModTime()
		c.entries, err = c.repo.readIndexFile("index")
	}
	return err
}
