package verify

import (
	"fmt"
	"maps"
	"slices"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/archive"
	"github.com/datamirror/datamirror/mirror/hint"
)

const rewrittenRepair = "the history was changed by something other than sync or purge; compare it with the backup or another clone, and go back to the true one with `git reset --hard`"

// checkHistory checks the numbering of the syncs, the day refs, and people's commits since the last sync.
func (v *verifier) checkHistory() error {
	days, syncs := map[string]gitstore.ID{}, 0
	var newest, later archive.Sync
	for sync, err := range archive.Syncs(v.Repo, v.tip) {
		if err != nil {
			return err
		}
		if syncs++; syncs == 1 {
			newest = sync
		} else if sync.Seq != later.Seq-1 {
			v.find("sequence", "", fmt.Sprintf("sync %d (%.7s) follows sync %d", later.Seq, later.ID, sync.Seq), rewrittenRepair)
		}
		if later = sync; days[archive.DayRefs+sync.Day].IsZero() {
			days[archive.DayRefs+sync.Day] = sync.ID
		}
	}
	if syncs == 0 {
		return archive.ErrNoSyncs
	} else if later.Seq != 1 {
		v.find("sequence", "", fmt.Sprintf("the history starts at sync %d (%.7s)", later.Seq, later.ID), rewrittenRepair)
	}
	if err := v.findEditsOnMain(newest); err != nil {
		return err
	}
	names, err := v.Repo.RefNames(archive.DayRefs)
	if err != nil {
		return err
	}
	if len(names) == 0 && !v.isSyncedHere() {
		v.done("%s in sequence; this clone has no day refs to check", hint.Count(syncs, "sync"))
		return nil
	}
	v.checkDayRefs(days, names)
	v.done("%s in sequence, and %s", hint.Count(syncs, "sync"), hint.Count(len(days), "day ref"))
	return nil
}

func (v *verifier) checkDayRefs(days map[string]gitstore.ID, names map[string]bool) {
	if tip, _ := v.Repo.Ref(gitstore.Main); !tip.IsZero() && tip != v.tip {
		return // a sync has committed meanwhile
	}
	for name := range days {
		names[name] = true
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		switch id, err := v.Repo.Ref(name); {
		case days[name].IsZero():
			v.find("day_ref", name, "main has no sync of that day", "if main was set back, restore it from this ref; else: git update-ref -d "+hint.ShellWord(name))
		case err != nil || id != days[name]:
			v.find("day_ref", name, fmt.Sprintf("it should point at %.7s, the day's last sync", days[name]), "delete .git/datamirror/cache/days, and run `datamirror sync`")
		}
	}
}

// findEditsOnMain finds the vendor's files that people changed in commits since the last sync.
func (v *verifier) findEditsOnMain(newest archive.Sync) error {
	changes, err := archive.EditedFiles(v.Repo, newest, v.tipCommit().Tree)
	for _, change := range changes {
		v.find("edited_on_main", change.Path, "a person's commit changed the vendor's file", "run `datamirror sync`, which puts the vendor's version back")
	}
	return err
}

func (v *verifier) tipCommit() *gitstore.Commit { return v.history.Commits[len(v.history.Commits)-1] }
