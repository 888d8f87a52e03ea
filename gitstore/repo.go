// Package gitstore keeps a mirror's git repository: objects, refs, index and
// work tree. Start at Open or Init. A Batch adds objects, Advance moves the
// branch, and Checkout brings the work tree along.
//
// Everything on disk is in stock git's formats. go-git handles commits, loose
// objects, the config and revisions; docs/design.md says why the rest is ours.
package gitstore

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/gofrs/flock"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/datamirror/datamirror/gitstore/disk"
)

// ID is an object's hash. The zero ID stands for "none".
type ID = plumbing.Hash

// ParseID reads 40 hexadecimal digits.
func ParseID(text string) (ID, bool) { return plumbing.NewHash(text), plumbing.IsHash(text) }

// Main is the branch that syncs commit to.
const Main = "refs/heads/main"

// InitPrefix starts the name of a git folder that Init has not finished.
const InitPrefix = ".git-init-"

var (
	// ErrNoRepository says that a folder holds no git repository.
	ErrNoRepository = errors.New("no git repository")
	// ErrLocked says that another run holds the mirror's lock.
	ErrLocked = errors.New("another run holds the lock")
)

// Repo is an open repository. Reading is safe for concurrent use and needs no
// write permission. Every method that changes it needs Lock.
type Repo struct {
	// WorkDir is empty for a bare repository.
	WorkDir string
	GitDir  string
	// Sharing writes files with the permissions that core.sharedRepository asks for.
	Sharing disk.Sharing

	packs packSet
	cache contentCache
	trees *lru.Cache[ID, []Entry]
	lock  *flock.Flock
}

// Open opens the repository whose work tree, or whose bare git folder, is dir.
func Open(dir string) (*Repo, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	r := &Repo{WorkDir: dir, GitDir: filepath.Join(dir, ".git")}
	if link, err := os.ReadFile(r.GitDir); err == nil {
		r.GitDir = strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:"))
		if !filepath.IsAbs(r.GitDir) {
			r.GitDir = filepath.Join(dir, r.GitDir)
		}
	}
	if _, err := os.Stat(r.path("HEAD")); errors.Is(err, fs.ErrPermission) {
		return nil, err
	} else if err != nil {
		if r = (&Repo{GitDir: dir}); !disk.Exists(r.path("HEAD")) || !disk.Exists(r.path("objects")) {
			return nil, fmt.Errorf("%s: %w", dir, ErrNoRepository)
		}
	}
	r.trees, _ = lru.New[ID, []Entry](keptTrees) // it fails only for a size below one
	r.packs.dir = r.path("objects/pack")
	if err := r.loadConfig(); err != nil {
		return nil, err
	}
	return r, r.packs.refresh()
}

// Discover opens the repository that encloses dir.
func Discover(dir string) (*Repo, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	for {
		r, err := Open(dir)
		if !errors.Is(err, ErrNoRepository) || filepath.Dir(dir) == dir {
			return r, err
		}
		dir = filepath.Dir(dir)
	}
}

// Init creates a repository in dir, whole or not at all, and opens it. If
// another process was first, it opens that one.
func Init(dir string) (*Repo, error) {
	var sharing disk.Sharing
	temp := filepath.Join(dir, InitPrefix+rand.Text())
	defer os.RemoveAll(temp)
	config := fmt.Sprintf("[core]\n\trepositoryformatversion = 0\n\tfilemode = %t\n\tbare = false\n\tlogallrefupdates = true\n", runtime.GOOS != "windows")
	var errs []error
	for _, sub := range []string{"objects/pack", "refs/heads", "refs/tags", OwnDir} {
		errs = append(errs, sharing.MkdirAll(filepath.Join(temp, sub)))
	}
	errs = append(errs,
		sharing.Replace(filepath.Join(temp, "config"), []byte(config), disk.Durable),
		sharing.Replace(filepath.Join(temp, "HEAD"), []byte(symbolicPrefix+Main+"\n"), disk.Durable))
	err := errors.Join(errs...)
	if err == nil {
		err = disk.Rename(temp, filepath.Join(dir, ".git"))
	}
	if err != nil && !disk.Exists(filepath.Join(dir, ".git", "HEAD")) {
		return nil, err
	}
	if err := disk.SyncDir(dir); err != nil {
		return nil, err
	}
	return Open(dir)
}

// OwnDir is the folder below the git folder that holds datamirror's files.
const OwnDir = "datamirror"

// OwnPath returns the path of one of datamirror's files, named with forward slashes.
func (r *Repo) OwnPath(name string) string { return r.path(OwnDir + "/" + name) }

// WorkPath returns where a tree's path lies in the work tree.
func (r *Repo) WorkPath(path string) string {
	return r.WorkDir + string(filepath.Separator) + filepath.FromSlash(path)
}

func (r *Repo) path(name string) string { return filepath.Join(r.GitDir, filepath.FromSlash(name)) }

// Lock takes the mirror's lock until Close or the end of the process, and
// clears away what a killed run left. It fails at once with ErrLocked.
func (r *Repo) Lock() error {
	// The lock lies outside OwnDir, which users may delete at any time.
	path := r.path("datamirror.lock")
	file, err := r.Sharing.Open(path, os.O_RDWR, 0o666)
	if err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	lock := flock.New(path, flock.SetFlag(os.O_RDWR))
	if locked, err := lock.TryLock(); err != nil {
		return fmt.Errorf("lock %s: %w", path, err)
	} else if !locked {
		return fmt.Errorf("%s: %w", path, ErrLocked)
	}
	r.lock = lock
	r.clearUnfinishedPacks()
	unfinished, _ := os.ReadDir(r.WorkDir)
	for _, entry := range unfinished {
		if strings.HasPrefix(entry.Name(), InitPrefix) {
			_ = disk.RemoveAll(r.WorkPath(entry.Name())) // a rival that is still creating it has lost anyway
		}
	}
	return errors.Join(disk.ClearStaleLocks(r.GitDir), r.packs.refresh())
}

// Close releases the lock and the packs.
func (r *Repo) Close() {
	r.packs.close()
	if r.lock != nil {
		_ = r.lock.Unlock() // the kernel releases it in any case
	}
}

// glob returns the paths of the files below the git folder that match.
func (r *Repo) glob(patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(r.GitDir), pattern) // the patterns are valid
		for _, name := range names {
			paths = append(paths, r.path(name))
		}
	}
	return paths
}
