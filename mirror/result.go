package mirror

import (
	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/message"
	"github.com/datamirror/datamirror/mirror/state"
)

// Result is what a sync did. Its JSON form is a public interface: see docs/scripting.md.
type Result struct {
	Day string `json:"day"`
	// Commit is nil if none was made.
	Commit *string `json:"commit"`
	Seq    int     `json:"seq,omitempty"`
	DryRun bool    `json:"dry_run,omitempty"`
	message.Counts
	Pending         []state.Leftover  `json:"pending"`
	Refused         []state.Leftover  `json:"refused"`
	Unannounced     []string          `json:"unannounced"`
	UnreadableLogs  []Notice          `json:"unreadable_logs"`
	Rescued         []gitstore.Rescue `json:"rescued"`
	Problems        []Problem         `json:"problems"`
	BytesDownloaded int64             `json:"bytes_downloaded"`
	// Error is nil unless the sync failed.
	Error *string `json:"error"`

	// Datasets lists every file that changed.
	Datasets []message.Dataset `json:"-"`
}

// NewResult returns the result of a sync that has done nothing yet.
func NewResult(day string) *Result {
	return &Result{Day: day, Pending: []state.Leftover{}, Refused: []state.Leftover{}, Unannounced: []string{},
		UnreadableLogs: []Notice{}, Rescued: []gitstore.Rescue{}, Problems: []Problem{}}
}

// Notice says something about a path.
type Notice struct {
	Path   string `json:"path"`
	Detail string `json:"detail"`
}

// Problem is a step that failed without undoing the sync.
type Problem struct {
	Step  string `json:"step"`
	Error string `json:"error"`
	Hint  string `json:"hint,omitempty"`
}

// Note records that a step failed, if it did.
func (r *Result) Note(step string, err error) {
	if err != nil {
		r.Problems = append(r.Problems, Problem{step, err.Error(), hint.Of(Explain(err))})
	}
}
