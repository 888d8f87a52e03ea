package backend

import (
	"slices"
	"strings"
	"time"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/feed"
	"github.com/datamirror/datamirror/mirror/message"
)

const keptFolders = 1024

// timeline is a history, oldest first, with when each file changed in it.
type timeline struct {
	repo      *gitstore.Repo
	trees     []gitstore.ID
	times     []time.Time
	positions map[gitstore.ID]int32
	days      map[string]*gitstore.Commit
	// changes has, for a folder, the positions at which each of its files changed.
	changes memo[string, map[string][]int32]
}

func readTimeline(repo *gitstore.Repo, tip gitstore.ID) (*timeline, error) {
	t := &timeline{repo: repo, positions: map[gitstore.ID]int32{}, days: map[string]*gitstore.Commit{}, changes: newMemo[string, map[string][]int32](keptFolders)}
	var commits []*gitstore.Commit
	for commit, err := range repo.History(tip) {
		if err != nil {
			return nil, err
		}
		if trailers, isSync := message.ParseTrailers(commit.Message); isSync && t.days[trailers.Day] == nil {
			t.days[trailers.Day] = commit
		}
		commit.Message, commits = "", append(commits, commit)
	}
	slices.Reverse(commits)
	for i, commit := range commits {
		// Two versions of one size must never share a time, or a sync from one to the other would skip the file.
		when := commit.Committer.When
		if i > 0 && !when.After(t.times[i-1]) {
			when = t.times[i-1].Add(time.Second)
		}
		t.trees, t.times, t.positions[commit.ID] = append(t.trees, commit.Tree), append(t.times, when), int32(i)
	}
	return t, nil
}

// captured returns when the version of a file that a commit holds came into the history.
func (t *timeline) captured(file place) (time.Time, error) {
	dir := feed.Parent(file.path)
	changes, err := t.changes.get(dir, func() (map[string][]int32, error) { return t.readChanges(dir) })
	if err != nil {
		return time.Time{}, err
	}
	positions := changes[file.entry.Name]
	after, _ := slices.BinarySearch(positions, t.positions[file.commit.ID]+1)
	return t.times[positions[after-1]], nil
}

func (t *timeline) readChanges(dir string) (map[string][]int32, error) {
	changes, names := map[string][]int32{}, map[string]string{}
	stepper := t.repo.NewStepper()
	stepper.Enter = func(folder string) bool { return feed.Within(dir, folder) }
	for i, tree := range t.trees {
		err := stepper.Step(tree, func(folder string, entry gitstore.Entry) {
			if folder != dir || entry.IsDir() {
				return
			}
			// An entry's name would keep the text of its whole tree in memory.
			name, known := names[entry.Name]
			if !known {
				name = strings.Clone(entry.Name)
				names[name] = name
			}
			changes[name] = append(changes[name], int32(i))
		})
		if err != nil {
			return nil, err
		}
	}
	return changes, nil
}

// moment is the time of the place's commit.
func (p place) moment() time.Time { return p.commit.Committer.When }
