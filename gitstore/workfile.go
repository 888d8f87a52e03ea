package gitstore

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/gitstore/index"
	"github.com/datamirror/datamirror/gitstore/pack"
)

// RescuedDir is the folder below OwnDir that keeps local edits, in a folder for each update.
const RescuedDir = "rescued"

func (c *checkout) update(u *fileUpdate) error {
	indexed := c.indexed(u.path)
	entry := &index.Entry{Path: u.path, ID: u.id, Mode: uint32(filemode.Regular)}
	if !u.id.IsZero() && (indexed == nil || !indexed.Skipped()) {
		_ = c.ensureFolder(path.Dir(u.path)) // replace meets the same error
	}
	info, err := os.Lstat(c.repo.WorkPath(u.path))
	if u.arrived && indexed == nil && err == nil {
		entry.Stat, u.entry = disk.StatOf(info), entry
		return nil
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) && !errors.Is(err, syscall.ENAMETOOLONG) {
		return err
	}
	if c.afterRestart && indexed != nil && info != nil && disk.StatOf(info).ModSec > indexed.Stat.ModSec {
		return nil // a power cut does not make a file newer, so this is an edit
	}
	if indexed != nil && indexed.Skipped() && info == nil {
		entry.Skip()
	} else if err = c.replace(u, indexed, info, entry); errors.Is(err, syscall.ENAMETOOLONG) {
		// The commit keeps a name that this file system cannot hold.
		entry.Skip()
	} else if err != nil {
		return err
	}
	u.entry = entry
	return nil
}

// replace makes the path hold u's blob, and fills in entry's Stat. What is there now is described by info.
func (c *checkout) replace(u *fileUpdate, indexed *index.Entry, info fs.FileInfo, entry *index.Entry) error {
	target := c.repo.WorkPath(u.path)
	if u.id.IsZero() && (info == nil || info.IsDir() || !c.realFolder(path.Dir(u.path))) {
		return nil
	}
	if !u.id.IsZero() {
		if err := c.ensureFolder(path.Dir(u.path)); err != nil {
			return err
		}
	}
	present := c.identify(target, indexed, info)
	if err := c.rescueEdits(u, indexed, info, present); err != nil {
		return err
	}
	if u.id.IsZero() {
		return c.remove(u.path)
	}
	if present != u.id {
		if err := c.place(u.path, u.id, !present.IsZero()); err != nil {
			return err
		}
	}
	// A rename changes a file's status time, so this comes after it.
	info, err := os.Lstat(target)
	if err == nil {
		entry.Stat = disk.StatOf(info)
	}
	return err
}

// identify returns the blob that a file holds, trusting the index exactly when git would.
// Anything but a readable regular file gives the zero ID.
func (c *checkout) identify(file string, indexed *index.Entry, info fs.FileInfo) ID {
	if info == nil || !info.Mode().IsRegular() {
		return ID{}
	}
	if indexed != nil && indexed.Stat == disk.StatOf(info) && info.ModTime().Before(c.indexTime) {
		return indexed.ID
	}
	id, err := HashFile(file)
	if err != nil {
		return ID{}
	}
	return id
}

// rescueEdits saves whatever the user put at the path, in the work tree or only in the index.
func (c *checkout) rescueEdits(u *fileUpdate, indexed *index.Entry, info fs.FileInfo, present ID) error {
	ours := func(id ID) bool { return !id.IsZero() && (id == u.id || slices.Contains(u.ours, id)) }
	if indexed != nil && !ours(indexed.ID) && indexed.ID != present && c.repo.Has(indexed.ID) {
		if err := c.rescue(u.path, u.path+".staged", func(to string) error { return c.repo.WriteBlob(to, indexed.ID) }); err != nil {
			return err
		}
	}
	if info == nil || ours(present) {
		return nil
	}
	return c.moveAside(u.path)
}

func (c *checkout) moveAside(name string) error {
	if !disk.Exists(c.repo.WorkPath(name)) {
		return nil // it went with a link that stood for its folder
	}
	return c.rescue(name, name, func(to string) error { return disk.Rename(c.repo.WorkPath(name), to) })
}

func (c *checkout) rescue(name, saveAs string, save func(to string) error) error {
	to := filepath.Join(c.rescueDir, filepath.FromSlash(saveAs))
	if err := c.repo.Sharing.MkdirAll(filepath.Dir(to)); err != nil {
		return err
	}
	if err := save(to); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.rescues = append(c.rescues, Rescue{name, to})
	return nil
}

func (c *checkout) place(name string, id ID, replaces bool) error {
	if staged := c.staged(name, id); staged != "" {
		if err := disk.Install(staged, c.repo.WorkPath(name), replaces); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	source := pack.TempPath(c.repo.packs.dir)
	defer os.Remove(source)
	if err := c.repo.WriteBlob(source, id); err != nil {
		return err
	}
	return disk.Install(source, c.repo.WorkPath(name), replaces)
}

func (c *checkout) remove(name string) error {
	if err := disk.Remove(c.repo.WorkPath(name)); err != nil {
		return err
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if disk.Remove(c.repo.WorkPath(dir)) != nil {
			break // it holds other files
		}
	}
	return nil
}

// realFolder is false if a link stands for dir or a folder above it: nothing is removed through one.
func (c *checkout) realFolder(dir string) bool {
	for ; dir != "."; dir = path.Dir(dir) {
		if info, err := os.Lstat(c.repo.WorkPath(dir)); err != nil || !info.IsDir() {
			return false
		}
	}
	return true
}

// ensureFolder makes dir a real folder, once, moving aside a file or link of that name.
func (c *checkout) ensureFolder(dir string) error {
	if dir == "." {
		return nil
	}
	ensure, found := c.folders.Load(dir)
	if !found {
		ensure, _ = c.folders.LoadOrStore(dir, sync.OnceValue(func() error {
			if err := c.ensureFolder(path.Dir(dir)); err != nil {
				return err
			}
			if info, err := os.Lstat(c.repo.WorkPath(dir)); err == nil && !info.IsDir() {
				if err := c.moveAside(dir); err != nil {
					return err
				}
			}
			if !disk.Exists(c.repo.WorkPath(dir)) && c.moveFolder(dir) {
				return nil
			}
			return c.repo.Sharing.MkdirAll(c.repo.WorkPath(dir))
		}))
	}
	return ensure.(func() error)()
}
