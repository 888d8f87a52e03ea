package gitstore

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/gitstore/index"
	"github.com/datamirror/datamirror/mirror/parallel"
)

// Deleting a file's old version waits for the disk, so more files than cores are updated at once.
const fileWorkers = 32

// Rescue tells where a local edit was put before its file was replaced or removed.
type Rescue struct {
	Path string `json:"path"`
	To   string `json:"to"`
}

// Staged returns a file that holds a blob and may be moved into the work tree, or "".
type Staged func(path string, id ID) string

// NothingStaged has a checkout write every file from the store.
func NothingStaged(string, ID) string { return "" }

// checkout is one update of the work tree and the index.
type checkout struct {
	repo      *Repo
	staged    Staged
	entries   []index.Entry
	indexTime time.Time
	// afterRestart limits the update to files that a power cut may have left incomplete.
	afterRestart bool

	folders       sync.Map // path to func() error
	stagedFolders map[string]*stagedFolder
	rescueDir     string

	mu      sync.Mutex
	rescues []Rescue
	errs    []error
}

// fileUpdate brings one path to a blob, or removes it if id is zero.
type fileUpdate struct {
	path string
	id   ID
	// ours are the earlier blobs of the path. Any other content there is the user's.
	ours []ID

	// arrived says that the file came with its folder.
	arrived bool
	// entry is what the index must say afterwards; nil leaves the index as it is.
	entry *index.Entry
}

// Checkout brings the work tree and the index up to main, for the files that
// Advance changed, each by rename. It does nothing while another commit is
// checked out, and returns a disk.BusyError while another program holds the index.
func (r *Repo) Checkout(staged Staged) ([]Rescue, error) {
	behind, restarted, err := r.unfinishedCheckout()
	if err != nil || !r.OnMain() {
		return nil, err
	}
	tip, err := r.Ref(Main)
	if err != nil || tip.IsZero() || len(behind) == 0 && disk.Exists(r.path("index")) {
		return nil, err
	}
	lock, err := r.Sharing.Lock(r.GitDir, "index")
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	if !r.OnMain() {
		return nil, nil // git switched branches just before the lock was ours
	}
	c := &checkout{repo: r, staged: staged, afterRestart: restarted}
	updates, err := c.plan(behind, tip)
	if err != nil {
		return nil, err
	}
	c.apply(updates)
	if err := lock.Commit(c.encodeIndex(updates), disk.Disposable); err != nil || len(c.errs) > 0 {
		return c.rescues, errors.Join(append(c.errs[:min(len(c.errs), 5)], err)...)
	}
	return c.rescues, r.finishCheckout()
}

// plan loads the index, and returns the updates in path order.
func (c *checkout) plan(behind []ID, tip ID) ([]fileUpdate, error) {
	tree, err := c.repo.TreeOf(tip)
	if err != nil {
		return nil, err
	}
	var updates []fileUpdate
	for _, commit := range behind {
		oldTree, err := c.repo.TreeOf(commit)
		if err != nil && !errors.Is(err, ErrMissing) { // a purge may have removed it
			return nil, err
		}
		changes, err := c.repo.Diff(oldTree, tree, nil)
		if err != nil {
			return nil, err
		}
		updates = slices.Grow(updates, len(changes))
		for _, change := range changes {
			updates = append(updates, fileUpdate{path: change.Path, id: change.New, ours: []ID{change.Old}})
		}
	}
	updates = mergeUpdates(updates)
	if err := c.readIndex(); errors.Is(err, fs.ErrNotExist) || errors.Is(err, index.ErrUnreadable) {
		return updates, c.rebuildIndex(tree, updates)
	} else if err != nil {
		return nil, err
	}
	return updates, nil
}

func mergeUpdates(updates []fileUpdate) (merged []fileUpdate) {
	slices.SortStableFunc(updates, func(a, b fileUpdate) int { return strings.Compare(a.path, b.path) })
	merged = updates[:0]
	for _, u := range updates {
		if last := len(merged) - 1; last >= 0 && merged[last].path == u.path {
			merged[last].ours = append(merged[last].ours, u.ours...)
		} else {
			merged = append(merged, u)
		}
	}
	return merged
}

// apply removes before it writes, since a new file may take the name of a folder that goes.
func (c *checkout) apply(updates []fileUpdate) {
	c.rescueDir = c.repo.OwnPath(RescuedDir + "/" + time.Now().UTC().Format("20060102T150405.000000Z"))
	for i := range updates {
		if updates[i].id.IsZero() {
			c.note(c.update(&updates[i]))
		}
	}
	c.findStagedFolders(updates)
	parallel.EachOn(fileWorkers, len(updates), func(i int) {
		if !updates[i].id.IsZero() {
			c.note(c.update(&updates[i]))
		}
	})
	slices.SortFunc(c.rescues, func(a, b Rescue) int { return strings.Compare(a.Path, b.Path) })
}

func (c *checkout) note(err error) {
	if err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.errs = append(c.errs, err)
	}
}
