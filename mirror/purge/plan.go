// Package purge erases files from a mirror's whole history. NewPlan says what
// that would take and changes nothing; Plan.Apply does it. docs/purge.md gives the rules.
package purge

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/archive"
	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/monitor"
)

// Request says what to purge. With neither Paths nor Withdrawn, it only finishes earlier purges.
type Request struct {
	Paths     archive.Paths
	Withdrawn bool
	Connect   func(context.Context) (monitor.Source, error)
	Now       func() time.Time
}

// Plan is what a purge would do.
type Plan struct {
	Files []File
	// Rewritten is how many of main's Commits get a new id.
	Rewritten, Commits int
	// Dependents is how many objects that stay are stored as a delta on purged content.
	Dependents int
	// Returned are the withdrawn files that the remote has again. They stay.
	Returned []string
	// Unfinished says that an earlier purge left work. Abandoned says that one stopped before it changed anything.
	Unfinished, Abandoned bool
	// Pushes says that the backup's refs are replaced too.
	Pushes    bool
	Obstacles []Obstacle
	Elsewhere []Copy

	m       *mirror.Mirror
	request Request
	history *gitstore.Versions
	earlier mirror.Purges
	// chosen and changed are by position in the history's paths and commits.
	chosen  map[int32]bool
	changed []bool
	// doomed are the commits and blobs that must be gone at the end, and kept the blobs that other paths hold too.
	doomed, kept map[gitstore.ID]bool
	// paths are those of Files and of the unfinished purges.
	paths map[string]bool
}

// File is one path to purge.
type File struct {
	Path     string
	Versions int
	Bytes    int64
	// Current says that main still has it, so it leaves the work tree too.
	Current bool
	// SharedWith is another path that holds one of its versions, which therefore stays stored.
	SharedWith string
}

// Obstacle is a reason to refuse, with the way around it.
type Obstacle struct{ Reason, Next string }

// Copy is a place that may hold the files and is out of reach, with what clears it.
type Copy struct{ Place, Next string }

// Empty reports whether there is nothing to do.
func (p *Plan) Empty() bool { return len(p.Files) == 0 && !p.Unfinished }

// NewPlan reads the history, and asks the remote and the backup.
func NewPlan(ctx context.Context, m *mirror.Mirror, request Request) (*Plan, error) {
	p := &Plan{m: m, request: request, Pushes: m.Config.Push.Remote != "",
		chosen: map[int32]bool{}, doomed: map[gitstore.ID]bool{}, kept: map[gitstore.ID]bool{}, paths: map[string]bool{}}
	if err := p.readHistory(ctx); err != nil {
		return nil, err
	}
	if err := p.choose(ctx); err != nil {
		return nil, err
	}
	if err := p.measure(); err != nil {
		return nil, err
	}
	if p.findUnfinished(); p.Empty() {
		return p, nil
	}
	if err := m.Repo.Idle(); err != nil {
		p.Obstacles = append(p.Obstacles, Obstacle{err.Error(), "wait for it to end"})
	}
	p.inspectBackup(ctx)
	err := p.inspectRoots()
	p.listCopies()
	return p, errors.Join(err, ctx.Err())
}

func (p *Plan) readHistory(ctx context.Context) error {
	tip, err := p.m.Repo.Ref(gitstore.Main)
	if err != nil {
		return err
	} else if tip.IsZero() {
		return archive.ErrNoSyncs
	}
	commits, err := p.m.Repo.Ancestry(tip, nil)
	if err != nil {
		return err
	}
	if p.earlier, err = mirror.ReadPurges(commits); err != nil {
		return hint.With(err, "run `datamirror verify`")
	}
	if commit := p.earlier.Relapse(commits); commit != nil {
		return mirror.RelapseError(commit)
	}
	p.Commits = len(commits)
	p.history, err = p.m.Repo.ReadVersions(ctx, commits)
	return err
}

// measure works out what goes with the chosen paths.
func (p *Plan) measure() (err error) {
	versions, current := map[int32]map[gitstore.ID]bool{}, p.current()
	for _, change := range p.history.Changes {
		if p.chosen[change.Path] && versions[change.Path] == nil {
			versions[change.Path] = map[gitstore.ID]bool{}
		}
		if p.chosen[change.Path] && change.IsStored() {
			versions[change.Path][change.ID], p.doomed[change.ID] = true, true
		}
	}
	holders := map[gitstore.ID]string{}
	for _, change := range p.history.Changes {
		if p.doomed[change.ID] && !p.chosen[change.Path] {
			delete(p.doomed, change.ID)
			p.kept[change.ID], holders[change.ID] = true, p.history.Paths[change.Path]
		}
	}
	for position, blobs := range versions {
		file := File{Path: p.history.Paths[position], Versions: len(blobs), Current: current[position]}
		for blob := range blobs {
			size, _ := p.m.Repo.BlobSize(blob) // a damaged file can be purged too
			file.Bytes, file.SharedWith = file.Bytes+size, max(file.SharedWith, holders[blob])
		}
		p.Files, p.paths[file.Path] = append(p.Files, file), true
	}
	slices.SortFunc(p.Files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	p.Dependents, err = p.m.Repo.Dependents(p.doomed)
	p.findChanged()
	return err
}

// current says, by position, which paths main has now.
func (p *Plan) current() []bool {
	present := make([]bool, len(p.history.Paths))
	for _, change := range p.history.Changes {
		present[change.Path] = !change.ID.IsZero()
	}
	return present
}

// findChanged marks the commits that hold a chosen path, and their descendants.
func (p *Plan) findChanged() {
	p.changed = make([]bool, len(p.history.Commits))
	held, changes := map[int32]bool{}, p.history.Changes
	for i, commit := range p.history.Commits {
		for ; len(changes) > 0 && int(changes[0].Commit) == i; changes = changes[1:] {
			if changes[0].ID.IsZero() {
				delete(held, changes[0].Path)
			} else if p.chosen[changes[0].Path] {
				held[changes[0].Path] = true
			}
		}
		if len(held) > 0 || slices.ContainsFunc(commit.Parents, func(id gitstore.ID) bool { return p.doomed[id] }) {
			p.changed[i], p.doomed[commit.ID] = true, true
			p.Rewritten++
		}
	}
}

// findUnfinished adds what earlier purges left: after a crash, or in a clone that was reset to the purged history.
func (p *Plan) findUnfinished() {
	begun := mirror.BegunPurges(p.m.Repo)
	for _, purge := range p.earlier {
		remains := purge.Remains(p.m.Repo, p.history)
		if len(remains) == 0 && !slices.Contains(begun, purge.OldTip()) {
			continue
		}
		p.Unfinished = true
		maps.Copy(p.doomed, remains)
		for _, path := range purge.Paths() {
			p.paths[path] = true
		}
	}
	p.Abandoned = len(begun) > 0 && p.Empty()
	p.Unfinished = p.Unfinished || p.Abandoned
}

func (p *Plan) refusal() error {
	if len(p.Obstacles) == 0 {
		return nil
	}
	return hint.With(fmt.Errorf("nothing was purged: %s", p.Obstacles[0].Reason), "%s", p.Obstacles[0].Next)
}
