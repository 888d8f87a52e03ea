package mirror

import (
	"context"
	"maps"
	"slices"
	"sync"
)

// Listings may run this far ahead of the downloads, which gives the progress bar its total early.
const queueLength = 1 << 14

// survey looks at the remote and fetches what may have changed. Downloads start while it is still listing.
// After an error the findings must not be used.
func (r *run) survey() error {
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
	if err := context.Cause(r.ctx); err != nil {
		return err
	}
	return r.checkReached()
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
