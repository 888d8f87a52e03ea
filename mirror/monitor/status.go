package monitor

import (
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/archive"
	"github.com/datamirror/datamirror/mirror/config"
	"github.com/datamirror/datamirror/mirror/feed"
	"github.com/datamirror/datamirror/mirror/message"
	"github.com/datamirror/datamirror/mirror/state"
)

// Status is how a mirror stands. Its JSON form is a public interface: see docs/scripting.md.
type Status struct {
	Repository string `json:"repository"`
	// Commit is the last sync commit, and Day its day; both are nil before the first.
	Commit   *string         `json:"commit"`
	Day      *string         `json:"day"`
	Seq      int             `json:"seq"`
	Bytes    int64           `json:"size_bytes"`
	LastRun  *Run            `json:"last_run"`
	Datasets []DatasetStatus `json:"datasets"`
	// Push is nil unless the config has [push].
	Push *PushLag `json:"push"`
	// Unannounced is how many commits on_change has yet to deal with.
	Unannounced int `json:"on_change_behind"`
	// Attention says what needs a look.
	Attention []string `json:"attention"`
}

// DatasetStatus is how one dataset stands. A time is nil where it is not known.
type DatasetStatus struct {
	// Name is "." for the remote's root, and "/" for the files outside any dataset.
	Name        string           `json:"name"`
	LastCheck   *time.Time       `json:"last_check"`
	LastSuccess *time.Time       `json:"last_success"`
	LastChange  *time.Time       `json:"last_change"`
	NewestLog   *string          `json:"newest_log"`
	Pending     []state.Leftover `json:"pending"`
	Late        bool             `json:"late"`
}

// ReadStatus reads the mirror and its cache, and asks nothing of the network.
func ReadStatus(repo *gitstore.Repo, cfg *config.Config, now time.Time) (*Status, error) {
	last, err := archive.Latest(repo)
	if err != nil {
		return nil, err
	}
	s := &Status{Repository: repo.WorkDir, Seq: last.Seq, Bytes: folderSize(repo.GitDir), Datasets: []DatasetStatus{}, Attention: []string{}}
	if last.Seq > 0 {
		s.Commit, s.Day = new(last.ID.String()), &last.Day
	}
	if s.LastRun, err = lastRun(repo); err != nil {
		return nil, err
	}
	if s.LastRun == nil {
		s.notice("no sync has run here yet")
	} else if s.LastRun.Exit != mirror.ExitDone {
		s.notice("the last sync ended with exit %d: %s", s.LastRun.Exit, s.LastRun.Summary)
	}
	if err := s.readDatasets(repo, last); err != nil {
		return nil, err
	}
	s.checkExpectations(cfg.Expect, now)
	syncs, err := unannounced(repo)
	if s.Unannounced = len(syncs); err != nil || cfg.Push.Remote == "" {
		return s, err
	}
	s.Push, err = pushLag(repo, lastPushed(repo, cfg.Push.Remote))
	return s, err
}

func (s *Status) notice(format string, args ...any) {
	s.Attention = append(s.Attention, fmt.Sprintf(format, args...))
}

func (s *Status) readDatasets(repo *gitstore.Repo, last archive.Sync) error {
	memories := state.Of(repo).Datasets()
	uncached, err := archive.Datasets(repo.Snapshot(last.Tree), func(dir string) bool { return memories[dir] != nil })
	if err != nil {
		return err
	}
	for _, name := range uncached {
		memories[name] = &state.Dataset{}
		if memories[name].LastChange, err = archive.LastChange(repo, last.ID, name); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(memories)) {
		memory := memories[name]
		if name == message.Outside && memory.LastChange.IsZero() && len(memory.Pending) == 0 && len(memories) > 1 {
			continue // there are no such files
		}
		d := DatasetStatus{Name: feed.DisplayName(name), LastCheck: known(memory.LastCheck), LastSuccess: known(memory.LastSuccess),
			LastChange: known(memory.LastChange), NewestLog: newestLog(memory.Logs), Pending: append([]state.Leftover{}, memory.Pending...)}
		if len(d.Pending) > 0 {
			s.notice("%s has %d pending", d.Name, len(d.Pending))
		}
		s.Datasets = append(s.Datasets, d)
	}
	return nil
}

func known(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return new(t.Truncate(time.Second))
}

func newestLog(logs map[string]state.Log) (newest *string) {
	var newestDate time.Time
	for _, path := range slices.Sorted(maps.Keys(logs)) {
		if date, isDated := feed.LogDate(path, time.UTC); isDated && !date.Before(newestDate) {
			newest, newestDate = &path, date
		}
	}
	return newest
}

// checkExpectations applies to each dataset the first expectation that matches it.
func (s *Status) checkExpectations(expectations []config.Expect, now time.Time) {
	judged := map[string]bool{message.Outside: true}
	for _, expect := range expectations {
		matched := false
		for i := range s.Datasets {
			d := &s.Datasets[i]
			if expect.Dataset != d.Name && !doublestar.MatchUnvalidated(expect.Dataset, d.Name) {
				continue
			}
			if matched = true; !judged[d.Name] && (d.LastChange == nil || now.Sub(*d.LastChange) > time.Duration(expect.Every)) {
				d.Late = true
				s.notice("%s is late: no delivery within %s", d.Name, expect.Every)
			}
			judged[d.Name] = true
		}
		// A misspelt name would otherwise watch nothing, silently.
		if !matched {
			s.notice("the expected dataset %q is not in the mirror", expect.Dataset)
		}
	}
}

// folderSize leaves out what it cannot read, or what a running sync removes under it.
func folderSize(dir string) (total int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				total += info.Size()
			}
		}
		return nil
	})
	return total
}
