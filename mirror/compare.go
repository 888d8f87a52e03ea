package mirror

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/datamirror/datamirror/mirror/message"
	"github.com/datamirror/datamirror/mirror/state"
)

// Comparison is how the newest sync commit differs from the remote. Logs are left out.
type Comparison struct {
	// Files is the number of data files at the remote. Of those, BySize were matched by size and time alone.
	Files, BySize   int
	BytesDownloaded int64
	Differences     []Difference
	// Unchecked are the files and folders that the remote would not give.
	Unchecked []state.Leftover
}

// Difference is a change that a full sync would commit.
type Difference struct {
	message.File
	// Announced says that a log which is due names the file, so the next sync deals with it.
	Announced bool
	// Hidden says that the cache takes the file for unchanged, so no sync would.
	Hidden bool
}

// audit is what turns a dry run into a comparison.
type audit struct {
	deep bool
	// distrusted is each area's cache. It may cast doubt on a file, and never vouches for its content.
	distrusted map[*area]func() state.Fingerprints
	bySize     atomic.Int64
}

// Compare lists the whole remote and changes nothing. Files are matched by size and
// by the remote's checksum, if it has one; if deep, by downloading them.
func (m *Mirror) Compare(ctx context.Context, source Source, deep bool, now func() time.Time) (*Comparison, error) {
	r, err := m.newRun(ctx, source, Options{Full: true, DryRun: true, AllowDeletes: true, Now: now})
	if err != nil {
		return nil, err
	}
	defer r.close()
	r.audit = &audit{deep: deep, distrusted: map[*area]func() state.Fingerprints{}}
	r.audit.distrust(r.outside)
	for _, a := range r.datasets {
		r.audit.distrust(a)
	}
	if err := r.survey(); err != nil {
		return nil, err
	}
	verdicts, err := r.settle()
	if err != nil {
		return nil, err
	}
	return r.comparison(verdicts), nil
}

func (au *audit) distrust(a *area) {
	au.distrusted[a] = a.prints
	a.prints, a.memory.Logs, a.memory.Pending = func() state.Fingerprints { return nil }, nil, nil
}

func (au *audit) cached(a *area, path string) *state.Fingerprint {
	if prints := au.distrusted[a]; prints != nil {
		return prints().Find(path)
	}
	return nil
}

// spared reports whether a listed file can do without a download, and completes its finding if so.
func (l *lookup) spared() bool {
	au := l.audit
	if au == nil {
		return l.resume() || l.matchesCommitted() || l.foresee()
	}
	if l.foresee() || !au.deep && l.matchesCommitted() {
		return true
	}
	if au.deep || l.isLog || l.object.Checksum != "" || l.object.Size < 0 {
		return false
	}
	cached := au.cached(l.ownerOf(l.object.Path), l.object.Path)
	if l.object.Time().After(l.last.Committer.When) && cached == nil || cached != nil && (cached.Blob != l.found.old || !cached.Agrees(l.object.Stamp)) {
		return false
	}
	au.bySize.Add(1)
	l.found.print = state.Fingerprint{Path: l.object.Path, Blob: l.found.old, Stamp: l.object.Stamp}
	return true
}

func (r *run) comparison(verdicts []*verdict) *Comparison {
	c := &Comparison{BySize: int(r.audit.bySize.Load()), BytesDownloaded: r.progress.BytesDone.Load()}
	for path, found := range r.findings {
		if found.err == nil && !r.areaOf(path).holdsLog(path) {
			c.Files++
		}
	}
	for _, v := range verdicts {
		for _, file := range v.files {
			difference := Difference{File: file}
			if cached := r.audit.cached(v.area, file.Path); cached != nil && file.Status == message.Changed {
				difference.Hidden = cached.Settled && cached.Agrees(r.findings[file.Path].print.Stamp)
			}
			if m := v.named[file.Path]; m != nil {
				difference.Announced = m.likely || !difference.Hidden && slices.ContainsFunc(m.logs, func(log string) bool { return v.logs[log].Open })
			}
			c.Differences = append(c.Differences, difference)
		}
		for _, pending := range v.pending {
			if pending.Reason != state.Absent {
				c.Unchecked = append(c.Unchecked, pending)
			} else if id, _ := r.vendor.File(pending.Path); !id.IsZero() { // the survey has read it
				c.Differences = append(c.Differences, Difference{File: message.File{Path: pending.Path, Status: message.Deleted}, Announced: true})
			}
		}
	}
	return c
}
