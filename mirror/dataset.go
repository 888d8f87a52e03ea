package mirror

import (
	"github.com/datamirror/datamirror/mirror/feed"
)

// A folder is listed when that replaces at least this many requests, plus one for
// every so many files in it: a page of 1,000 names costs about as much as 64 lookups.
const (
	listFrom       = 8
	filesPerLookup = 16
)

// surveyDataset reads a dataset's logs and then looks at its files; in that
// order, so that a file is never older than the log that names it. top is set
// if discovery has listed the dataset's own folder already.
func (r *run) surveyDataset(a *area, top *folderListing) {
	a.full = r.needsFullPass(a)
	r.readLogs(a)
	for _, pending := range a.memory.Pending {
		if !isFolderPath(pending.Path) && r.isData(a, pending.Path) && r.Import == nil {
			m := a.mention(pending.Path)
			m.logs, m.strict = append(m.logs, pending.Logs...), true
		}
	}
	if a.full {
		r.listDataset(a, top)
	}
	byFolder := map[string][]string{}
	for path, m := range a.named {
		switch {
		case r.hasFinding(path):
		case a.full && top == nil && r.listingError(path) == nil:
			r.record(path, absent())
		case m.likely && !a.full:
			r.look(nil, a, Object{Path: path}, m)
		default:
			byFolder[feed.Parent(path)] = append(byFolder[feed.Parent(path)], path)
		}
	}
	for dir, paths := range byFolder {
		r.surveying.Go(func() { r.ask(a, dir, paths) })
	}
}

func isFolderPath(path string) bool { return path[len(path)-1] == '/' }

func (a *area) mention(path string) *mention {
	m := a.named[path]
	if m == nil {
		m = &mention{}
		a.named[path] = m
	}
	return m
}

// ask looks at some paths of one folder: by listing it or one by one, whichever is cheaper.
func (r *run) ask(a *area, dir string, paths []string) {
	listed := false
	if known, err := r.vendor.List(dir); err == nil && !a.full && len(paths) >= listFrom+len(known)/filesPerLookup {
		// Should the listing fail, the files themselves may still answer.
		listed = r.tryList(dir, false, func(object Object) error {
			if m := a.named[object.Path]; m != nil && !object.IsDir {
				r.look(nil, a, object, m)
			}
			return nil
		}) == nil
	}
	for _, path := range paths {
		if listed {
			r.record(path, absent())
		} else {
			r.look(nil, a, Object{Path: path}, a.named[path])
		}
	}
}
