package monitor

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/mirror"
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

// unannounced returns the syncs that on_change has yet to deal with, oldest first, after the one before them.
func unannounced(repo *gitstore.Repo) (before archive.Sync, syncs []archive.Sync, err error) {
	before.Commit = &gitstore.Commit{}
	seq, found := readCursor(repo)
	tip, err := repo.Ref(gitstore.Main)
	if err != nil || !found {
		return before, nil, err
	}
	for sync, err := range archive.Syncs(repo, tip) {
		if err != nil {
			return before, nil, err
		}
		if sync.Seq <= seq {
			before = sync
			break
		}
		syncs = append(syncs, sync)
	}
	slices.Reverse(syncs)
	return before, syncs, nil
}

// announceCommits runs on_change for each commit in order, and stops at its first failure.
func (j Job) announceCommits(ctx context.Context, repo *gitstore.Repo) error {
	if j.Config.Hooks.OnChange == "" {
		return nil
	}
	before, syncs, err := unannounced(repo)
	for _, sync := range syncs {
		var event changeEvent
		if event, err = describeCommit(repo, before, sync); err != nil {
			break
		}
		if err = j.runHook(ctx, j.Config.Hooks.OnChange, event, event.variables()); err != nil {
			return hint.With(fmt.Errorf("for sync %d: %w", sync.Seq, err), "the next sync runs it again, for this commit and then for later ones")
		}
		if before, err = sync, writeCursor(repo, sync.Seq); err != nil {
			break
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

func describeCommit(repo *gitstore.Repo, before, sync archive.Sync) (changeEvent, error) {
	event := changeEvent{Day: sync.Day, Seq: sync.Seq, Commit: sync.ID.String(), Time: sync.Committer.When, Files: []changedFile{}}
	if !before.ID.IsZero() {
		event.Previous = new(before.ID.String())
	}
	changes, err := archive.VendorChanges(repo, before.Commit, sync.Commit, nil)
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

func (j Job) announceFailure(ctx context.Context, result *mirror.Result, exit int) error {
	if j.Config.Hooks.OnFailure == "" {
		return nil
	}
	variables := map[string]any{"DAY": result.Day, "EXIT": exit, "ERROR": message.Quote(summary(result)), "COMMIT": ""}
	if result.Commit != nil {
		variables["COMMIT"] = *result.Commit
	}
	return j.runHook(ctx, j.Config.Hooks.OnFailure, result, variables)
}

// runHook passes facts only through the environment and standard input, so that no vendor text becomes a command.
func (j Job) runHook(ctx context.Context, script string, input any, variables map[string]any) error {
	text, err := json.Marshal(input)
	if err != nil {
		return err
	}
	variables["REPOSITORY"], variables["CONFIG"] = j.Config.Repository, j.Config.Path
	hook := process{args: append(slices.Clone(shell), script), dir: j.Config.Dir(), timeout: j.Config.Hooks.Timeout, input: bytes.NewReader(append(text, '\n')), output: j.HookOutput}
	for name, value := range variables {
		hook.env = append(hook.env, fmt.Sprintf("DATAMIRROR_%s=%v", name, value))
	}
	return hook.run(ctx)
}
