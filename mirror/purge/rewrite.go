package purge

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/message"
	"github.com/datamirror/datamirror/mirror/verify"
)

// rewrite stores the new history and its receipt, and moves no ref.
func (p *Plan) rewrite(ctx context.Context, sign gitstore.Signer) (mirror.Purge, error) {
	batch := p.m.Repo.NewBatch()
	defer batch.Discard()
	batch.Protect()
	receipt, err := p.rewriteCommits(ctx, batch, sign)
	if err != nil {
		return mirror.Purge{}, err
	}
	commit, err := p.addReceipt(batch, receipt, sign)
	if err != nil {
		return mirror.Purge{}, err
	}
	// This is the last moment at which a mistake costs nothing.
	purge := mirror.Purge{Commit: commit, Receipt: receipt}
	commits, err := p.m.Repo.Ancestry(commit.ID, nil)
	if err == nil {
		err = verify.ProvePurges(ctx, p.m.Repo, commits, mirror.Purges{purge})
	}
	if err != nil {
		return mirror.Purge{}, fmt.Errorf("check the new history: %w", err)
	}
	return purge, nil
}

func (p *Plan) rewriteCommits(ctx context.Context, batch *gitstore.Batch, sign gitstore.Signer) (*message.Receipt, error) {
	var drop gitstore.Overlay
	for _, file := range p.Files {
		drop.Set(file.Path, 0, gitstore.ID{1})
	}
	receipt := &message.Receipt{Kept: slices.SortedFunc(maps.Keys(p.kept), func(a, b gitstore.ID) int { return slices.Compare(a[:], b[:]) })}
	trees, renamed, changes := batch.NewTreeFilter(&drop), map[gitstore.ID]gitstore.ID{}, p.history.Changes
	var files []message.PurgedFile
	for i, commit := range p.history.Commits {
		for ; len(changes) > 0 && int(changes[0].Commit) == i; changes = changes[1:] {
			if change := changes[0]; p.chosen[change.Path] {
				files = append(files, message.PurgedFile{Path: p.history.Paths[change.Path], Mode: change.Mode, Blob: change.ID})
			}
		}
		if !p.changed[i] {
			continue
		}
		text, err := p.m.Repo.ReadCommitText(commit.ID)
		if err == nil {
			text.Tree, err = trees.Filter(text.Tree)
		}
		for i, parent := range text.Parents {
			text.Parents[i] = cmp.Or(renamed[parent], parent)
		}
		if err == nil && message.IsOurs(commit.Message) {
			renamed[commit.ID], err = batch.AddCommitText(text, sign)
		} else if err == nil {
			renamed[commit.ID], err = batch.AddCommitText(text, nil) // the mirror's key stays off people's own commits
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		receipt.Rewrites, files = append(receipt.Rewrites, message.Rewrite{Old: commit.ID, New: renamed[commit.ID], Seal: text.Seal, Files: files}), nil
	}
	return receipt, nil
}

// addReceipt publishes the new history, and then the commit on top of it that changes no file.
func (p *Plan) addReceipt(batch *gitstore.Batch, receipt *message.Receipt, sign gitstore.Signer) (*gitstore.Commit, error) {
	if err := batch.Publish(); err != nil {
		return nil, err
	}
	parent, err := p.m.Repo.ReadCommit(receipt.Rewrites[len(receipt.Rewrites)-1].New)
	if err != nil {
		return nil, err
	}
	commit := p.m.NewCommit(parent, p.request.Now())
	commit.Message = receipt.String()
	if commit.ID, err = batch.AddCommit(commit, sign); err != nil {
		return nil, err
	}
	return commit, batch.Publish()
}
