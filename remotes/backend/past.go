package backend

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/archive"
	"github.com/datamirror/datamirror/mirror/config"
	"github.com/datamirror/datamirror/mirror/hint"
)

// everyDay is the value of "at" that gives one folder a day.
const everyDay = "all"

// A server may run for weeks, so what it remembers is bounded.
const (
	keptSnapshots = 8
	keptBlobs     = 4
	keptSums      = 1 << 16
)

// past finds files in a mirror. It is safe for concurrent use.
type past struct {
	repo *gitstore.Repo
	// fixed is the one commit on offer, or nil for every day.
	fixed *gitstore.Commit

	snapshots memo[gitstore.ID, *gitstore.Snapshot]
	blobs     memo[gitstore.ID, *gitstore.Blob]
	sums      memo[sumKey, string]
	timelines memo[gitstore.ID, *timeline]
}

// memo computes a value once, however many ask at the same time, and keeps the most recent.
type memo[K comparable, V any] struct {
	cache *lru.Cache[K, func() (V, error)]
}

func newMemo[K comparable, V any](size int) memo[K, V] {
	cache, _ := lru.New[K, func() (V, error)](size) // the size is positive
	return memo[K, V]{cache}
}

func (m memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	once, found := m.cache.Get(key)
	if !found {
		once = sync.OnceValues(compute)
		if rival, lost, _ := m.cache.PeekOrAdd(key, once); lost {
			once = rival
		}
	}
	value, err := once()
	if err != nil {
		m.cache.Remove(key)
	}
	return value, err
}

func openPast(dir, at string) (_ *past, err error) {
	open := gitstore.Open
	if dir == "." {
		open = gitstore.Discover
	}
	repo, err := open(dir)
	if errors.Is(err, gitstore.ErrNoRepository) {
		return nil, hint.With(errors.New(dir+" is no mirror"), "set repository to the mirror's folder")
	} else if err != nil {
		return nil, err
	}
	p := &past{repo, nil, newMemo[gitstore.ID, *gitstore.Snapshot](keptSnapshots), newMemo[gitstore.ID, *gitstore.Blob](keptBlobs),
		newMemo[sumKey, string](keptSums), newMemo[gitstore.ID, *timeline](1)}
	if p.fixed, err = resolve(repo, at); err != nil {
		repo.Close()
		return nil, err
	}
	return p, nil
}

func resolve(repo *gitstore.Repo, at string) (*gitstore.Commit, error) {
	if at != "" && at != everyDay {
		saved, err := config.LoadSaved(repo.GitDir)
		if err != nil {
			return nil, err
		}
		return archive.Resolve(repo, at, saved.Location())
	}
	latest, err := archive.Current(repo)
	if err != nil || at == everyDay {
		return nil, err
	}
	return latest.Commit, nil
}

// timeline returns the history up to a commit.
func (p *past) timeline(tip gitstore.ID) (*timeline, error) {
	return p.timelines.get(tip, func() (*timeline, error) { return readTimeline(p.repo, tip) })
}

// place is a path in a commit. The folder of all days has no commit, and a path that is not there no entry.
type place struct {
	// tip is the end of the history that the commit lies in.
	tip    gitstore.ID
	commit *gitstore.Commit
	path   string
	entry  gitstore.Entry
}

// locate reads main anew for every day, so that a server shows new syncs.
func (p *past) locate(path string) (place, error) {
	if p.fixed != nil {
		return p.lookup(p.fixed.ID, p.fixed, path)
	}
	tip, err := p.repo.Ref(gitstore.Main)
	if err != nil {
		return place{}, err
	}
	history, err := p.timeline(tip)
	if err != nil {
		return place{}, err
	}
	day, rest, _ := strings.Cut(path, "/")
	if path == "" {
		entry, err := p.repo.Snapshot(gitstore.ID{}).Lookup("")
		return place{tip: tip, entry: entry}, err
	} else if history.days[day] == nil {
		return place{}, nil
	}
	return p.lookup(tip, history.days[day], rest)
}

func (p *past) files(commit *gitstore.Commit) *gitstore.Snapshot {
	files, _ := p.snapshots.get(commit.Tree, func() (*gitstore.Snapshot, error) { return p.repo.Snapshot(commit.Tree), nil })
	return files
}

func (p *past) lookup(tip gitstore.ID, commit *gitstore.Commit, path string) (place, error) {
	entry, err := p.files(commit).Lookup(path)
	return place{tip, commit, path, entry}, err
}

func (p *past) list(folder place) (children []place, err error) {
	if folder.commit != nil {
		entries, err := p.files(folder.commit).List(folder.path)
		for _, entry := range entries {
			children = append(children, place{folder.tip, folder.commit, gitstore.Join(folder.path, entry.Name), entry})
		}
		return children, err
	}
	history, err := p.timeline(folder.tip)
	if err != nil {
		return nil, err
	}
	for _, day := range slices.Sorted(maps.Keys(history.days)) {
		children = append(children, place{folder.tip, history.days[day], "", gitstore.Entry{Name: day, Mode: folder.entry.Mode}})
	}
	return children, nil
}
