package mirror

import (
	"errors"
	"slices"
	"strings"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/message"
	"github.com/datamirror/datamirror/mirror/state"
)

// verdict is what the findings mean for one area. Reaching it asks nothing of the remote and changes nothing.
type verdict struct {
	*area
	// files are the changes to data files, and edits those to the tree, logs included.
	files   []message.File
	edits   []gitstore.Edit
	pending []state.Leftover
	held    bool

	// vanished and expired are the data files and the logs that went without a word.
	vanished, expired []string
}

// settle sorts every finding, and every committed file that a listing did not show, into its area's verdict.
func (r *run) settle() ([]*verdict, error) {
	verdicts := map[*area]*verdict{r.outside: {area: r.outside}}
	for _, a := range r.datasets {
		verdicts[a] = &verdict{area: a}
	}
	for _, v := range verdicts {
		if err := r.findUnlisted(v); err != nil {
			return nil, err
		}
	}
	for _, path := range sortedKeys(r.findings) {
		if err := r.settlePath(verdicts[r.areaOf(path)], path, r.findings[path]); err != nil {
			return nil, err
		}
	}
	for _, dir := range sortedKeys(r.unlisted) {
		r.leavePending(verdicts[r.areaOf(dir)], dir+"/", r.unlisted[dir])
	}
	var settled []*verdict
	for _, v := range verdicts {
		if err := r.settleRemovals(v); err != nil {
			return nil, err
		}
		settled = append(settled, v)
	}
	slices.SortFunc(settled, func(a, b *verdict) int { return strings.Compare(a.name, b.name) })
	return settled, r.refuseConflicts(settled)
}

// eachCommitted visits the files of the last sync commit that lie in an area.
func (r *run) eachCommitted(a *area, visit func(path string, id gitstore.ID) error) error {
	inArea := func(dir string) bool { return r.areaOf(dir) == a }
	if !inArea(a.dir()) {
		return nil
	}
	return r.vendor.Walk(a.dir(), inArea, func(path string, file gitstore.Entry) error { return visit(path, file.ID) })
}

// findUnlisted accounts for the committed files of an area that a full pass did not meet, or that are no longer selected.
func (r *run) findUnlisted(v *verdict) error {
	deselected := r.isDeselected(v.area)
	if !deselected && (!v.selected || !v.full) {
		return nil
	}
	return r.eachCommitted(v.area, func(path string, id gitstore.ID) error {
		found := r.findings[path]
		if _, isLog := v.logs[path]; isLog {
			return nil
		}
		// A log that could not be looked at must be remembered, or its expiry would go unnoticed.
		if v.holdsLog(path) && !deselected && (found != nil || r.listingError(path) != nil) {
			v.logs[path] = state.Log{Fingerprint: state.Fingerprint{Path: path, Blob: id, Stamp: state.Stamp{Size: -1}}}
		}
		if found != nil {
			return nil
		}
		if theirs, err := r.isUsers(path, id); err != nil || theirs {
			return err
		}
		if deselected || !v.holdsLog(path) && !r.filter.Selects(path) {
			return r.remove(v, path, message.Deselected)
		}
		if r.listingError(path) == nil {
			r.findings[path] = absent()
		}
		return nil
	})
}

func (r *run) settlePath(v *verdict, path string, found *finding) error {
	switch {
	case found.unsafe:
		r.refuse(v.area, path, state.UnsafeName, found.err.Error())
	case errors.Is(found.err, ErrAbsent):
		return r.settleAbsent(v, path)
	case found.err != nil:
		r.leavePending(v, path, found.err)
	case found.print.Blob != found.old:
		v.edits = append(v.edits, gitstore.Edit{Path: path, ID: found.print.Blob})
		if v.holdsLog(path) {
			break
		}
		file := message.File{Path: path, Status: message.Changed, LinesAdded: found.lines.Added, LinesRemoved: found.lines.Removed}
		if found.old.IsZero() {
			file.Status = message.Added
		}
		if v.remembered && v.logsRead && v.named[path] == nil && v.memory.Filter == r.filter.String() {
			file.Reason = message.Unannounced
		}
		v.files = append(v.files, file)
	}
	return nil
}

func (r *run) settleAbsent(v *verdict, path string) error {
	id, err := r.vendor.File(path)
	if err != nil {
		return err
	}
	ours := !id.IsZero()
	// A fingerprint shows that a sync added the file, without a walk through history.
	if known := v.prints().Find(path); ours && (known == nil || known.Blob != id) && v.memory.Logs[path].Blob != id {
		theirs, err := r.isUsers(path, id)
		if err != nil {
			return err
		}
		ours = !theirs
	}
	var logs []string
	if m := v.named[path]; m != nil {
		logs = m.logs
	}
	switch {
	case slices.ContainsFunc(logs, v.isDeleteLog):
		if ours {
			return r.remove(v, path, message.Withdrawn)
		}
	case slices.ContainsFunc(logs, func(log string) bool { return v.logs[log].Open }):
		r.leavePending(v, path, ErrAbsent)
	case ours && v.holdsLog(path):
		v.expired = append(v.expired, path)
	case ours:
		v.vanished = append(v.vanished, path)
	}
	if v.holdsLog(path) {
		delete(v.logs, path)
	}
	return nil
}

func (r *run) remove(v *verdict, path string, reason message.Reason) error {
	v.edits = append(v.edits, gitstore.Edit{Path: path})
	if v.holdsLog(path) {
		return nil
	}
	id, err := r.vendor.File(path)
	file := message.File{Path: path, Status: message.Deleted, Reason: reason}
	if !r.DryRun {
		file.LinesRemoved = r.Repo.CountLines(path, id)
	}
	v.files = append(v.files, file)
	return err
}

func (r *run) leavePending(v *verdict, path string, cause error) {
	pending := state.Leftover{Path: path, Reason: state.Failed, FirstSeen: r.started, Detail: cause.Error()}
	if m := v.named[path]; m != nil {
		pending.Logs = slices.Compact(slices.Sorted(slices.Values(m.logs)))
	}
	switch {
	case errors.Is(cause, errHeld):
		pending.Reason = state.Held
	case errors.Is(cause, ErrDenied):
		pending.Reason = state.Denied
	case errors.Is(cause, ErrAbsent):
		pending.Reason, pending.Detail = state.Absent, "a log names it, but it is not there yet"
	}
	if i, found := slices.BinarySearchFunc(v.memory.Pending, pending, byPath); found {
		pending.FirstSeen = v.memory.Pending[i].FirstSeen
	}
	v.pending = append(v.pending, pending)
}

func byPath(a, b state.Leftover) int { return strings.Compare(a.Path, b.Path) }
