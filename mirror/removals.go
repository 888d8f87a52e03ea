package mirror

import (
	"errors"
	"slices"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/feed"
	"github.com/datamirror/datamirror/mirror/message"
	"github.com/datamirror/datamirror/mirror/state"
)

// Removals that no log announced are held when they are more than half of a dataset and more than this many.
const holdAbove = 10

var errHeld = errors.New("it vanished with no delete log, and its removal waits for --allow-deletes")

// settleRemovals removes what vanished, unless it looks more like a wrong or broken remote than like the vendor's will.
func (r *run) settleRemovals(v *verdict) error {
	misdirected := r.last.Seq > 0 && r.last.Source != r.sourceName() || v.memory.Source != "" && v.memory.Source != r.sourceName()
	if len(v.vanished) > 0 && !r.AllowDeletes {
		before, after, err := r.countData(v)
		if err != nil {
			return err
		}
		// A lone file beside the datasets may go.
		misdirected = misdirected || after == 0 && (!v.isOutside() || len(r.datasets) == 0)
		v.held = misdirected || len(v.vanished) > holdAbove && len(v.vanished) > before/2 || r.stillHeld(v)
	}
	var errs []error
	for _, path := range v.vanished {
		if v.held {
			r.leavePending(v, path, errHeld)
		} else {
			errs = append(errs, r.remove(v, path, message.Vanished))
		}
	}
	if !v.held || !misdirected {
		for _, path := range v.expired {
			errs = append(errs, r.remove(v, path, message.Vanished))
		}
	}
	// Removals come first, since a commit message lists only so many files.
	slices.SortStableFunc(v.files, func(a, b message.File) int { return rank(a) - rank(b) })
	slices.SortFunc(v.pending, byPath)
	return errors.Join(errs...)
}

func rank(file message.File) int {
	return slices.Index([]message.Status{message.Deleted, message.Changed, message.Added}, file.Status)
}

// stillHeld reports whether a removal that an earlier run held is among those of this one.
func (r *run) stillHeld(v *verdict) bool {
	if v.memory.LastCheck.IsZero() {
		return r.wasHeld(v.area)
	}
	return slices.ContainsFunc(v.memory.Pending, func(p state.Leftover) bool {
		_, vanished := slices.BinarySearch(v.vanished, p.Path)
		return vanished && p.Reason == state.Held
	})
}

// countData returns how many data files the area had, and how many the remote has now.
func (r *run) countData(v *verdict) (before, after int, err error) {
	err = r.eachCommitted(v.area, func(path string, id gitstore.ID) error {
		theirs, err := r.isUsers(path, id)
		if found := r.findings[path]; !v.holdsLog(path) && !theirs && r.filter.Selects(path) {
			if before++; found == nil || !errors.Is(found.err, ErrAbsent) {
				after++
			}
		}
		return err
	})
	for _, file := range v.files {
		if file.Status == message.Added {
			after++
		}
	}
	return before, after, err
}

// wasHeld reports whether the area's removals were waiting for --allow-deletes.
func (r *run) wasHeld(a *area) bool {
	if a.memory.LastCheck.IsZero() {
		return slices.Contains(r.last.Held, feed.DisplayName(a.name))
	}
	return slices.ContainsFunc(a.memory.Pending, func(p state.Leftover) bool { return p.Reason == state.Held })
}
