package mirror

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/archive"
	"github.com/datamirror/datamirror/mirror/feed"
	"github.com/datamirror/datamirror/mirror/message"
	"github.com/datamirror/datamirror/mirror/state"
)

// area is a dataset, or the files outside any, in one run. Until the survey
// ends, only the goroutine that surveys it writes to it.
type area struct {
	name string
	// memory is the cache, less the parts that are void.
	memory *state.Dataset
	// remembered says that memory's logs are the ones that the last sync commit was made from.
	remembered bool
	prints     func() state.Fingerprints
	selected   bool

	// full says that the area is compared by listing. logsRead says that all its due logs were read.
	full, logsRead bool
	// logs is the history folders as they are now; read is the new and changed ones among them.
	logs map[string]state.Log
	read []string
	// named are the paths of due logs and the pending ones.
	named   map[string]*mention
	refused []state.Leftover
	// unreadable are the new files in the history folders that are no logs.
	unreadable []Notice
}

// mention is why a path is looked at.
type mention struct {
	logs []string
	// strict asks for a content hash as proof that the file is unchanged, or a download made after since.
	strict bool
	since  time.Time
	// likely says that the file is expected to have changed, so that asking first would waste a request.
	likely bool
}

func (a *area) isOutside() bool { return a.name == message.Outside }

// dir is the folder that the area's files lie below.
func (a *area) dir() string {
	if a.isOutside() {
		return ""
	}
	return a.name
}

func (r *run) newArea(name string, memory *state.Dataset) *area {
	if memory == nil {
		memory = &state.Dataset{Name: name}
	}
	a := &area{name: name, memory: memory, logs: map[string]state.Log{}, named: map[string]*mention{}, logsRead: true}
	a.prints = sync.OnceValue(func() state.Fingerprints {
		if memory.Source != r.sourceName() || r.Import != nil {
			return nil
		}
		return r.cache.Fingerprints(name)
	})
	if memory.Refused == nil {
		memory.Refused = map[string]bool{}
	}
	if a.isOutside() {
		a.selected, a.full = len(r.Datasets) == 0, true
	} else {
		a.selected = r.filter.MayHold(name) && (len(r.Datasets) == 0 || slices.Contains(r.Datasets, name))
	}
	return a
}

// loadAreas finds the known datasets: those of the cache and those of the last sync commit.
func (r *run) loadAreas() error {
	memories := r.cache.Datasets()
	r.outside, r.datasets = r.newArea(message.Outside, memories[message.Outside]), map[string]*area{}
	delete(memories, message.Outside)
	committed, err := archive.Datasets(r.vendor, func(dir string) bool { return memories[dir] != nil })
	if err != nil {
		return err
	}
	for _, name := range committed {
		memories[name] = nil
	}
	for _, name := range sortedKeys(memories) {
		a := r.newArea(name, memories[name])
		folder, err := r.vendor.Lookup(name)
		if err != nil {
			return err
		}
		if a.remembered = memories[name] != nil && a.memory.Tree == folder.ID && a.memory.Source == r.sourceName() && r.Import == nil; !a.remembered {
			a.memory.Logs, a.memory.LastFull = nil, time.Time{}
		}
		r.datasets[name] = a
	}
	return nil
}

// areaOf returns the dataset that a path lies in, or the outside. Datasets nest only where a
// folder became one after a folder within it did. During the survey, use ownerOf.
func (r *run) areaOf(path string) *area {
	for ; ; path = feed.Parent(path) {
		if a := r.datasets[path]; a != nil {
			return a
		}
		if path == "" {
			return r.outside
		}
	}
}

func (r *run) ownerOf(path string) *area {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.areaOf(path)
}

// isDeselected reports whether the filters drop a whole dataset, and this run is to remove it.
func (r *run) isDeselected(a *area) bool { return !a.selected && len(r.Datasets) == 0 }

// needsFullPass gives the reasons that are known before the logs are read.
func (r *run) needsFullPass(a *area) bool {
	every, since := time.Duration(r.Config.FullEvery), r.started.Sub(a.memory.LastFull)
	return r.Full || a.memory.LastFull.IsZero() || every > 0 && (since >= every || since < -every) ||
		a.memory.Filter != r.filter.String() || r.wasHeld(a)
}

// refuse reports a path, unless an earlier run did.
func (r *run) refuse(a *area, path string, reason state.Reason, detail string) {
	if !a.memory.Refused[path] && len(a.refused) < maxRefused {
		a.memory.Refused[path] = true
		a.refused = append(a.refused, state.Leftover{Path: path, Reason: reason, FirstSeen: r.started, Detail: detail})
	}
}

// A log that is not one can have millions of lines.
const maxRefused = 1000

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// isData reports whether a path is a selected data file of an area.
func (r *run) isData(a *area, path string) bool {
	return !a.holdsLog(path) && r.filter.Selects(path) && (a.isOutside() || r.ownerOf(path) == a)
}

// holdsLog reports whether a path lies in one of the area's own history folders.
func (a *area) holdsLog(path string) bool {
	if a.isOutside() {
		return false
	}
	folder, _, nested := strings.Cut(strings.TrimPrefix(path[len(a.name):], "/"), "/")
	return nested && feed.IsHistoryFolder(folder)
}

func (a *area) isDeleteLog(log string) bool {
	return feed.Within(log, gitstore.Join(a.name, feed.DeleteHistory))
}
