package purge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/state"
)

// Outcome is how far a purge got.
type Outcome struct {
	// Receipt is zero if no history was rewritten.
	Receipt gitstore.ID
	// Erased says that the data is gone from this repository.
	Erased bool
	// Left is why the purge is unfinished, or nil.
	Left error
}

// Apply purges. The caller has held the lock since before NewPlan. An error means that history is as it was.
//
// The order is what makes a crash harmless: the marker, so that nothing after it can fail
// silently; the new objects; main, in one step; then only what can be done again from the receipt.
func (p *Plan) Apply(ctx context.Context) (outcome Outcome, err error) {
	if err := p.refusal(); err != nil || p.Empty() {
		return outcome, err
	}
	repo, purges := p.m.Repo, p.earlier
	tip := p.history.Commits[len(p.history.Commits)-1].ID
	if len(p.Files) > 0 {
		purge, err := p.replaceMain(ctx, tip)
		if now, _ := repo.Ref(gitstore.Main); purge.Commit == nil || now != purge.Commit.ID {
			return outcome, cmp.Or(err, gitstore.ErrMoved)
		}
		tip, purges, outcome.Receipt, outcome.Left = purge.Commit.ID, append(purges, purge), purge.Commit.ID, err
	}
	successors := purges.Successors()
	if outcome.Left == nil {
		outcome.Left = p.erase(ctx, successors)
	}
	if outcome.Erased = outcome.Left == nil; !outcome.Erased {
		outcome.Left = hint.With(outcome.Left, "the files are still stored; mend that and run `datamirror purge --yes`")
		return outcome, nil
	}
	if p.Pushes {
		outcome.Left = p.replaceBackup(ctx, tip, successors)
	}
	if outcome.Left == nil {
		outcome.Left = mirror.EndPurges(repo)
	}
	return outcome, nil
}

func (p *Plan) replaceMain(ctx context.Context, tip gitstore.ID) (purge mirror.Purge, err error) {
	sign, err := mirror.LoadSigner(p.m.Config.Commit.SigningKey)
	if err == nil {
		err = mirror.BeginPurge(p.m.Repo, tip)
	}
	if err == nil {
		purge, err = p.rewrite(ctx, sign)
	}
	if err == nil {
		err = p.m.Repo.Advance(tip, purge.Commit.ID)
	}
	return purge, err
}

// erase removes every copy in this repository, once main is the new history.
func (p *Plan) erase(ctx context.Context, successors map[gitstore.ID]gitstore.ID) error {
	repo := p.m.Repo
	// The checkout compares with the old tip, and may rescue an edited copy; so it comes first.
	if _, err := repo.Checkout(gitstore.NothingStaged); err != nil {
		return err
	}
	roots, err := repo.Roots()
	for _, root := range roots {
		if successor, rewritten := successors[root.ID]; err == nil && rewritten && follows(root.Name) {
			err = repo.SwapRef(root.Name, root.ID, successor)
		}
	}
	if err != nil {
		return err
	}
	// A download that was cut short has no entry in the journal to tell it by.
	if err := errors.Join(repo.Unprotect(), disk.RemoveAll(repo.OwnPath(state.StagingDir)), p.eraseRescued()); err != nil {
		return err
	}
	if err := repo.Expunge(ctx); err != nil {
		return err
	}
	for id := range p.doomed {
		if repo.Has(id) {
			return fmt.Errorf("a ref or a staged file still leads to object %s", id)
		}
	}
	return nil
}

// eraseRescued removes the edited copies of the purged paths, and unedited copies under any name.
func (p *Plan) eraseRescued() error {
	dir := p.m.Repo.OwnPath(gitstore.RescuedDir)
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) || err == nil && entry.IsDir() {
			return nil
		} else if err != nil {
			return err
		}
		file := filepath.Join(dir, name)
		_, path, _ := strings.Cut(name, "/")
		if id, _ := gitstore.HashFile(file); p.paths[path] || p.paths[strings.TrimSuffix(path, ".staged")] || p.doomed[id] { // a link has no content to match
			return disk.Remove(file)
		}
		return nil
	})
}
