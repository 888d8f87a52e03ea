package purge

import (
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/archive"
	"github.com/datamirror/datamirror/mirror/hint"
)

const trackingRefs = "refs/remotes/"

// follows reports whether a ref only mirrors something else, and so moves with its commit.
func follows(name string) bool {
	return slices.ContainsFunc([]string{archive.DayRefs, trackingRefs, "refs/prefetch/"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// ours returns the commits of main, those of before a purge included.
func (p *Plan) ours() map[gitstore.ID]bool {
	ours := map[gitstore.ID]bool{}
	for old := range p.earlier.Successors() {
		ours[old] = true
	}
	for _, commit := range p.history.Commits {
		ours[commit.ID] = true
	}
	return ours
}

// inspectRoots finds the user's own refs and staged files that would keep the data alive.
func (p *Plan) inspectRoots() error {
	repo := p.m.Repo
	roots, err := repo.Roots()
	if err != nil {
		return err
	}
	ours, remotes, reported := p.ours(), map[string]bool{}, map[Obstacle]bool{}
	for _, root := range roots {
		if name, tracks := strings.CutPrefix(root.Name, trackingRefs); tracks && p.doomed[root.ID] {
			remote, _, _ := strings.Cut(name, "/")
			remotes[remote] = true
		}
		if root.Name == gitstore.Main || root.Name == "refs/stash" || follows(root.Name) && ours[root.ID] || root.Staged != "" && !p.doomed[root.ID] {
			continue
		}
		holds := false
		note := func(id gitstore.ID) { holds = holds || p.doomed[id] }
		if err := repo.Reach(root.ID, func(id gitstore.ID) bool { note(id); return ours[id] }, note); err != nil {
			return fmt.Errorf("%s: %w", root.Name, err)
		}
		if holds && !p.checkoutClears(root) {
			if obstacle := obstacleOf(root); !reported[obstacle] {
				reported[obstacle], p.Obstacles = true, append(p.Obstacles, obstacle)
			}
		}
	}
	for _, remote := range slices.Sorted(maps.Keys(remotes)) {
		if remote != p.m.Config.Push.Remote {
			p.Elsewhere = append(p.Elsewhere, Copy{"the git remote " + remote + ", unless it is the backup",
				"git push --force " + hint.ShellWord(remote) + " main 'refs/days/*:refs/days/*', and then there: " + mirror.PruneCommand})
		}
	}
	return nil
}

// checkoutClears reports whether a root is only the index's entry for a file that the purge takes off main.
func (p *Plan) checkoutClears(root gitstore.Root) bool {
	if root.Name != "index" || !p.m.Repo.OnMain() {
		return false
	}
	i, found := slices.BinarySearchFunc(p.Files, root.Staged, func(file File, path string) int { return strings.Compare(file.Path, path) })
	return found && p.Files[i].Current || p.paths[root.Staged] && p.m.Repo.CheckoutIsOwed()
}

func obstacleOf(root gitstore.Root) Obstacle {
	holds := root.Name + " holds the data"
	switch {
	case strings.HasPrefix(root.Name, "worktrees/"):
		name, _, _ := strings.Cut(strings.TrimPrefix(root.Name, "worktrees/"), "/")
		return Obstacle{"the linked work tree " + name + " holds the data", "remove it: see `git worktree list` and `git worktree remove`"}
	case root.Staged != "":
		return Obstacle{root.Staged + " is staged with the data", "unstage it: git rm --cached -f -- " + hint.ShellWord(root.Staged)}
	case strings.HasPrefix(root.Name, "stash@"):
		return Obstacle{holds, "apply it if you need it, and drop it: git stash drop " + hint.ShellWord(root.Name)}
	case root.Name == "HEAD":
		return Obstacle{"the commit that is checked out holds the data", "git switch main"}
	case path.Dir(root.Name) == "." || strings.HasPrefix(root.Name, "rebase-"):
		return Obstacle{holds, "finish or abort the operation that `git status` shows"}
	}
	return Obstacle{holds, "save what you need of it and delete it; it can be made again afterwards: git update-ref -d " + hint.ShellWord(root.Name)}
}

// listCopies adds the places that no purge reaches.
func (p *Plan) listCopies() {
	current := map[string]bool{}
	for position, present := range p.current() {
		current[p.history.Paths[position]] = present
	}
	for _, path := range slices.Sorted(maps.Keys(p.paths)) {
		if info, err := os.Lstat(p.m.Repo.WorkPath(path)); err == nil && !info.IsDir() && !current[path] && !p.m.Repo.CheckoutIsOwed() {
			p.Elsewhere = append(p.Elsewhere, Copy{"your own file at " + path, "rm " + hint.ShellWord(p.m.Repo.WorkPath(path))})
		}
	}
	p.Elsewhere = append(p.Elsewhere,
		Copy{"each clone", "delete it and clone again, or in it: git fetch --force origin '+refs/days/*:refs/days/*' +main:refs/remotes/origin/main && git reset --hard origin/main && " + mirror.PruneCommand},
		Copy{"what export, changes, diff --output and your hooks wrote, and snapshots of this disk", "delete the files there"})
}
