package mirror

import (
	"errors"
	"fmt"
	"slices"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/message"
)

// Purge is a receipt commit.
type Purge struct {
	Commit *gitstore.Commit
	*message.Receipt
}

// Purges are those of one history, oldest first.
type Purges []Purge

// ReadPurges finds the receipts in an ancestry. With an error it returns those that are well formed.
func ReadPurges(commits []*gitstore.Commit) (purges Purges, err error) {
	for _, commit := range commits {
		if !message.IsReceipt(commit.Message) {
			continue
		}
		if receipt, parseErr := message.ParseReceipt(commit.Message); parseErr != nil {
			err = errors.Join(err, fmt.Errorf("commit %s: %w", commit.ID, parseErr))
		} else {
			purges = append(purges, Purge{commit, receipt})
		}
	}
	return purges, err
}

// Successors maps each commit that was ever rewritten to the one that stands for it now.
func (p Purges) Successors() map[gitstore.ID]gitstore.ID {
	successors := map[gitstore.ID]gitstore.ID{}
	for _, purge := range slices.Backward(p) {
		for _, rewrite := range purge.Rewrites {
			if successors[rewrite.Old] = rewrite.New; !successors[rewrite.New].IsZero() {
				successors[rewrite.Old] = successors[rewrite.New]
			}
		}
	}
	return successors
}

// Relapse returns the first commit that brought purged history back into an ancestry,
// or nil. A merge does so under the old ids, and a rebase as copies of old syncs.
func (p Purges) Relapse(commits []*gitstore.Commit) *gitstore.Commit {
	successors, purgedUpTo, newest := p.Successors(), 0, 0
	for _, commit := range commits {
		trailers, isSync := message.ParseTrailers(commit.Message)
		if !successors[commit.ID].IsZero() || isSync && trailers.Seq <= purgedUpTo {
			return commit
		}
		if newest = max(newest, trailers.Seq); message.IsReceipt(commit.Message) {
			purgedUpTo = newest
		}
	}
	return nil
}

// RelapseError says what to do about the commit that Relapse found.
func RelapseError(commit *gitstore.Commit) error {
	return hint.With(fmt.Errorf("commit %.7s brings back history that was purged", commit.ID),
		"an old clone's commits were merged or rebased into the purged history; go back to that, as with `git reset --hard origin/main`, and run `datamirror purge --yes`")
}

// CheckNoRelapse fails if the history up to tip holds again what a purge in it removed.
func CheckNoRelapse(repo *gitstore.Repo, tip gitstore.ID) error {
	commits, err := repo.Ancestry(tip, nil)
	purges, _ := ReadPurges(commits) // verify reports a malformed receipt
	if commit := purges.Relapse(commits); commit != nil {
		return RelapseError(commit)
	}
	return err
}

// Remains returns the purge's old commits and blobs that are still stored, less the blobs that belong in the history.
func (p Purge) Remains(repo *gitstore.Repo, history *gitstore.Versions) map[gitstore.ID]bool {
	remains := map[gitstore.ID]bool{}
	for _, rewrite := range p.Rewrites {
		if repo.Has(rewrite.Old) {
			remains[rewrite.Old] = true
		}
		for _, file := range rewrite.Files {
			if !file.Blob.IsZero() && repo.Has(file.Blob) {
				remains[file.Blob] = true
			}
		}
	}
	for i := 0; i < len(history.Changes) && len(remains) > 0; i++ {
		delete(remains, history.Changes[i].ID)
	}
	return remains
}

// PruneCommand has stock git erase what no ref leads to.
const PruneCommand = "git reflog expire --expire=now --all && git gc --prune=now"
