package mirror

import (
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/mirror/state"
)

// Without a checksum, size and time prove a file unchanged only if a further write
// would have moved the time: the file was old when fetched, or came again a while later.
const (
	oldFile     = 24 * time.Hour
	secondLook  = time.Minute
	resumeLimit = 24 * time.Hour
)

// look queues the work of finding out about an object, once for each path. m may be nil.
func (r *run) look(group *sync.WaitGroup, a *area, object Object, m *mention) {
	found := &finding{}
	if !r.record(object.Path, found) {
		return
	}
	l := &lookup{run: r, found: found, object: object, isLog: a.holdsLog(object.Path), earlier: r.staging.Earlier(object.Path)}
	if m != nil {
		l.mention = *m
	}
	if log, known := a.memory.Logs[object.Path]; known {
		l.known = &log.Fingerprint
	} else if !l.isLog {
		l.known = a.prints().Find(object.Path)
	}
	var err error
	if found.old, err = r.vendor.File(object.Path); err != nil {
		r.abort(err)
	}
	if l.known != nil && l.known.Blob != found.old {
		l.known = nil
	}
	if object.Handle != nil && l.unchanged(object.Stamp) {
		return
	}
	r.progress.FilesExpected.Add(1)
	if object.Handle != nil {
		r.progress.BytesExpected.Add(max(object.Size, 0))
	}
	r.queue(group, func(w *workspace) {
		defer r.progress.FilesDone.Add(1)
		found.err = l.obtain(w)
	})
}

// lookup is the work on one path.
type lookup struct {
	*run
	mention
	found  *finding
	object Object
	isLog  bool
	// known is the fingerprint of the committed version; earlier is that of an unfinished run's download.
	known, earlier *state.Fingerprint
}

// unchanged reports whether a stamp proves the committed version current, and completes the finding if so.
func (l *lookup) unchanged(stamp state.Stamp) bool {
	if l.known == nil || !sameContent(l.known, stamp) && (l.strict || !l.known.Settled || !l.known.Agrees(stamp)) {
		return false
	}
	l.found.print = *l.known
	l.found.print.ModTime = stamp.ModTime
	return true
}

// sameContent reports whether a checksum proves that a stamp describes the fingerprinted content.
func sameContent(print *state.Fingerprint, stamp state.Stamp) bool {
	return stamp.Checksum != "" && stamp.Checksum == print.Checksum && stamp.Size == print.Size && (print.Verified || stamp.ModTime == print.ModTime)
}

func (l *lookup) obtain(w *workspace) (err error) {
	if l.object.Handle == nil && (!l.likely || l.earlier != nil || l.DryRun || l.staging.HasPieces(l.object.Path)) {
		if l.object, err = l.remote.stat(l.ctx, l.object.Path); err != nil || l.unchanged(l.object.Stamp) {
			return err
		}
		l.progress.BytesExpected.Add(max(l.object.Size, 0))
	}
	if l.object.Handle != nil && l.spared() {
		l.progress.BytesExpected.Add(-max(l.object.Size, 0))
		return nil
	}
	if err := l.staging.Ready(); err != nil {
		l.abort(err)
		return err
	}
	got, err := l.fetch(l.ctx, w, l.object, l.unchanged)
	if errors.Is(err, errEnough) {
		return nil
	} else if err != nil {
		return err
	}
	if l.known != nil && l.known.Blob == got.blob && l.known.Sum != got.sum && l.known.Sum != (gitstore.QuickSum{}) {
		return errors.New("its new content has the same SHA-1 as the old, so git cannot store it")
	}
	l.found.print = l.fingerprint(got)
	l.staging.Record(&l.found.print)
	if got.blob == l.found.old || l.DryRun && !l.isLog {
		return disk.Remove(l.staging.File(l.object.Path))
	}
	l.found.staged = true
	l.store(got.data)
	return nil
}

func (l *lookup) fingerprint(got download) state.Fingerprint {
	now := l.Now()
	print := state.Fingerprint{Path: l.object.Path, Blob: got.blob, Sum: got.sum, Stamp: got.stamp, FetchedAt: now.Unix(), Verified: got.verified}
	if l.known != nil && l.known.Blob == got.blob && l.known.Agrees(got.stamp) {
		print.FetchedAt = l.known.FetchedAt
	}
	print.Settled = now.Sub(got.stamp.Time()) >= oldFile || now.Sub(time.Unix(print.FetchedAt, 0)) >= secondLook
	return print
}

// store adds the staged version to the repository. A failure ends the run, since other objects may be lost with it.
func (l *lookup) store(data []byte) {
	if l.DryRun {
		return
	}
	version := gitstore.Version{Path: l.object.Path, Old: l.found.old, ID: l.found.print.Blob, File: l.staging.File(l.object.Path), Data: data}
	if l.known != nil {
		version.OldSum = l.known.Sum
	}
	var err error
	if l.found.lines, err = l.batch.AddBlob(version); err != nil {
		l.abort(fmt.Errorf("store %s: %w", l.object.Path, err))
	}
}

// resume takes over the download of a run that was cut short, if it is what this run would get.
func (l *lookup) resume() bool {
	if l.earlier == nil || l.Import != nil {
		return false
	}
	fetched := time.Unix(l.earlier.FetchedAt, 0)
	recent := l.started.Sub(fetched) < resumeLimit && fetched.After(l.since)
	if !sameContent(l.earlier, l.object.Stamp) && (!recent || !l.earlier.Agrees(l.object.Stamp)) {
		return false
	}
	if l.earlier.Blob != l.found.old {
		if id, err := gitstore.HashFile(l.staging.File(l.object.Path)); err != nil || id != l.earlier.Blob {
			return false
		}
		l.found.staged = true
	}
	l.found.print = *l.earlier
	if l.found.print.ModTime = l.object.ModTime; l.found.staged {
		l.store(nil)
	}
	return true
}

// matchesCommitted spares the download of a file whose fingerprint was lost, by computing its checksum here.
func (l *lookup) matchesCommitted() bool {
	if l.known != nil || l.found.old.IsZero() || l.object.Checksum == "" {
		return false
	}
	if size, err := l.Repo.BlobSize(l.found.old); err != nil || size != l.object.Size {
		return false
	}
	var checksum Checksum
	err := l.Repo.ReadFile(l.object.Path, l.found.old, func() io.Writer {
		checksum = l.remote.traits.NewChecksum()
		return checksum
	})
	if err != nil || checksum.Hex() != l.object.Checksum {
		return false
	}
	l.found.print = l.fingerprint(download{stamp: l.object.Stamp, blob: l.found.old, verified: true})
	return true
}

// unknownBlob stands for content that a dry run knows to be new without having seen it.
var unknownBlob = gitstore.ID{1}

// foresee lets a dry run skip the download of a file that is new or differs for certain.
func (l *lookup) foresee() bool {
	if !l.DryRun || l.isLog {
		return false
	}
	size, err := l.Repo.BlobSize(l.found.old)
	otherChecksum := l.known != nil && l.known.Verified && l.object.Checksum != "" && l.object.Checksum != l.known.Checksum
	if l.found.old.IsZero() || err == nil && l.object.Size >= 0 && size != l.object.Size || otherChecksum {
		l.found.print = state.Fingerprint{Path: l.object.Path, Blob: unknownBlob}
		return true
	}
	return false
}
