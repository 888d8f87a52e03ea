package archive

import (
	"path"
	"slices"
	"strings"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/feed"
)

// announcements finds the logs behind one sync's changes, reading each log once.
type announcements struct {
	repo        *gitstore.Repo
	step        Step
	now, before *gitstore.Snapshot
	// logs are those that the sync read or brought, newest first.
	logs  []string
	lines map[logVersion]map[string]int
}

type logVersion struct {
	dataset string
	id      gitstore.ID
}

func newAnnouncements(repo *gitstore.Repo, step Step, paths Paths) (*announcements, error) {
	logs := slices.Clone(step.Logs)
	if step.LogsOmitted > 0 {
		changes, err := repo.Diff(step.Before.Tree, step.Tree, func(dir string) bool { return paths.Enter(dir) || feed.IsLog(dir+"/") })
		if err != nil {
			return nil, err
		}
		for _, change := range changes {
			if feed.IsLog(change.Path) {
				logs = append(logs, change.Path)
			}
		}
	}
	slices.SortStableFunc(logs, func(a, b string) int { return strings.Compare(path.Base(b), path.Base(a)) })
	return &announcements{repo, step, repo.Snapshot(step.Tree), repo.Snapshot(step.Before.Tree), logs, map[logVersion]map[string]int{}}, nil
}

// of returns the log that announced a change, or "". Of the logs that name the
// file, it prefers one that gained the line in this sync, then one of the change's kind, then the newest.
func (a *announcements) of(change gitstore.Change) (best string, err error) {
	const fitting, gained = 1, 2
	bestScore := -1
	for _, log := range a.logs {
		dataset, _, _ := feed.SplitLog(log)
		if !feed.Within(change.Path, dataset) {
			continue
		}
		now, err := a.mentions(a.now, dataset, log)
		if err != nil {
			return "", err
		} else if now[change.Path] == 0 {
			continue
		}
		before, err := a.mentions(a.before, dataset, log)
		if err != nil {
			return "", err
		}
		score := 0
		if now[change.Path] > before[change.Path] {
			score += gained
		}
		if feed.IsDeleteLog(log) == change.New.IsZero() {
			score += fitting
		}
		if score > bestScore {
			best, bestScore = log, score
		}
		if score == fitting+gained {
			break
		}
	}
	return best, nil
}

// mentions counts the lines of a log by the path that they name.
func (a *announcements) mentions(files *gitstore.Snapshot, dataset, log string) (map[string]int, error) {
	id, err := files.File(log)
	version := logVersion{dataset, id}
	if counts, read := a.lines[version]; read || err != nil || id.IsZero() {
		return counts, err
	}
	counts := map[string]int{}
	a.lines[version] = counts
	return counts, NamedPaths(a.repo, log, id, a.step.Source, func(file string) { counts[file]++ })
}
