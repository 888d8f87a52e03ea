package mirror

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/mirror/hint"
)

// The marker lists the old tips of the purges that have begun and not ended.
// It lies outside the mirror's own folder, which is a cache that users may delete.
func purgeMarker(repo *gitstore.Repo) string { return filepath.Join(repo.GitDir, "DATAMIRROR_PURGE") }

// BegunPurges returns the old tips of the purges that have not ended.
func BegunPurges(repo *gitstore.Repo) (oldTips []gitstore.ID) {
	text, _ := os.ReadFile(purgeMarker(repo)) // no marker, no purge
	for field := range strings.FieldsSeq(string(text)) {
		if id, ok := gitstore.ParseID(field); ok {
			oldTips = append(oldTips, id)
		}
	}
	return oldTips
}

// BeginPurge makes every sync report the purge of the history up to oldTip, until EndPurges.
func BeginPurge(repo *gitstore.Repo, oldTip gitstore.ID) error {
	var text []byte
	for _, id := range slices.Compact(append(BegunPurges(repo), oldTip)) {
		text = fmt.Appendln(text, id)
	}
	return repo.Sharing.Replace(purgeMarker(repo), text, disk.Durable)
}

// EndPurges notes that no purge is under way.
func EndPurges(repo *gitstore.Repo) error { return disk.Remove(purgeMarker(repo)) }

// CheckPurgesEnded fails while a purge is unfinished.
func CheckPurgesEnded(repo *gitstore.Repo) error {
	if len(BegunPurges(repo)) == 0 {
		return nil
	}
	return hint.With(errors.New("a purge began and did not finish, so its files may still be stored"), "run the same `datamirror purge ... --yes` again")
}
