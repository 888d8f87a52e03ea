package gitstore

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/datamirror/datamirror/gitstore/disk"
)

// forgetDead clears git's memories and caches, and the files that a killed git left.
func (r *Repo) forgetDead(live map[ID]bool) (err error) {
	doomed := r.glob("ORIG_HEAD", "FETCH_HEAD", "AUTO_MERGE", "REBASE_HEAD", "worktrees/*/ORIG_HEAD", "worktrees/*/FETCH_HEAD", "worktrees/*/AUTO_MERGE",
		"lost-found", "info/refs", "objects/info/packs", "objects/info/commit-graph*", "objects/tmp_*", "objects/*/tmp_*", "objects/pack/.tmp-*")
	for _, file := range r.glob("objects/pack/*.pack") {
		if !disk.Exists(strings.TrimSuffix(file, ".pack") + ".idx") {
			doomed = append(doomed, file)
		}
	}
	if behind, _, err := r.unfinishedCheckout(); err == nil && len(behind) == 0 {
		doomed = append(doomed, r.path(journalName))
	}
	for _, file := range doomed {
		err = cmp.Or(err, disk.RemoveAll(file))
	}
	isDead := func(id ID) bool { return !id.IsZero() && !live[id] }
	// A packed ref that is dead has a loose one standing before it. A line that starts with ^ belongs to the one above.
	dead := false
	err = cmp.Or(err, r.dropLines("packed-refs", func(line string) bool {
		dead = line[0] == '^' && dead || slices.ContainsFunc(idsIn(line), isDead)
		return dead
	}))
	for _, dir := range r.stateDirs() {
		err = cmp.Or(err, fs.WalkDir(os.DirFS(r.GitDir), path.Join(dir, "logs"), func(name string, entry fs.DirEntry, err error) error {
			if errors.Is(err, fs.ErrNotExist) || err == nil && (entry.IsDir() || path.Ext(name) == ".lock") {
				return nil
			}
			return cmp.Or(err, r.dropLines(name, func(line string) bool {
				ids := idsIn(line)
				return slices.ContainsFunc(ids[:min(len(ids), 2)], isDead)
			}))
		}))
	}
	return err
}

// dropLines rewrites a file below the git folder, under git's lock, if it has lines to drop.
func (r *Repo) dropLines(name string, drop func(line string) bool) error {
	filter := func() (kept string, changed bool, err error) {
		text, err := os.ReadFile(r.path(name))
		if errors.Is(err, fs.ErrNotExist) {
			return "", false, nil
		}
		kept = strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(string(text))), drop), "")
		return kept, len(kept) < len(text), err
	}
	if _, changed, err := filter(); err != nil || !changed {
		return err
	}
	lock, err := r.Sharing.Lock(r.GitDir, name)
	if err != nil {
		return err
	}
	defer lock.Release()
	kept, _, err := filter()
	if err != nil {
		return err
	}
	return lock.Commit([]byte(kept), disk.Durable)
}
