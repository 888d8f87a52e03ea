package mirror

import (
	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/archive"
	"github.com/datamirror/datamirror/mirror/state"
)

// updateDayRefs points each day's ref at the day's last sync. It reads history
// back only to the sync at which the refs were last known to be right.
func (r *run) updateDayRefs() error {
	tip, err := r.Repo.Ref(gitstore.Main)
	if err != nil {
		return err
	}
	names, err := r.Repo.RefNames(archive.DayRefs)
	if err != nil {
		return err
	}
	checked := r.cache.DayRefs()
	if checked.Count != len(names) {
		checked = state.DayRefs{}
	}
	if checked.Commit == tip {
		return nil
	}
	seen := map[string]bool{}
	for sync, err := range archive.Syncs(r.Repo, tip) {
		if err != nil {
			return err
		}
		if name := archive.DayRefs + sync.Day; !seen[name] {
			seen[name], names[name] = true, true
			if current, _ := r.Repo.Ref(name); current != sync.ID { // a damaged ref is rewritten too
				if err := r.Repo.SetRef(name, sync.ID); err != nil {
					return err
				}
			}
		}
		if sync.ID == checked.Commit {
			break
		}
	}
	return r.cache.SaveDayRefs(state.DayRefs{Commit: tip, Count: len(names)})
}
