package purge

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/archive"
	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/monitor"
)

func isPushed(ref string) bool {
	return ref == gitstore.Main || strings.HasPrefix(ref, archive.DayRefs)
}

// backupRefs asks the backup for its refs. A tag gives the commit that it names.
func (p *Plan) backupRefs(ctx context.Context) (map[string]gitstore.ID, error) {
	output, err := monitor.Git(ctx, p.m.Repo, p.m.Config, "ls-remote", "--", p.m.Config.Push.Remote)
	refs := map[string]gitstore.ID{}
	for line := range strings.SplitSeq(output, "\n") {
		hex, name, _ := strings.Cut(line, "\t")
		if id, ok := gitstore.ParseID(hex); ok && strings.HasPrefix(name, "refs/") {
			refs[strings.TrimSuffix(name, "^{}")] = id
		}
	}
	return refs, err
}

// Once history is rewritten here, pulling the backup's commits would bring the data back.
const setBack = "save what you need of those commits in a clone, set the backup's refs back to before them, and run `datamirror purge --yes`"

// checkNotAhead fails if replacing the backup's refs would lose a commit.
func checkNotAhead(refs map[string]gitstore.ID, ours map[gitstore.ID]bool) error {
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(refs))) {
		if isPushed(name) && !ours[refs[name]] {
			return fmt.Errorf("the backup's %s is at %.7s, a commit that this mirror's main lacks", name, refs[name])
		}
	}
	return nil
}

// inspectBackup lets a backup that does not answer pass: the data here can go, and the push stays owed.
func (p *Plan) inspectBackup(ctx context.Context) {
	if !p.Pushes {
		return
	}
	refs, _ := p.backupRefs(ctx)
	ours := p.ours()
	if err := checkNotAhead(refs, ours); err != nil && p.Unfinished {
		p.Obstacles = append(p.Obstacles, Obstacle{err.Error(), setBack})
	} else if err != nil {
		p.Obstacles = append(p.Obstacles, Obstacle{err.Error(), "bring the backup's commits here first with `git pull`, or purge in the mirror that pushed them"})
	}
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		if id := refs[name]; !isPushed(name) && (p.doomed[id] || !ours[id] || !p.m.Repo.Has(id)) {
			p.Elsewhere = append(p.Elsewhere, Copy{"the backup's " + name, "if it leads to the old history, there: git update-ref -d " + hint.ShellWord(name)})
		}
	}
	p.Elsewhere = append(p.Elsewhere, Copy{"the backup, which keeps objects that no ref leads to", "there: " + mirror.PruneCommand + "; on a hosted service, ask its support"})
}

// replaceBackup moves main and the day refs in one atomic push, which fails if main has moved since it was looked at.
func (p *Plan) replaceBackup(ctx context.Context, tip gitstore.ID, successors map[gitstore.ID]gitstore.ID) error {
	refs, err := p.backupRefs(ctx)
	if err != nil {
		return stillOwed(err)
	}
	ours := p.ours()
	for _, id := range successors {
		ours[id] = true
	}
	ours[tip] = true
	if err := checkNotAhead(refs, ours); err != nil {
		return hint.With(err, setBack)
	}
	days, err := p.m.Repo.RefNames(archive.DayRefs)
	if err != nil {
		return err
	}
	// A clone has no day refs until it syncs.
	onlyThere := map[string]gitstore.ID{}
	for name, id := range refs {
		if successor, rewritten := successors[id]; rewritten && strings.HasPrefix(name, archive.DayRefs) && !days[name] {
			onlyThere[name] = successor
		}
	}
	return stillOwed(monitor.ForcePush(ctx, p.m.Repo, p.m.Config, refs[gitstore.Main], tip, onlyThere))
}

func stillOwed(err error) error {
	return hint.With(err, "see that the backup answers and allows a forced push, and run `datamirror purge --yes`")
}
