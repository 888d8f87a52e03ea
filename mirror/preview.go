package mirror

import (
	"context"
	"slices"
	"sync"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/feed"
	"github.com/datamirror/datamirror/mirror/parallel"
)

// Preview is a first look at a remote.
type Preview struct {
	Datasets []string
	// Partial says that folders were left unvisited.
	Partial bool
}

// previewFolders keeps a first look at a huge bucket quick.
const previewFolders = 2000

// PreviewRemote finds the selected datasets by probing for history folders, and downloads nothing.
func PreviewRemote(ctx context.Context, source Source, filter feed.Filter) (preview Preview, err error) {
	if err := CheckRemote(ctx, source, filter); err != nil {
		return preview, err
	}
	r := newRemote(source)
	var level []string
	for _, start := range filter.Starts("") {
		above := feed.Ancestors(start)
		if i := slices.IndexFunc(above, func(dir string) bool { found, _ := r.isDataset(ctx, dir); return found }); i >= 0 {
			start = above[i]
		}
		level = append(level, start)
	}
	var mu sync.Mutex
	for budget := previewFolders; len(level) > 0 && budget > 0; {
		var next []string
		parallel.EachOn(r.traits.Transfers, min(len(level), budget), func(i int) {
			isDataset, subfolders := r.glance(ctx, level[i])
			mu.Lock()
			defer mu.Unlock()
			if isDataset {
				preview.Datasets = append(preview.Datasets, level[i])
			}
			next = append(next, slices.DeleteFunc(subfolders, func(dir string) bool { return !filter.MayHold(dir) })...)
		})
		if err := ctx.Err(); err != nil {
			return preview, err
		}
		budget -= len(level)
		preview.Partial, level = budget < 0 || budget == 0 && len(next) > 0, next
	}
	preview.Datasets = slices.Compact(slices.Sorted(slices.Values(preview.Datasets)))
	return preview, nil
}

// glance passes over a folder that cannot be listed; a sync reports it.
func (r *remote) glance(ctx context.Context, dir string) (isDataset bool, subfolders []string) {
	if isDataset, _ = r.isDataset(ctx, dir); !isDataset {
		_ = r.list(ctx, dir, false, func(object Object) error {
			if object.IsDir && gitstore.CheckPath(object.Path) == nil {
				subfolders = append(subfolders, object.Path)
			}
			return nil
		})
	}
	return isDataset, subfolders
}
