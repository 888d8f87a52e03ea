package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/datamirror/datamirror/remotes/s3test"
)

// A pipeline is what a customer would script: download, stage, commit. Two of
// them run, with different tools, and the peer's time is the sum of the faster
// at each stage. They are handed the day's paths without reading a log, check no
// checksum, and are not charged for deleting files or for flushing their writes.
type pipeline struct {
	*trial
	folder  string
	fetcher string // rclone or s5cmd
	workers int
	stager  string // git add or git update-index
}

func (t *trial) pipelines() []pipeline {
	if t.noPeers || t.shape.alone {
		return nil
	}
	first := pipeline{t, t.path("peer-1"), "rclone", t.transfers, "git update-index"}
	// s5cmd asks twice for each logged file, and its own default is 256 workers.
	second := pipeline{t, t.path("peer-2"), "s5cmd", max(t.transfers, 256), "git add"}
	if t.remote.s3 == nil {
		// With no delay to hide, fewer transfers are faster: above all on SFTP, where
		// rclone opens only ten connections a second.
		first.workers, second.workers, second.fetcher = 16, 4, "rclone"
	}
	return []pipeline{first, second}
}

// gitDir lies outside the work tree, where rclone sync would delete it.
func (p pipeline) gitDir() string { return p.folder + ".git" }

func (p pipeline) git(args ...string) command {
	c := git(p.folder, append([]string{
		"-c", "user.name=peer", "-c", "user.email=peer@localhost", "-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "core.compression=1",
	}, args...)...)
	c.env = []string{"GIT_DIR=" + p.gitDir(), "GIT_WORK_TREE=" + p.folder}
	return c
}

func (p pipeline) create(ctx context.Context) error {
	if err := os.Mkdir(p.folder, 0o755); err != nil {
		return err
	}
	_, err := p.git("init", "-q", "-b", "main").run(ctx)
	return err
}

// clone starts from the mirror's commit, which is far quicker than a first sync.
func (p pipeline) clone(ctx context.Context) error {
	if _, err := git(p.work, "clone", "-q", "--separate-git-dir", p.gitDir(), "data", p.folder).run(ctx); err != nil {
		return err
	}
	return os.Remove(filepath.Join(p.folder, ".git"))
}

func (p pipeline) rclone(verb string, flags ...string) command {
	n := strconv.Itoa(p.workers)
	return command{args: append([]string{
		"rclone", verb, p.remote.address, p.folder, "--config", os.DevNull, "--transfers", n, "--checkers", n,
		"--use-server-modtime", "--ignore-checksum", "--inplace", "--buffer-size", "0", "--local-no-preallocate",
		"--sftp-shell-type", "none", "--sftp-disable-hashcheck",
	}, flags...)}
}

func (p pipeline) fetchByRclone() command {
	c := p.rclone("copy", "--no-check-dest")
	if p.shape.bandwidth > 0 {
		c.args = append(c.args, "--multi-thread-cutoff", "1M", "--multi-thread-chunk-size", "1M", "--multi-thread-streams", strconv.Itoa(p.workers))
	} else {
		// This halves the requests, but rules out ranges, which pay only on a slow link.
		c.args = append(c.args, "--s3-no-head-object")
	}
	if p.day > 0 {
		c.args, c.stdin = append(c.args, "--files-from-raw", "-", "--no-traverse"), lines(p.latest.updated)
	}
	return c
}

func (p pipeline) fetchByS5cmd() command {
	c := command{
		args: []string{"s5cmd", "--endpoint-url", p.remote.s3.URL(), "--numworkers", strconv.Itoa(p.workers), "--log", "error", "--no-sign-request", "run"},
		env:  []string{"AWS_REGION=us-east-1"},
		dir:  p.folder,
	}
	cp := "cp"
	if p.shape.bandwidth > 0 {
		cp = fmt.Sprintf("cp --part-size 1 --concurrency %d", p.workers)
	}
	if p.day == 0 {
		c.stdin = fmt.Sprintf("%s s3://%s/* ./\n", cp, s3test.Bucket)
		return c
	}
	var script strings.Builder
	for _, path := range p.latest.updated {
		fmt.Fprintf(&script, "%s --raw 's3://%s/%s' '%[3]s'\n", cp, s3test.Bucket, path)
	}
	c.stdin = script.String()
	return c
}

// stages are the day's commands, named for the report.
func (p pipeline) stages() ([]string, []command) {
	fetch := p.fetchByRclone()
	if p.fetcher == "s5cmd" {
		fetch = p.fetchByS5cmd()
	}
	stage := p.git("add", "--all")
	if p.stager == "git update-index" {
		// Files above the threshold stream into one pack, instead of a loose object each.
		stage = p.git("-c", "core.bigFileThreshold=1", "update-index", "--add", "--remove", "--stdin")
		stage.stdin = lines(slices.Sorted(slices.Values(p.latest.paths())))
	}
	commit := p.git("commit", "-q", "--allow-empty", "--untracked-files=no", "-m", date(p.day))
	return []string{fmt.Sprintf("%s at %d", p.fetcher, p.workers), p.stager, "git commit"}, []command{fetch, stage, commit}
}

// A ledger holds the costs of each stage's tools, by day.
type ledger [3]map[string][]cost

// follow takes the pipeline through the current day, and checks that it agrees with the mirror.
func (p pipeline) follow(ctx context.Context, costs *ledger) error {
	for _, path := range p.latest.deleted {
		if err := os.Remove(filepath.Join(p.folder, path)); err != nil {
			return err
		}
	}
	names, commands := p.stages()
	for i, c := range commands {
		spent, err := p.counted(ctx, c)
		if err != nil {
			return err
		}
		if costs[i] == nil {
			costs[i] = map[string][]cost{}
		}
		costs[i][names[i]] = append(costs[i][names[i]], spent)
	}
	return p.checkTree(ctx, p.fetcher+" with "+p.stager, p.git("rev-parse", "HEAD^{tree}"))
}

// best sums, over the stages, the lowest mean of any tool.
func (l *ledger) best() (sum rival) {
	var names, notes []string
	for _, tools := range l {
		var rivals []rival
		for name, costs := range tools {
			rivals = append(rivals, rival{name: name, cost: mean(costs)})
		}
		if winner := fastest(rivals); winner.name != "" {
			sum.wall += winner.wall
			names, notes = append(names, winner.name), append(notes, winner.notes)
		}
	}
	sum.name, sum.notes = strings.Join(names, " + "), strings.Join(notes, "; ")
	return sum
}

// fastest picks the winner, and notes everybody's time.
func fastest(rivals []rival) rival {
	if len(rivals) == 0 {
		return rival{}
	}
	slices.SortFunc(rivals, func(a, b rival) int { return byWall(a.cost, b.cost) })
	var notes []string
	for _, r := range rivals {
		note := r.name + " " + r.String()
		if r.served.Requests() > 0 {
			note += fmt.Sprintf(" (%d requests)", r.served.Requests())
		}
		notes = append(notes, note)
	}
	rivals[0].notes = strings.Join(notes, ", ")
	return rivals[0]
}
