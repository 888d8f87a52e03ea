package mirror

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/feed"
)

// list visits a folder, and remembers it if that fails.
func (r *run) list(dir string, flat bool, visit func(Object)) bool {
	err := r.tryList(dir, flat, func(object Object) error { visit(object); return nil })
	if err != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.unlisted[dir] = err
	}
	return err == nil
}

func (r *run) tryList(dir string, flat bool, visit func(Object) error) error {
	r.listings <- struct{}{}
	defer func() { <-r.listings }()
	if err := r.ctx.Err(); err != nil {
		return err
	}
	return r.remote.list(r.ctx, dir, flat, visit)
}

// folderListing is what is left to do after a folder's own files were queued.
type folderListing struct {
	subfolders []string
	isDataset  bool
}

// isLiteralFile deals with an include pattern that names one file.
func (r *run) isLiteralFile(a *area, path string) bool {
	if !r.filter.Literal(path) || path == a.dir() {
		return false
	}
	object, err := r.remote.stat(r.ctx, path)
	if err == nil {
		r.offer(a, object)
	} else if id, _ := r.vendor.File(path); !id.IsZero() && !errors.Is(err, ErrAbsent) {
		r.record(path, &finding{err: err})
		return true
	}
	return err == nil
}

func (r *run) listFolder(a *area, dir string) *folderListing {
	listing := &folderListing{}
	r.list(dir, false, func(object Object) {
		switch name := strings.TrimPrefix(object.Path[len(dir):], "/"); {
		case !object.IsDir:
			r.offer(a, object)
		case feed.IsHistoryFolder(name) && (a.isOutside() || dir == a.name):
			listing.isDataset = true
		case r.ownerOf(object.Path) == a && r.filter.MayHold(object.Path) && r.acceptsName(object.Path):
			listing.subfolders = append(listing.subfolders, object.Path)
		}
	})
	// A listing that was retried names some folders twice.
	slices.Sort(listing.subfolders)
	listing.subfolders = slices.Compact(listing.subfolders)
	return listing
}

// A dataset with more subfolders is listed flat, where the remote can.
const manyFolders = 32

// listBelow offers every file below a folder of a dataset. If listing is set, the folder itself is done.
func (r *run) listBelow(a *area, dir string, listing *folderListing, done *sync.WaitGroup) {
	if listing == nil {
		listing = r.listFolder(a, dir)
	}
	if r.remote.traits.ListsFlat && len(listing.subfolders) > manyFolders {
		err := r.tryList(dir, true, func(object Object) error { r.offer(a, object); return nil })
		if err == nil {
			return
		}
	}
	for _, subfolder := range listing.subfolders {
		done.Go(func() { r.listBelow(a, subfolder, nil, done) })
	}
}

// offer fetches a listed data file, if it is selected and may have changed.
func (r *run) offer(a *area, object Object) {
	if !object.IsDir && r.isData(a, object.Path) && r.acceptsName(object.Path) {
		r.look(nil, a, object, a.named[object.Path])
	}
}

// acceptsName keeps a note of a listed name that git must not hold.
func (r *run) acceptsName(path string) bool {
	err := gitstore.CheckPath(path)
	if err != nil {
		r.record(path, &finding{err: err, unsafe: true})
	}
	return err == nil
}

func (r *run) listDataset(a *area, top *folderListing) {
	var done sync.WaitGroup
	defer done.Wait()
	if top != nil {
		r.listBelow(a, a.name, top, &done)
		return
	}
	for _, start := range r.filter.Starts(a.name) {
		if !a.holdsLog(start+"/") && r.ownerOf(start) == a && !r.isLiteralFile(a, start) {
			done.Go(func() { r.listBelow(a, start, nil, &done) })
		}
	}
}

// listingError returns why a listing cannot speak for a path, or nil.
func (r *run) listingError(path string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for ; len(r.unlisted) > 0; path = feed.Parent(path) {
		if err := r.unlisted[path]; err != nil || path == "" {
			return err
		}
	}
	return nil
}
