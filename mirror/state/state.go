// Package state is what a sync remembers between runs. All of it is a cache:
// a file that is missing, damaged or from another release counts as absent.
package state

import (
	"time"

	"github.com/datamirror/datamirror/gitstore"
)

// Stamp is how the remote describes one version of a file.
type Stamp struct {
	// Size is -1 if unknown.
	Size int64
	// ModTime is in nanoseconds since 1970.
	ModTime int64
	// Checksum is in hexadecimal, or empty if the remote offers none for free.
	Checksum string
}

// Time returns ModTime.
func (s Stamp) Time() time.Time { return time.Unix(0, s.ModTime) }

// Agrees reports whether two stamps can describe the same upload.
func (s Stamp) Agrees(other Stamp) bool {
	return s.Size == other.Size && s.ModTime == other.ModTime && (s.Checksum == other.Checksum || s.Checksum == "" || other.Checksum == "")
}

// Fingerprint ties a version at the remote to the blob that it gave.
type Fingerprint struct {
	Path string
	Blob gitstore.ID
	Sum  gitstore.QuickSum
	Stamp
	// FetchedAt is the first fetch with this stamp, in seconds since 1970.
	FetchedAt int64
	// Verified says that the content really has the checksum.
	Verified bool
	// Settled says that a further change would have shown in the time.
	Settled bool
}

// Log is a file in a history folder.
type Log struct {
	Fingerprint
	Open bool
}

// Reason is the code for why a path is pending or refused.
type Reason string

// Reasons for a pending path.
const (
	Absent Reason = "absent"
	Denied Reason = "denied"
	Failed Reason = "error"
	Held   Reason = "held"
)

// Reasons for a refused path.
const (
	OutsideDataset Reason = "outside_dataset"
	UnsafeName     Reason = "unsafe_name"
	NameConflict   Reason = "name_conflict"
)

// Leftover is a path that a sync could not deal with. A folder's path ends in a slash.
type Leftover struct {
	Path      string    `json:"path"`
	Reason    Reason    `json:"reason"`
	FirstSeen time.Time `json:"first_seen"`
	Detail    string    `json:"detail,omitempty"`
	// Logs are the logs that named a pending path.
	Logs []string `json:"-"`
}

// Dataset is the memory of one dataset, or of the files outside any.
type Dataset struct {
	Name string
	// Tree is the dataset's folder as the sync left it. The rest is void if the last sync commit has another.
	Tree gitstore.ID
	// Source and Filter are what the dataset was synced with.
	Source, Filter string

	Logs    map[string]Log
	Pending []Leftover
	// Refused are the paths that were reported already.
	Refused map[string]bool

	LastCheck, LastSuccess, LastChange time.Time
	// LastFull is zero while a full pass is owed.
	LastFull time.Time
}
