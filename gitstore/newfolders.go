package gitstore

import (
	"os"
	"path"
	"path/filepath"

	"github.com/datamirror/datamirror/gitstore/disk"
)

// stagedFolder is the updates of one work-tree folder whose staged files lie together, under their own names.
type stagedFolder struct {
	dir     string
	updates []*fileUpdate
}

// findStagedFolders prepares for moveFolder.
func (c *checkout) findStagedFolders(updates []fileUpdate) {
	c.stagedFolders = map[string]*stagedFolder{}
	for i := range updates {
		u := &updates[i]
		// A file that we had before may have been left out of the work tree on purpose.
		if u.id.IsZero() || len(u.ours) > 1 || !u.ours[0].IsZero() {
			continue
		}
		dir, name := filepath.Split(c.staged(u.path, u.id))
		if name != path.Base(u.path) {
			continue
		}
		folder := c.stagedFolders[path.Dir(u.path)]
		if folder == nil {
			folder = &stagedFolder{dir: dir}
			c.stagedFolders[path.Dir(u.path)] = folder
		}
		if folder.dir == dir {
			folder.updates = append(folder.updates, u)
		}
	}
}

// moveFolder creates the missing folder dir, with its files, by one rename, which takes a tenth
// off a first sync of many files. It declines unless the staged folder holds those files alone.
func (c *checkout) moveFolder(dir string) bool {
	folder := c.stagedFolders[dir]
	if folder == nil {
		return false
	}
	staged, err := os.Open(folder.dir)
	if err != nil {
		return false
	}
	names, err := staged.Readdirnames(-1)
	if staged.Close(); err != nil || len(names) != len(folder.updates) || disk.Rename(filepath.Clean(folder.dir), c.repo.WorkPath(dir)) != nil {
		return false
	}
	for _, u := range folder.updates {
		u.arrived = true
	}
	return true
}
