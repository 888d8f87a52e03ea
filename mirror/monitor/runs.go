package monitor

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/mirror"
)

const (
	// The journal is cut to its newer half at this size, which leaves thousands of runs.
	maxJournal = 1 << 20
	maxSummary = 500
)

// Run is one line of the journal of syncs.
type Run struct {
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
	Exit    int       `json:"exit"`
	Commit  *string   `json:"commit"`
	Added   int       `json:"added"`
	Changed int       `json:"changed"`
	Deleted int       `json:"deleted"`
	Bytes   int64     `json:"bytes_downloaded"`
	// Summary says what went wrong, if anything did.
	Summary string `json:"summary,omitempty"`
}

func newRun(started time.Time, took time.Duration, result *mirror.Result, err error) Run {
	return Run{started, took.Round(time.Millisecond).Seconds(), mirror.ExitCode(result.Outcome(err)),
		result.Commit, result.Added, result.Changed, result.Deleted, result.BytesDownloaded, summary(result)}
}

func summary(result *mirror.Result) string {
	var parts []string
	if result.Error != nil {
		parts = append(parts, *result.Error)
	}
	if len(result.Pending) > 0 {
		parts = append(parts, fmt.Sprintf("%d pending", len(result.Pending)))
	}
	if len(result.Refused) > 0 {
		parts = append(parts, fmt.Sprintf("%d refused", len(result.Refused)))
	}
	for _, problem := range result.Problems {
		parts = append(parts, problem.Step+": "+problem.Error)
	}
	text := strings.Join(parts, "; ")
	return strings.ToValidUTF8(text[:min(len(text), maxSummary)], "")
}

func journalPath(repo *gitstore.Repo) string { return repo.OwnPath("runs.jsonl") }

func appendRun(repo *gitstore.Repo, run Run) error {
	line, err := json.Marshal(run)
	if err != nil {
		return err
	}
	old, _ := os.ReadFile(journalPath(repo)) // a journal that cannot be read starts anew
	if len(old) > maxJournal {
		_, old, _ = bytes.Cut(old[maxJournal/2:], []byte("\n"))
	}
	old = old[:bytes.LastIndexByte(old, '\n')+1]
	return repo.Sharing.Replace(journalPath(repo), append(append(old, line...), '\n'), disk.Disposable)
}

// lastRun returns nil if the journal has none.
func lastRun(repo *gitstore.Repo) (*Run, error) {
	text, err := os.ReadFile(journalPath(repo))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	text = bytes.TrimSpace(text)
	var run Run
	if err != nil || json.Unmarshal(text[bytes.LastIndexByte(text, '\n')+1:], &run) != nil {
		return nil, err
	}
	return &run, nil
}
