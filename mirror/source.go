// Package mirror is the sync engine. Open finds a mirror, and Mirror.Sync makes
// one run: it surveys the remote and fetches what may have changed (survey.go,
// discover.go, dataset.go, obtain.go), settles what the findings mean (settle.go), and
// commits (commit.go). docs/sync.md gives the rules.
package mirror

import (
	"context"
	"errors"
	"io"

	"github.com/datamirror/datamirror/mirror/state"
)

// The errors of a Source that the engine tells apart. It retries any other.
var (
	// ErrAbsent is the remote's word that nothing is there. It is the only ground for a removal.
	ErrAbsent = errors.New("not found")
	// ErrDenied is a refusal that asking again will not change.
	ErrDenied = errors.New("access denied")
	// ErrUnreachable says that no answer came.
	ErrUnreachable = errors.New("no answer")
)

// Object is a file or folder at the remote. Only Path is needed to open it.
type Object struct {
	Path  string
	IsDir bool
	state.Stamp
	// Handle is set if the Source described the object, and spares it a request.
	Handle any
}

// Part is a range of a file. The zero Part is the whole file.
type Part struct{ Start, Length int64 }

// Checksum computes what Stamp.Checksum holds.
type Checksum interface {
	io.Writer
	Hex() string
}

// Traits are the fixed facts about a Source.
type Traits struct {
	// Name identifies the remote, and holds no credential.
	Name string
	// Root is the remote's own path on its storage, from which logs may start.
	Root string
	// Transfers is how many requests to make at a time.
	Transfers int
	// ListsFlat says that one listing of a whole tree costs less than one for each folder.
	ListsFlat bool
	// Ranges says that several reads of one file at different offsets are faster than one.
	Ranges bool
	// NewChecksum returns the hash behind Stamp.Checksum. It is nil if stamps have none.
	NewChecksum func() Checksum
}

// Source is a remote that is only ever read. It is safe for concurrent use,
// makes few retries of its own, and lets no credential into an error.
type Source interface {
	Traits() Traits
	// List visits the files and folders in dir, one call at a time, until visit fails.
	// If flat, it visits every file below dir instead. A missing folder is empty or ErrAbsent.
	List(ctx context.Context, dir string, flat bool, visit func(Object) error) error
	// Stat describes the file at path.
	Stat(ctx context.Context, path string) (Object, error)
	// Open reads a file, or a part of it, and describes the version that it reads.
	// If the file can change under a read, the reader checks at the end that it did not.
	Open(ctx context.Context, object Object, part Part) (io.ReadCloser, state.Stamp, error)
}
