package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A shape is a feed, the way it is served, and what is expected of its mirror.
type shape struct {
	label     string // starts each row
	vendor    func(*bench) vendor
	tables    string // the [[table]] settings; by default those of the generated prices
	days      int
	serve     func(ctx context.Context, b *bench, dir string) (remote, error) // by default S3
	bandwidth int64

	alone            bool // without peers
	peersStartCloned bool // the first sync is that of another scenario, so spare its time

	first, daily, growth, quiet, historyTarget float64 // targets, as ratios; 0 for none
	memory                                     int64   // target for a sync's peak

	then func(context.Context, *trial) error // more to measure after the last day
}

// run times the first sync and the daily ones, and measures the growth of .git.
func (s shape) run(ctx context.Context, b *bench) error {
	return s.with(ctx, b, func(t *trial) error {
		if err := t.firstSync(ctx); err != nil {
			return err
		}
		if days := cmp.Or(b.days, s.days); s.days > 0 {
			if err := t.dailySyncs(ctx, days); err != nil {
				return err
			}
		}
		if s.then != nil {
			b.check(s.label+"after the last day", s.then(ctx, t))
		}
		return nil
	})
}

// eachPeer runs a step of both pipelines. After a failure the trial goes on without them.
func (t *trial) eachPeer(step func(pipeline) error) {
	for _, p := range t.pipelines() {
		if !t.check(t.shape.label+"peers", step(p)) {
			t.shape.alone = true
			return
		}
	}
}

func (t *trial) rival(costs *ledger) rival {
	if t.shape.alone {
		return rival{}
	}
	return costs.best()
}

func (t *trial) firstSync(ctx context.Context) error {
	ours, err := t.sync(ctx)
	if err != nil {
		return err
	}
	var theirs ledger
	t.eachPeer(func(p pipeline) error {
		if t.shape.peersStartCloned {
			return p.clone(ctx)
		}
		if err := p.create(ctx); err != nil {
			return err
		}
		return p.follow(ctx, &theirs)
	})
	race(t.shape.label+"first sync", ours, t.rival(&theirs), t.shape.first).within(ours, t.shape.memory).print()
	return nil
}

func (t *trial) dailySyncs(ctx context.Context, days int) error {
	before, err := t.repositorySizes()
	if err != nil {
		return err
	}
	var ours []cost
	var theirs ledger
	for range days {
		if err := t.publish(); err != nil {
			return err
		}
		spent, err := t.sync(ctx)
		if err != nil {
			return err
		}
		ours = append(ours, spent)
		if t.day <= t.peerDays {
			t.eachPeer(func(p pipeline) error { return p.follow(ctx, &theirs) })
		}
	}
	r := race(fmt.Sprintf("%sdaily sync, mean of %d", t.shape.label, days), mean(ours), t.rival(&theirs), t.shape.daily)
	r.notes = fmt.Sprintf("ours %s to %s; %s", slices.MinFunc(ours, byWall), slices.MaxFunc(ours, byWall), r.notes)
	r.notes = strings.TrimSuffix(r.notes, "; ")
	r.within(mean(ours), t.shape.memory).print()
	return t.reportGrowth(before, days)
}

// repositorySizes measures our .git, and then each pipeline's.
func (t *trial) repositorySizes() ([]int64, error) {
	ours, err := diskUsage(t.path("data", ".git"))
	sizes := []int64{ours}
	for _, p := range t.pipelines() {
		theirs, theirErr := diskUsage(p.gitDir())
		sizes, err = append(sizes, theirs), errors.Join(err, theirErr)
	}
	return sizes, err
}

func (t *trial) reportGrowth(before []int64, days int) error {
	growth, err := t.repositorySizes()
	if err != nil {
		return err
	}
	r := row{work: t.shape.label + "growth of `.git` a day", notes: fmt.Sprintf("from %s to %s on disk", size(before[0]), size(growth[0]))}
	for i := range growth {
		growth[i] -= before[i]
	}
	ours := growth[0] / int64(days)
	r.ours = size(ours)
	if len(growth) > 1 {
		theirs := slices.Min(growth[1:]) / int64(min(days, t.peerDays))
		r.peer, r.theirs = "git, the smaller of loose and packed", size(theirs)
		if ours > 0 {
			r = r.atLeast(float64(theirs)/float64(ours), t.shape.growth)
		}
	}
	r.print()
	return nil
}

// nothingNew times a sync when the logs have closed and no full pass is due.
func nothingNew(ctx context.Context, t *trial) error {
	t.day += 3
	t.now = syncTime(t.day).Add(time.Hour)
	if _, err := t.sync(ctx); err != nil {
		return err
	}
	t.now = t.now.Add(time.Hour)
	ours, err := t.median(func() (cost, error) { return t.sync(ctx) })
	if err != nil {
		return err
	}
	var rivals []rival
	if peers := t.pipelines(); peers != nil {
		c := peers[0].rclone("sync", "--fast-list")
		// The first run catches up with the days that the peers sat out.
		if _, err := c.run(ctx); err != nil {
			return err
		}
		theirs, err := t.median(func() (cost, error) { return t.counted(ctx, c) })
		if err != nil {
			return err
		}
		rivals = append(rivals, rival{name: "rclone sync", cost: theirs})
	}
	race("nothing new, logs closed", ours, fastest(rivals), t.shape.quiet).print()
	const allowed = 3 + 2 // for one dataset
	requests := ours.served.Requests()
	row{work: "its requests", ours: fmt.Sprint(requests), target: verdict(fmt.Sprint("at most ", allowed), requests <= allowed)}.print()
	return nil
}
