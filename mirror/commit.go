package mirror

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/archive"
	"github.com/datamirror/datamirror/mirror/feed"
	"github.com/datamirror/datamirror/mirror/message"
)

// conclude turns the findings into a commit. The order of its writes is what makes a crash
// harmless: objects, then main; after that only what the next sync can rebuild from the commit.
func (r *run) conclude(result *Result) error {
	verdicts, err := r.settle()
	if err == nil {
		err = r.restoreEdited(verdicts)
	}
	if err != nil {
		return err
	}
	for _, v := range verdicts {
		v.named = nil // a first sync names every file, and the steps below need the memory
	}
	commit := r.NewCommit(r.tip, r.endTime())
	when := commit.Committer.When
	text, edits := r.describe(verdicts, when)
	tree := r.last.Tree
	if len(edits) > 0 && !r.DryRun {
		if tree, err = r.commit(commit, text, edits, result); err != nil {
			return err
		}
	}
	r.report(verdicts, text, result)
	if r.DryRun {
		return nil
	}
	result.Note("day refs", r.updateDayRefs())
	cacheErr := r.remember(verdicts, tree, when)
	rescued, checkoutErr := r.Repo.Checkout(r.stagedFile)
	result.Rescued = append(result.Rescued, rescued...)
	result.Note("work tree", checkoutErr)
	if result.Note("cache", cacheErr); cacheErr == nil && !r.staging.Holds(r.leftOut) {
		result.Note("cache", r.staging.Clear())
	}
	if result.Note("compaction", r.Repo.Unprotect()); result.Commit != nil {
		result.Note("compaction", r.batch.Compact(r.ctx))
	}
	return nil
}

// leftOut reports whether a path belongs to a dataset that this run was not asked for.
func (r *run) leftOut(path string) bool { return len(r.Datasets) > 0 && !r.areaOf(path).selected }

// endTime is when the sync's data was known.
func (r *run) endTime() time.Time {
	if r.Import != nil {
		return r.Import.AsOf
	}
	return r.Now()
}

// restoreEdited puts back the vendor's version of mirrored files that people
// changed in their own commits. Those commits stay in history.
func (r *run) restoreEdited(verdicts []*verdict) error {
	changes, err := archive.EditedFiles(r.Repo, r.last, r.tip.Tree)
	if err != nil || len(changes) == 0 {
		return err
	}
	edited := map[string]bool{}
	for _, v := range verdicts {
		for _, edit := range v.edits {
			edited[edit.Path] = true
		}
	}
	for _, change := range changes {
		if edited[change.Path] {
			continue
		}
		a := r.areaOf(change.Path)
		v := verdicts[slices.IndexFunc(verdicts, func(v *verdict) bool { return v.area == a })]
		if v.edits = append(v.edits, gitstore.Edit{Path: change.Path, ID: change.Old}); !a.holdsLog(change.Path) {
			v.files = append(v.files, message.File{Path: change.Path, Status: message.Changed, Reason: message.Restored})
		}
	}
	return nil
}

func (r *run) describe(verdicts []*verdict, when time.Time) (text *message.Sync, edits []gitstore.Edit) {
	text = &message.Sync{Trailers: message.Trailers{Day: when.Format(time.DateOnly), Seq: r.last.Seq + 1, Source: r.sourceName()}}
	if r.Import != nil {
		text.ImportedFrom = r.remote.traits.Name
	}
	for _, v := range verdicts {
		edits, text.Logs = append(edits, v.edits...), append(text.Logs, v.read...)
		for _, pending := range v.pending {
			text.Pending = append(text.Pending, pending.Path)
		}
		// A dataset that this run leaves out keeps its hold, though the Source trailer moves on.
		if v.held || !v.selected && r.wasHeld(v.area) {
			text.Held = append(text.Held, feed.DisplayName(v.name))
		}
		if len(v.files) > 0 {
			dataset := message.Dataset{Name: v.name, Files: v.files}
			for _, file := range v.files {
				dataset.Count(file)
			}
			text.Datasets = append(text.Datasets, dataset)
		}
	}
	slices.SortStableFunc(text.Logs, func(a, b string) int { return strings.Compare(path.Base(a), path.Base(b)) })
	return text, edits
}

// commit returns the new tree. It fails only if main has not moved.
func (r *run) commit(commit *gitstore.Commit, text *message.Sync, edits []gitstore.Edit, result *Result) (gitstore.ID, error) {
	tree, err := r.batch.EditTree(r.tipFiles(), edits)
	if err != nil {
		return tree, fmt.Errorf("build the tree: %w", err)
	}
	commit.Tree, commit.Message = tree, text.String()
	id, err := r.batch.AddCommit(commit, r.Sign)
	if err == nil {
		err = r.batch.Publish()
	}
	if err = errors.Join(err, r.ctx.Err()); err != nil {
		return tree, fmt.Errorf("store the commit: %w", err)
	}
	if err := r.Repo.Advance(r.tip.ID, id); err != nil {
		if now, _ := r.Repo.Ref(gitstore.Main); now != id {
			return tree, err
		}
		result.Note("commit", err)
	}
	result.Commit, result.Seq = new(id.String()), text.Seq
	return tree, nil
}

func (r *run) report(verdicts []*verdict, text *message.Sync, result *Result) {
	result.Day, result.Counts, result.Datasets = text.Day, text.Total(), text.Datasets
	for _, v := range verdicts {
		result.Pending, result.Refused = append(result.Pending, v.pending...), append(result.Refused, v.refused...)
		result.UnreadableLogs = append(result.UnreadableLogs, v.unreadable...)
		for _, file := range v.files {
			if file.Reason == message.Unannounced || file.Reason == message.Vanished && v.remembered {
				result.Unannounced = append(result.Unannounced, file.Path)
			}
		}
	}
}

// NewCommit returns a commit by the config's author on top of parent, which is all zero for the first.
// Its time is never before its parent's, so that "as of" cannot see the future.
func (m *Mirror) NewCommit(parent *gitstore.Commit, when time.Time) *gitstore.Commit {
	when = slices.MaxFunc([]time.Time{when, parent.Committer.When}, time.Time.Compare).In(m.Config.Location())
	who := gitstore.Signature{Name: m.Config.Commit.Name, Email: m.Config.Commit.Email, When: when}
	commit := &gitstore.Commit{Tree: parent.Tree, Author: who, Committer: who}
	if !parent.ID.IsZero() {
		commit.Parents = []gitstore.ID{parent.ID}
	}
	return commit
}
