package mirror

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/datamirror/datamirror/mirror/config"
	"github.com/datamirror/datamirror/mirror/feed"
	"github.com/datamirror/datamirror/mirror/hint"
)

// CheckRemote fails unless the remote can be read and has something where the
// filter starts. It makes a request or two, so that a mistake creates no repository.
func CheckRemote(ctx context.Context, source Source, filter feed.Filter) error {
	r := newRemote(source)
	var failure error
	for _, start := range filter.Starts("") {
		found := false
		err := r.list(ctx, start, false, func(Object) error { found = true; return errEnough })
		if !found && filter.Literal(start) {
			_, statErr := r.stat(ctx, start)
			found = statErr == nil
		}
		if found {
			return nil
		}
		if failure == nil && err != nil {
			failure = CannotRead(r.traits, err)
		}
	}
	if failure != nil {
		return failure
	}
	return hint.With(fmt.Errorf("found no files in %s", r.traits.Name), "check the folder in remote, and the include patterns")
}

// CheckApart refuses a mirror that would lie in its own remote, and so mirror itself.
func CheckApart(source Source, cfg *config.Config) error {
	remote, repository := source.Traits().Name, filepath.ToSlash(cfg.Repository)
	inner, within := strings.CutPrefix(repository, strings.TrimSuffix(remote, "/")+"/")
	if within && feed.NewFilter(cfg.Include, cfg.Exclude).MayHold(inner) || remote == repository {
		return hint.Usage(hint.With(fmt.Errorf("the repository %s lies within the remote %s", repository, remote), "keep the mirror in another folder"))
	}
	return nil
}

func (r *run) checkImportTime() error {
	if r.Import == nil {
		return nil
	}
	asOf, newest := r.Import.AsOf.Format(time.RFC3339), r.tip.Committer.When
	if r.Import.AsOf.Before(newest) {
		err := fmt.Errorf("--as-of %s is before the newest commit, of %s", asOf, newest.In(r.Import.AsOf.Location()).Format(time.RFC3339))
		return hint.Usage(hint.With(err, "history only grows: import snapshots oldest first, before the first live sync"))
	}
	if r.Import.AsOf.After(r.started) {
		return hint.Usage(hint.With(fmt.Errorf("--as-of %s is in the future", asOf), "give the time when the snapshot was taken; a day stands for its last second"))
	}
	return nil
}

// checkReached fails a run that could read nothing, or not find a dataset that it was asked for.
func (r *run) checkReached() error {
	if err := r.unlisted[""]; errors.Is(err, ErrAbsent) {
		return CannotRead(r.remote.traits, err)
	}
	if !r.remote.answered.Load() {
		for _, dir := range sortedKeys(r.unlisted) {
			return CannotRead(r.remote.traits, r.unlisted[dir])
		}
	}
	for _, name := range r.Datasets {
		if d := r.datasets[name]; d == nil || !d.selected {
			return hint.Usage(hint.With(fmt.Errorf("%q is not a selected dataset of %s", name, r.remote.traits.Name),
				"a dataset is a folder that holds update_history or delete_history; `datamirror status` lists them"))
		}
	}
	return nil
}
