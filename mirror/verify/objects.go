package verify

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/gitstore/pack"
	"github.com/datamirror/datamirror/mirror/hint"
)

const restoreRepair = "make a fresh clone of the backup (git clone --bare --no-local), copy the files in its objects/pack into .git/objects/pack, " +
	"and move each damaged file, a pack with its .idx, out of .git; keep those until verify finds nothing missing"

func isDamage(err error) bool {
	return errors.Is(err, gitstore.ErrMissing) || errors.As(err, new(pack.DamageError))
}

// checkObjects hashes all that is stored, and looks for all that the history names.
func (v *verifier) checkObjects() error {
	damage, err := v.Repo.CheckObjects(v.ctx)
	if err != nil {
		return err
	}
	v.done("%s by hash (%s), and each pack by its checksum", hint.Count(damage.Checked, "object"), humanize.Bytes(uint64(damage.Bytes)))
	for _, file := range slices.Sorted(maps.Keys(damage.Files)) {
		repair := restoreRepair
		if name, isIndex := strings.CutSuffix(file, ".idx"); isIndex {
			repair = "rm -f " + hint.ShellWord(file) + " && git index-pack " + hint.ShellWord(name+".pack")
		}
		name, _ := filepath.Rel(filepath.Dir(v.Repo.GitDir), file) // it lies below
		v.find("damaged_file", filepath.ToSlash(name), damage.Files[file].Error(), repair)
	}
	commits, err := v.Repo.Ancestry(v.tip, nil)
	if err == nil {
		v.history, err = v.Repo.ReadVersions(v.ctx, commits)
	}
	if err != nil {
		v.find("unreadable_history", "", err.Error(), restoreRepair)
	}
	if v.history != nil {
		v.findLostVersions(damage.Objects)
	}
	return nil
}

// findLostVersions makes one finding for each path.
func (v *verifier) findLostVersions(damaged map[gitstore.ID]string) {
	lost := map[int32][]*gitstore.Commit{}
	for _, change := range v.history.Changes {
		if change.IsStored() && (damaged[change.ID] != "" || !v.Repo.Has(change.ID)) {
			lost[change.Path] = append(lost[change.Path], v.history.Commits[change.Commit])
		}
	}
	for _, path := range slices.Sorted(maps.Keys(lost)) {
		first := lost[path][0]
		v.find("lost_version", v.history.Paths[path], fmt.Sprintf("%s cannot be read, from commit %.7s of %s on",
			hint.Count(len(lost[path]), "version"), first.ID, first.Committer.When.Format("2006-01-02")), restoreRepair)
	}
}
