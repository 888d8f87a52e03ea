package gitstore

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/gitstore/pack"
)

// packSet is the open packs, newest first. A pack that git's gc or our own
// compaction deletes stays readable until close.
type packSet struct {
	dir string

	mu      sync.RWMutex
	packs   []*pack.Pack
	retired []*pack.Pack
}

func (s *packSet) all() []*pack.Pack {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.packs
}

// refresh brings the set in line with the folder.
func (s *packSet) refresh() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		if settled, err := s.scan(); settled || err != nil {
			return err
		}
	}
}

// scan is not settled if a pack went away under it, since its replacement may not have been listed.
func (s *packSet) scan() (settled bool, err error) {
	entries, err := os.ReadDir(s.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	open, listed := map[string]*pack.Pack{}, map[string]bool{}
	for _, p := range s.packs {
		open[p.Path] = p
	}
	for _, entry := range entries {
		listed[entry.Name()] = true
	}
	var packs []*pack.Pack
	settled = true
	for _, entry := range entries {
		name, isPack := strings.CutSuffix(entry.Name(), ".pack")
		if !isPack || !listed[name+".idx"] || strings.HasPrefix(name, ".tmp-") {
			continue
		}
		path := filepath.Join(s.dir, name)
		p := open[path]
		delete(open, path)
		if p == nil {
			if p, err = pack.Open(path); errors.Is(err, fs.ErrNotExist) {
				settled = settled && disk.Exists(path+".pack") && disk.Exists(path+".idx") // as with a dangling link
				continue
			} else if err != nil {
				return false, err
			}
		}
		packs = append(packs, p)
	}
	for _, p := range open {
		s.retired = append(s.retired, p)
	}
	slices.SortFunc(packs, func(a, b *pack.Pack) int { return cmp.Or(b.ModTime.Compare(a.ModTime), cmp.Compare(a.Path, b.Path)) })
	s.packs = packs
	return settled, nil
}

// add puts a pack that was just written first.
func (s *packSet) add(added *pack.Pack) {
	s.mu.Lock()
	defer s.mu.Unlock()
	packs := []*pack.Pack{added}
	for _, p := range s.packs {
		if p.Path == added.Path {
			s.retired = append(s.retired, p)
		} else {
			packs = append(packs, p)
		}
	}
	s.packs = packs
}

// remove closes and deletes a pack that no goroutine is reading.
func (s *packSet) remove(doomed *pack.Pack) error {
	// A multi-pack index that names a missing pack makes git fail.
	entries, err := os.ReadDir(s.dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "multi-pack-index") {
			err = errors.Join(err, disk.RemoveAll(filepath.Join(s.dir, entry.Name())))
		}
	}
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.packs = slices.DeleteFunc(slices.Clone(s.packs), func(p *pack.Pack) bool { return p == doomed })
	s.mu.Unlock()
	doomed.Close()
	for _, extension := range []string{".bitmap", ".rev", ".pack", ".idx", ".mtimes", ".keep"} {
		if err := disk.Remove(doomed.Path + extension); err != nil {
			return err
		}
	}
	return nil
}

func (s *packSet) find(id ID) (*pack.Pack, int64) { return findIn(s.all(), id) }

func findIn(packs []*pack.Pack, id ID) (*pack.Pack, int64) {
	for _, p := range packs {
		if offset, found := p.Find(id); found {
			return p, offset
		}
	}
	return nil, 0
}

func (s *packSet) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range slices.Concat(s.packs, s.retired) {
		p.Close()
	}
	s.packs, s.retired = nil, nil
}

// clearUnfinishedPacks removes our temporary files, and indexes whose pack never came or has gone.
func (r *Repo) clearUnfinishedPacks() {
	entries, _ := os.ReadDir(r.packs.dir) // an unreadable folder fails the refresh that follows
	for _, entry := range entries {
		path := filepath.Join(r.packs.dir, entry.Name())
		name, isIndex := strings.CutSuffix(path, ".idx")
		if strings.HasPrefix(entry.Name(), pack.TempPrefix) || isIndex && !disk.Exists(name+".pack") && !r.gitIsRepacking() {
			_ = disk.Remove(path) // it only takes up room
		}
	}
}

// gitIsRepacking follows git in ignoring a gc.pid that is 12 hours old.
func (r *Repo) gitIsRepacking() bool {
	return slices.ContainsFunc([]string{"gc.pid", "objects/maintenance.lock"}, func(name string) bool {
		info, err := os.Stat(r.path(name))
		return err == nil && time.Since(info.ModTime()) < 12*time.Hour
	})
}
