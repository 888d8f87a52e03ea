package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/hint"
)

func (v *verifier) checkPurges() (err error) {
	commits := v.history.Commits
	if err := mirror.CheckPurgesEnded(v.Repo); err != nil {
		v.findError("purge_unfinished", err)
	}
	if v.purges, err = mirror.ReadPurges(commits); err == nil {
		err = prove(v.ctx, v.Repo, commits, v.purges, v.keepOriginal)
	}
	if v.proven = err == nil; isDamage(err) {
		return err
	} else if err != nil {
		v.find("false_receipt", "", err.Error(), rewrittenRepair)
	}
	if commit := v.purges.Relapse(commits); commit != nil {
		v.findError("purge_undone", mirror.RelapseError(commit))
	}
	for _, purge := range v.purges {
		if remains := purge.Remains(v.Repo, v.history); len(remains) > 0 {
			v.find("purge_remains", "", fmt.Sprintf("this repository still stores %s that purge %.7s removed", hint.Count(len(remains), "object"), purge.Commit.ID),
				"run `datamirror purge --yes`; where there is no config: "+mirror.PruneCommand)
		}
	}
	if len(v.purges) > 0 {
		v.done("%s, by computing the old commit ids again", hint.Count(len(v.purges), "receipt"))
	} else {
		v.done("none")
	}
	return nil
}

// undoing takes commits back to what they were before one purge.
type undoing struct {
	mirror.Purge
	// positions finds a rewrite by its new id.
	positions map[gitstore.ID]int
	// files are the purged files as of the first applied rewrites.
	files   gitstore.Overlay
	applied int
	proven  int
}

// ProvePurges checks that each commit which a receipt lists, with the purged files put back, has
// the old id that the receipt gives. So the purge changed nothing else. commits is the ancestry that holds the purges.
func ProvePurges(ctx context.Context, repo *gitstore.Repo, commits []*gitstore.Commit, purges mirror.Purges) error {
	return prove(ctx, repo, commits, purges, func(gitstore.ID, gitstore.CommitText) {})
}

// prove also tells what each rewritten commit was before the first purge of it.
func prove(ctx context.Context, repo *gitstore.Repo, commits []*gitstore.Commit, purges mirror.Purges, was func(gitstore.ID, gitstore.CommitText)) error {
	var undoings []*undoing
	for _, purge := range slices.Backward(purges) {
		u := &undoing{Purge: purge, positions: map[gitstore.ID]int{}}
		for i, rewrite := range purge.Rewrites {
			u.positions[rewrite.New] = i
		}
		if tree, err := repo.TreeOf(purge.Commit.Parent()); err != nil || tree != purge.Commit.Tree || len(purge.Commit.Parents) != 1 {
			return cmp.Or(err, fmt.Errorf("receipt %.7s changes files", purge.Commit.ID))
		}
		undoings = append(undoings, u)
	}
	for _, commit := range commits {
		original, err := undo(repo, commit, undoings)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		} else if !original.Tree.IsZero() {
			was(commit.ID, original)
		}
	}
	for _, u := range undoings {
		if u.proven != len(u.Rewrites) {
			return fmt.Errorf("receipt %.7s lists %s that the history lacks", u.Commit.ID, hint.Count(len(u.Rewrites)-u.proven, "commit"))
		}
	}
	return nil
}

// undo takes a commit back through the purges, newest first, since a later purge rewrote what an earlier receipt calls new.
func undo(repo *gitstore.Repo, commit *gitstore.Commit, undoings []*undoing) (text gitstore.CommitText, err error) {
	var overlays []*gitstore.Overlay
	id := commit.ID
	for _, u := range undoings {
		position, rewritten := u.positions[id]
		if !rewritten {
			continue
		}
		if overlays = append(overlays, u.filesAt(position)); len(overlays) == 1 {
			if text, err = repo.ReadCommitText(id); err != nil {
				return text, err
			}
		}
		if text.Tree, err = repo.TreeWith(commit.Tree, overlays...); err != nil {
			return text, fmt.Errorf("receipt %.7s: %w", u.Commit.ID, err)
		}
		for i, parent := range text.Parents {
			if position, rewritten := u.positions[parent]; rewritten {
				text.Parents[i] = u.Rewrites[position].Old
			}
		}
		text.Seal, id = u.Rewrites[position].Seal, u.Rewrites[position].Old
		if text.ID() != id {
			return text, fmt.Errorf("commit %.7s differs from %.7s by more than the files that receipt %.7s lists", commit.ID, id, u.Commit.ID)
		}
		u.proven++
	}
	return text, nil
}

func (u *undoing) filesAt(position int) *gitstore.Overlay {
	if position+1 < u.applied {
		u.files, u.applied = gitstore.Overlay{}, 0
	}
	for ; u.applied <= position; u.applied++ {
		for _, file := range u.Rewrites[u.applied].Files {
			u.files.Set(file.Path, file.Mode, file.Blob)
		}
	}
	return &u.files
}
