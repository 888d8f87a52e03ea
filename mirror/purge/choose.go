package purge

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/archive"
	"github.com/datamirror/datamirror/mirror/feed"
	"github.com/datamirror/datamirror/mirror/message"
)

// choose picks the paths to purge.
func (p *Plan) choose(ctx context.Context) (err error) {
	if p.request.Withdrawn {
		err = p.chooseWithdrawn()
	} else if len(p.request.Paths) > 0 {
		err = p.chooseMatching()
	}
	if err == nil {
		p.askRemote(ctx)
	}
	return err
}

// chooseMatching fails for an argument that matches nothing, unless that is because it was purged.
func (p *Plan) chooseMatching() error {
	unmatched := p.request.Paths
	for position, path := range p.history.Paths {
		if p.request.Paths.Match(path) {
			p.chosen[int32(position)], unmatched = true, unmatched.Without(path)
		}
	}
	for _, purge := range p.earlier {
		for _, path := range purge.Paths() {
			unmatched = unmatched.Without(path)
		}
	}
	return unmatched.NoMatch("in any commit")
}

// chooseWithdrawn reads every version of every delete log, since the vendor expires old ones.
func (p *Plan) chooseWithdrawn() error {
	named := map[string]bool{}
	for _, change := range p.history.Changes {
		log := p.history.Paths[change.Path]
		if !change.IsStored() || !feed.IsDeleteLog(log) {
			continue
		}
		trailers, isSync := message.ParseTrailers(p.history.Commits[change.Commit].Message)
		if !isSync {
			continue
		}
		if err := archive.NamedPaths(p.m.Repo, log, change.ID, trailers.Source, func(path string) { named[path] = true }); err != nil {
			return err
		}
	}
	for position, present := range p.current() {
		if path := p.history.Paths[position]; !present && named[path] && !feed.IsLog(path) {
			p.chosen[int32(position)] = true
		}
	}
	return nil
}

// isSelected reports whether a sync would take the path if the remote had it.
func isSelected(filter feed.Filter, path string) bool {
	if dataset, _, isLog := feed.SplitLog(path); isLog {
		return filter.MayHold(dataset)
	}
	return filter.Selects(path)
}

// askRemote finds the files that the next sync would bring back, and the withdrawn ones that have returned.
func (p *Plan) askRemote(ctx context.Context) {
	filter := feed.NewFilter(p.m.Config.Include, p.m.Config.Exclude)
	var positions []int32
	var paths []string
	for _, position := range slices.Sorted(maps.Keys(p.chosen)) {
		if path := p.history.Paths[position]; p.request.Withdrawn || isSelected(filter, path) {
			positions, paths = append(positions, position), append(paths, path)
		}
	}
	var present, unknown []string
	var cause error
	for i, answer := range p.ask(ctx, paths) {
		switch {
		case errors.Is(answer, mirror.ErrAbsent):
		case answer == nil && p.request.Withdrawn:
			delete(p.chosen, positions[i])
			p.Returned = append(p.Returned, paths[i])
		case answer == nil:
			present = append(present, paths[i])
		case isSelected(filter, paths[i]):
			unknown, cause = append(unknown, paths[i]), answer
		}
	}
	if len(present) > 0 {
		p.Obstacles = append(p.Obstacles, Obstacle{"the remote still has " + some(present) + ", which the next sync would fetch again", "add it to exclude in the config"})
	}
	if len(unknown) > 0 {
		p.Obstacles = append(p.Obstacles, Obstacle{fmt.Sprintf("cannot tell whether the remote still has %s: %v", some(unknown), cause),
			"try again when it answers; if your access has ended, add the path to exclude in the config"})
	}
}

func (p *Plan) ask(ctx context.Context, paths []string) []error {
	if len(paths) == 0 {
		return nil
	}
	source, err := p.request.Connect(ctx)
	if err != nil {
		return slices.Repeat([]error{err}, len(paths))
	}
	defer source.Close()
	return mirror.Ask(ctx, source, paths)
}

// some names the first of several.
func some(names []string) string {
	if len(names) == 1 {
		return names[0]
	}
	return fmt.Sprintf("%s and %d more", names[0], len(names)-1)
}
