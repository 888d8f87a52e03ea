package monitor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/mirror/archive"
	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/message"
)

// cursorPath holds the Sync-Seq of the last commit that on_change has dealt with.
// It lies outside the mirror's own folder, which is a cache that users may delete.
func cursorPath(repo *gitstore.Repo) string {
	return filepath.Join(repo.GitDir, "DATAMIRROR_ANNOUNCED")
}

func readCursor(repo *gitstore.Repo) (seq int, found bool) {
	text, _ := os.ReadFile(cursorPath(repo))
	seq, err := strconv.Atoi(strings.TrimSpace(string(text)))
	return seq, err == nil
}

func writeCursor(repo *gitstore.Repo, seq int) error {
	return repo.Sharing.Replace(cursorPath(repo), fmt.Appendf(nil, "%d\n", seq), disk.Durable)
}

// startAnnouncing sets the cursor before a commit can be made, so that no crash
// can lose one. A hook that was just configured starts with the next commit.
func (j Job) startAnnouncing(repo *gitstore.Repo) error {
	seq, found := readCursor(repo)
	if j.Config.Hooks.OnChange == "" {
		if found {
			return disk.Remove(cursorPath(repo))
		}
		return nil
	}
	last, err := archive.Latest(repo)
	if err != nil || found && seq <= last.Seq {
		return err
	}
	return writeCursor(repo, last.Seq)
}

// unannounced returns the syncs that on_change has yet to deal with, oldest first.
func unannounced(repo *gitstore.Repo) ([]archive.Step, error) {
	seq, found := readCursor(repo)
	if !found {
		return nil, nil
	}
	latest, err := archive.Latest(repo)
	if err != nil {
		return nil, err
	}
	return archive.StepsAfter(repo, latest, seq)
}

// announceCommits runs on_change for each commit in order, and stops at its first failure.
func (j Job) announceCommits(ctx context.Context, repo *gitstore.Repo) error {
	if j.Config.Hooks.OnChange == "" {
		return nil
	}
	steps, err := unannounced(repo)
	for _, step := range steps {
		event, err := describeCommit(repo, step)
		if err != nil {
			return err
		}
		if err := j.runHook(ctx, j.Config.Hooks.OnChange, event, event.variables()); err != nil {
			return hint.With(fmt.Errorf("for sync %d: %w", step.Seq, err), "the next sync runs it again, for this commit and then for later ones")
		}
		if err := writeCursor(repo, step.Seq); err != nil {
			return err
		}
	}
	return err
}

// changeEvent is what on_change reads on its standard input.
type changeEvent struct {
	Day      string        `json:"day"`
	Seq      int           `json:"seq"`
	Commit   string        `json:"commit"`
	Previous *string       `json:"previous"`
	Time     time.Time     `json:"time"`
	Added    int           `json:"added"`
	Changed  int           `json:"changed"`
	Deleted  int           `json:"deleted"`
	Files    []changedFile `json:"files"`
}

type changedFile struct {
	Path   string         `json:"path"`
	Status message.Status `json:"status"`
}

func describeCommit(repo *gitstore.Repo, sync archive.Step) (changeEvent, error) {
	event := changeEvent{Day: sync.Day, Seq: sync.Seq, Commit: sync.ID.String(), Time: sync.Committer.When, Files: []changedFile{}}
	if !sync.Before.ID.IsZero() {
		event.Previous = new(sync.Before.ID.String())
	}
	changes, err := sync.Changes(repo, nil)
	if err != nil {
		return event, err
	}
	var counts message.Counts
	for _, change := range changes {
		status := archive.StatusOf(change)
		counts.Count(message.File{Status: status})
		event.Files = append(event.Files, changedFile{change.Path, status})
	}
	event.Added, event.Changed, event.Deleted = counts.Added, counts.Changed, counts.Deleted
	return event, nil
}

func (e changeEvent) variables() map[string]any {
	variables := map[string]any{"DAY": e.Day, "SEQ": e.Seq, "COMMIT": e.Commit, "PREVIOUS": "", "ADDED": e.Added, "CHANGED": e.Changed, "DELETED": e.Deleted}
	if e.Previous != nil {
		variables["PREVIOUS"] = *e.Previous
	}
	return variables
}
