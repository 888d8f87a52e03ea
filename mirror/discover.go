package mirror

import (
	"cmp"
	"context"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/feed"
)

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
		for _, dir := range feed.Ancestors(start) {
			if !probed[dir] && !r.isInDataset(start) {
				probed[dir] = true
				r.probe(dir)
			}
		}
		r.surveying.Go(func() { r.explore(start) })
	}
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

// isDataset looks for the history folders of dir without listing dir itself.
func (r *remote) isDataset(ctx context.Context, dir string) (found bool, err error) {
	for _, folder := range feed.HistoryFolders {
		listErr := r.list(ctx, gitstore.Join(dir, folder), false, func(Object) error { found = true; return errEnough })
		if found {
			return true, nil
		}
		err = cmp.Or(err, listErr)
	}
	return false, err
}
