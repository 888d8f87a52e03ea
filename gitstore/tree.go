package gitstore

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

const dirMode = filemode.Dir

// A walk through history reads each tree twice, as the new side and then as the old. So the last few large ones are kept.
const (
	largeFolder = 500
	keptTrees   = 4
)

// Entry is one name in a folder of a commit.
type Entry struct {
	Name string
	Mode filemode.FileMode
	ID   ID
}

// IsDir reports whether the entry is a folder.
func (e Entry) IsDir() bool { return e.Mode == dirMode }

// compareEntries is git's order, in which a folder's name ends in a slash.
func compareEntries(a, b Entry) int {
	n := min(len(a.Name), len(b.Name))
	if order := strings.Compare(a.Name[:n], b.Name[:n]); order != 0 {
		return order
	}
	return cmp.Compare(a.byteAt(n), b.byteAt(n))
}

func (e Entry) byteAt(i int) int {
	switch {
	case i < len(e.Name):
		return int(e.Name[i])
	case e.IsDir():
		return '/'
	}
	return -1
}

func (e Entry) appendTo(tree []byte) []byte {
	if e.Mode == filemode.Regular {
		tree = append(tree, "100644"...)
	} else {
		tree = strconv.AppendUint(tree, uint64(e.Mode), 8)
	}
	tree = append(append(tree, ' '), e.Name...)
	return append(append(tree, 0), e.ID[:]...)
}

// parseTree shares one string among all names, which matters in a folder of 200,000 files.
func parseTree(text string) ([]Entry, bool) {
	entries := make([]Entry, 0, len(text)/40)
	for text != "" {
		entry := Entry{Mode: filemode.Regular}
		mode, rest, _ := strings.Cut(text, " ")
		if mode != "100644" {
			parsed, err := strconv.ParseUint(mode, 8, 32)
			if err != nil {
				return nil, false
			}
			entry.Mode = filemode.FileMode(parsed)
		}
		if entry.Name, rest, _ = strings.Cut(rest, "\x00"); len(rest) < len(entry.ID) {
			return nil, false
		}
		text = rest[copy(entry.ID[:], rest):]
		entries = append(entries, entry)
	}
	return entries, true
}

// ReadTree returns a folder's entries in git's order. The zero id is the empty folder.
// The caller must not change them.
func (r *Repo) ReadTree(id ID) ([]Entry, error) {
	if id.IsZero() || id == emptyTree {
		return nil, nil
	}
	if entries, found := r.trees.Get(id); found {
		return entries, nil
	}
	text, err := r.readText(id, plumbing.TreeObject)
	if err != nil {
		return nil, err
	}
	entries, ok := parseTree(text)
	if !ok {
		return nil, fmt.Errorf("tree %s is malformed", id)
	}
	if len(entries) >= largeFolder {
		r.trees.Add(id, entries)
	}
	return entries, nil
}

var emptyTree = idOf(plumbing.TreeObject, nil)

// findEntry looks for a file or a folder of the given name.
func findEntry(entries []Entry, name string) (Entry, bool) {
	for _, mode := range [...]filemode.FileMode{filemode.Regular, dirMode} {
		if i, found := slices.BinarySearchFunc(entries, Entry{Name: name, Mode: mode}, compareEntries); found {
			return entries[i], true
		}
	}
	return Entry{}, false
}

// Join appends a name to a tree's path, in which the root is "".
func Join(dir, name string) string {
	if dir == "" || name == "" {
		return dir + name
	}
	return dir + "/" + name
}

// Mode is an entry's kind and permissions, as git stores them.
type Mode = filemode.FileMode

// IsPlainFile is false for a folder, a link and a submodule.
func (e Entry) IsPlainFile() bool { return e.Mode.IsRegular() || e.Mode == filemode.Executable }

// IsStored is false for no entry, and for a submodule, whose commit lies in another repository.
func (e Entry) IsStored() bool { return !e.ID.IsZero() && e.Mode != filemode.Submodule }

func appendEntries(tree []byte, entries []Entry) []byte {
	tree = slices.Grow(tree, encodedSize(entries...))
	for _, entry := range entries {
		tree = entry.appendTo(tree)
	}
	return tree
}

func encodedSize(entries ...Entry) (size int) {
	for _, e := range entries {
		octalDigits := (bits.Len32(uint32(e.Mode)|1) + 2) / 3
		size += octalDigits + len(" ") + len(e.Name) + len("\x00") + len(e.ID)
	}
	return size
}
