package mirror

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/archive"
	"github.com/datamirror/datamirror/mirror/state"
)

// remember saves the cache of each area that the run looked at. tree is that of the last sync commit now.
func (r *run) remember(verdicts []*verdict, tree gitstore.ID, when time.Time) error {
	if r.Import != nil {
		return nil // a snapshot's times and logs say nothing about the live remote
	}
	fetched := map[*area][]*state.Fingerprint{}
	for path, found := range r.findings {
		if a := r.areaOf(path); found.err == nil && !a.holdsLog(path) {
			fetched[a] = append(fetched[a], &found.print)
		}
	}
	files := r.Repo.Snapshot(tree)
	var errs []error
	for _, v := range verdicts {
		folder, err := files.Lookup(v.dir())
		switch {
		case err != nil:
		case v.selected && (v.isOutside() || !folder.ID.IsZero() || len(v.pending)+len(v.refused) > 0):
			err = errors.Join(r.rememberPrints(v, fetched[v.area]), r.rememberArea(v, folder.ID, when))
		case !v.isOutside() && (folder.ID.IsZero() || r.isDeselected(v.area)):
			err = r.cache.Forget(v.name)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func (r *run) rememberPrints(v *verdict, fetched []*state.Fingerprint) error {
	if len(fetched)+len(v.edits) == 0 && v.memory.Source == r.sourceName() {
		return nil
	}
	slices.SortFunc(fetched, func(a, b *state.Fingerprint) int { return strings.Compare(a.Path, b.Path) })
	removed := map[string]bool{}
	for _, edit := range v.edits {
		if edit.ID.IsZero() {
			removed[edit.Path] = true
		}
	}
	older := v.prints()
	merged := make([]*state.Fingerprint, 0, max(len(older), len(fetched)))
	for i := range older {
		old := &older[i]
		for len(fetched) > 0 && fetched[0].Path < old.Path {
			merged, fetched = append(merged, fetched[0]), fetched[1:]
		}
		if replaced := len(fetched) > 0 && fetched[0].Path == old.Path; !replaced && !removed[old.Path] && r.areaOf(old.Path) == v.area {
			merged = append(merged, old)
		}
	}
	merged = append(merged, fetched...)
	if slices.EqualFunc(merged, older, func(a *state.Fingerprint, b state.Fingerprint) bool { return *a == b }) && v.memory.Source == r.sourceName() {
		return nil
	}
	return r.cache.SaveFingerprints(v.name, merged)
}

func (r *run) rememberArea(v *verdict, folder gitstore.ID, when time.Time) (err error) {
	memory := *v.memory
	memory.Tree, memory.Source, memory.Filter = folder, r.sourceName(), r.filter.String()
	memory.Logs, memory.Pending, memory.LastCheck = v.logs, v.pending, r.started
	if v.full {
		memory.LastFull = r.started
	}
	// What stands in a refused file's way may be gone from the remote, unannounced.
	if !v.full && slices.ContainsFunc(v.refused, func(l state.Leftover) bool { return l.Reason == state.NameConflict }) {
		memory.LastFull = time.Time{}
	}
	answered := true
	for _, pending := range v.pending {
		answered = answered && (pending.Reason == state.Absent || pending.Reason == state.Held)
		if isFolderPath(pending.Path) && !v.holdsLog(pending.Path) {
			memory.LastFull = time.Time{}
		}
	}
	if answered {
		memory.LastSuccess = r.started
	}
	if len(v.files) > 0 || len(v.read) > 0 && len(v.edits) > 0 {
		memory.LastChange = when
	} else if v.memory.LastCheck.IsZero() {
		memory.LastChange, err = archive.LastChange(r.Repo, r.last.ID, v.name)
	}
	return errors.Join(err, r.cache.Save(&memory))
}
