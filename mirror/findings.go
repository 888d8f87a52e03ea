package mirror

import (
	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/gitstore/delta"
	"github.com/datamirror/datamirror/mirror/state"
)

// finding is what the remote said about one path.
type finding struct {
	// err is nil if the file is present, and ErrAbsent if it is not.
	err    error
	unsafe bool

	print state.Fingerprint
	// old is the path's blob in the last sync commit.
	old    gitstore.ID
	lines  delta.Counts
	staged bool
}

func absent() *finding { return &finding{err: ErrAbsent} }

// record keeps the first finding of a path, and reports whether this was it.
func (r *run) record(path string, found *finding) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, taken := r.findings[path]
	if !taken {
		r.findings[path] = found
	}
	return !taken
}

// finding returns a path's finding, which is complete only when its task is.
func (r *run) finding(path string) *finding {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.findings[path]
}

func (r *run) hasFinding(path string) bool { return r.finding(path) != nil }

// stagedFile returns the download of this run that holds a blob, or "".
func (r *run) stagedFile(path string, id gitstore.ID) string {
	if found := r.finding(path); found != nil && found.staged && found.print.Blob == id {
		return r.staging.File(path)
	}
	return ""
}
