package mirror

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/feed"
)

const (
	// Listings may run this far ahead of the downloads, which gives the progress bar its total early.
	queueLength = 1 << 14
	// A dataset with more subfolders is listed flat, where the remote can.
	manyFolders = 32
)

// survey looks at the remote and fetches what may have changed. Downloads start while it is still listing.
func (r *run) survey() {
	r.tasks = make(chan func(*workspace), queueLength)
	var workers sync.WaitGroup
	for range r.remote.traits.Transfers {
		workers.Go(func() {
			var w workspace
			for task := range r.tasks {
				if r.ctx.Err() == nil {
					task(&w)
				} else {
					task(nil)
				}
			}
		})
	}
	for _, a := range slices.Collect(maps.Values(r.datasets)) {
		if a.selected {
			r.surveying.Go(func() { r.surveyDataset(a, nil) })
		}
	}
	r.surveying.Go(r.discover)
	r.surveying.Wait()
	close(r.tasks)
	workers.Wait()
}

// queue has a worker run task, unless the run has ended by then. If group is set, it counts the task too.
func (r *run) queue(group *sync.WaitGroup, task func(*workspace)) {
	if group == nil {
		group = &r.surveying
	}
	group.Add(1)
	r.tasks <- func(w *workspace) {
		defer group.Done()
		if w != nil {
			task(w)
		}
	}
}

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

// discover finds the new datasets and the files outside any.
func (r *run) discover() {
	for _, name := range r.Datasets {
		if !r.isInDataset(name) && r.filter.MayHold(name) && gitstore.CheckPath(gitstore.Join(name, feed.UpdateHistory)) == nil {
			r.probe(name)
		}
	}
	if len(r.Datasets) > 0 {
		return
	}
	probed := map[string]bool{}
	for _, start := range r.filter.Starts("") {
		// The dataset that a prefix leads into lies above where the listing starts.
		for _, dir := range ancestors(start) {
			if !probed[dir] && !r.isInDataset(start) {
				probed[dir] = true
				r.probe(dir)
			}
		}
		r.surveying.Go(func() { r.explore(start) })
	}
}

// ancestors returns the folders above path, from the root down.
func ancestors(path string) (dirs []string) {
	for path != "" {
		path = feed.Parent(path)
		dirs = append(dirs, path)
	}
	slices.Reverse(dirs)
	return dirs
}

func (r *run) isInDataset(path string) bool { return r.ownerOf(path) != r.outside }

// probe starts on dir if it is a dataset, without listing dir itself.
func (r *run) probe(dir string) {
	found, err := r.remote.isDataset(r.ctx, dir)
	if found {
		r.startDataset(dir, nil)
	} else if err != nil && len(r.Datasets) > 0 {
		// Credentials may be meant to reach only a prefix, but a dataset that was asked for must answer.
		r.abort(CannotRead(r.remote.traits, err))
	}
}

func (r *run) startDataset(name string, top *folderListing) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.areaOf(name) == r.outside {
		a := r.newArea(name, nil)
		r.datasets[name] = a
		r.surveying.Go(func() { r.surveyDataset(a, top) })
	}
}

// folderListing is what is left to do after a folder's own files were queued.
type folderListing struct {
	subfolders []string
	isDataset  bool
}

// explore walks folders that are not known to be datasets. Their files are
// fetched at once, since a new dataset and a plain folder both get a full pass.
func (r *run) explore(dir string) {
	if r.isInDataset(dir) || !r.filter.MayHold(dir) || r.isLiteralFile(r.outside, dir) {
		return
	}
	listing := r.listFolder(r.outside, dir)
	if listing.isDataset {
		r.startDataset(dir, listing)
		return
	}
	for _, subfolder := range listing.subfolders {
		r.surveying.Go(func() { r.explore(subfolder) })
	}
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

// isData reports whether a path is a selected data file of an area.
func (r *run) isData(a *area, path string) bool {
	return !a.holdsLog(path) && r.filter.Selects(path) && (a.isOutside() || r.ownerOf(path) == a)
}

// holdsLog reports whether a path lies in one of the area's own history folders.
func (a *area) holdsLog(path string) bool {
	if a.isOutside() {
		return false
	}
	folder, _, nested := strings.Cut(strings.TrimPrefix(path[len(a.name):], "/"), "/")
	return nested && feed.IsHistoryFolder(folder)
}

// acceptsName keeps a note of a listed name that git must not hold.
func (r *run) acceptsName(path string) bool {
	err := gitstore.CheckPath(path)
	if err != nil {
		r.record(path, &finding{err: err, unsafe: true})
	}
	return err == nil
}
