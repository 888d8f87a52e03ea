package gitstore

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/datamirror/datamirror/gitstore/disk"
)

// The journal lists the commits that the work tree may still show parts of.
// It lies outside OwnDir because it is no cache: without it, a checkout that
// was cut short would look like the user's own edits.
const journalName = "DATAMIRROR_CHECKOUT"

// donePrefix starts the line that ends a finished journal. Work-tree files are
// not synced, so the line names the boot; after a restart they are looked at again.
const donePrefix = "done "

// unfinishedCheckout returns the journal's commits, unless the work tree is known to have left them behind.
func (r *Repo) unfinishedCheckout() (commits []ID, restarted bool, err error) {
	text, err := os.ReadFile(r.path(journalName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, false, err
	}
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSuffix(line, "\n")
		if id, ok := ParseID(line); ok {
			commits = append(commits, id)
		} else if boot, done := strings.CutPrefix(line, donePrefix); done && boot == disk.BootID() {
			return nil, false, nil
		} else if done {
			restarted = true
		}
	}
	return commits, restarted, nil
}

// Advance moves main from old to commit, whose objects are published. If main
// is checked out, Checkout must follow; until one succeeds, any later one catches up.
func (r *Repo) Advance(old, commit ID) error {
	if r.OnMain() {
		commits, _, err := r.unfinishedCheckout()
		if err != nil {
			return err
		}
		var text strings.Builder
		if !slices.Contains(commits, old) {
			commits = append(commits, old)
		}
		for _, id := range commits {
			text.WriteString(id.String() + "\n")
		}
		if err := r.Sharing.Replace(r.path(journalName), []byte(text.String()), disk.Durable); err != nil {
			return err
		}
	}
	return r.SwapRef(Main, old, commit)
}

func (r *Repo) finishCheckout() error {
	file, err := r.Sharing.Open(r.path(journalName), os.O_WRONLY|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write([]byte("\n" + donePrefix + disk.BootID() + "\n"))
	return errors.Join(err, file.Close())
}

// CheckoutIsOwed reports whether main has moved since the work tree was last brought up to it.
func (r *Repo) CheckoutIsOwed() bool {
	behind, restarted, _ := r.unfinishedCheckout() // an unreadable journal owes nothing that we know of
	return len(behind) > 0 && !restarted
}
