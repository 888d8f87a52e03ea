package verify

import (
	"github.com/datamirror/datamirror/mirror/archive"
	"github.com/datamirror/datamirror/mirror/hint"
)

func (v *verifier) checkWorkTree() error {
	head, _ := v.Repo.Ref("HEAD") // an unreadable one is not main
	switch {
	case v.Repo.WorkDir == "":
		v.skip("the repository is bare")
		return nil
	case !v.Repo.OnMain() || head.IsZero():
		v.skip("main is not checked out")
		return nil
	}
	checked, strays, err := v.Repo.CheckWorkTree(v.ctx, v.tipCommit().Tree)
	if err != nil {
		return err
	}
	if head, _ = v.Repo.Ref("HEAD"); head != v.tip {
		v.skip("a sync committed meanwhile")
		return nil
	}
	repair := "move your edits elsewhere, and run in the mirror: git restore --source=main --staged --worktree -- PATH"
	if v.Repo.CheckoutIsOwed() {
		repair = "run `datamirror sync`, which finishes the update of the work tree"
	}
	isUsers := archive.UsersFiles(v.Repo, v.tip)
	for _, stray := range strays {
		if theirs, err := isUsers(stray.Path, stray.ID); err != nil {
			return err
		} else if !theirs && stray.Missing {
			v.find("missing_file", stray.Path, "it is missing from the work tree", repair)
		} else if !theirs {
			v.find("edited_file", stray.Path, "the work tree's copy differs from main", repair)
		}
	}
	v.done("%s by hash", hint.Count(checked, "file"))
	return nil
}
