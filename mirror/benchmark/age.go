package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
)

// ageing is how many times slower, or larger than after git gc, a year may make a mirror.
const ageing = 1.5

// age syncs for a year, and compares the last month with the first.
func (s shape) age(ctx context.Context, b *bench) error {
	days := cmp.Or(b.days, s.days)
	month := min(30, days/2)
	if month < 2 {
		return errors.New("it takes at least 4 days")
	}
	return s.with(ctx, b, func(t *trial) error {
		if _, err := t.sync(ctx); err != nil {
			return err
		}
		young := map[string]cost{}
		var daily []cost
		for t.day < days {
			if err := t.publish(); err != nil {
				return err
			}
			spent, err := t.sync(ctx)
			if err != nil {
				return err
			}
			daily = append(daily, spent)
			if t.day == month || t.day == days {
				t.printAged(young, fmt.Sprintf("daily sync, mean of %d", month), mean(daily[t.day-month:]), true)
				t.tour(ctx, young)
			}
		}
		timed(fmt.Sprintf("daily sync, mean of all %d", days), mean(daily)).print()
		b.check("`git gc`", t.compareWithGC(ctx))
		return nil
	})
}

// printAged remembers the first cost of some work in young, and compares the second with it.
func (t *trial) printAged(young map[string]cost, work string, spent cost, bounded bool) {
	r := timed(t.today(work), spent)
	if then, ok := young[work]; !ok {
		young[work] = spent
	} else if r.peer, r.theirs = "the first month", then.String(); bounded && !spent.capped && !then.capped {
		r = r.atMost(float64(spent.wall)/float64(then.wall), ageing)
	}
	r.print()
}

func (t *trial) today(work string) string { return fmt.Sprintf("day %d: %s", t.day, work) }

// A stop is one command of the tour. Age must not slow a bounded one.
type stop struct {
	work    string
	command command
	bounded bool
}

func (t *trial) stops() []stop {
	mirror, oldest, yesterday, today := t.path("data"), date(0), date(t.day-1), date(t.day)
	stops := []stop{
		{"`log`", t.datamirror("log"), true},
		{"`diff` of the oldest day", t.datamirror("diff", oldest, date(1)), true},
		{"`diff` of the newest day", t.datamirror("diff", yesterday, today), true},
	}
	add := func(work string, c command) { stops = append(stops, stop{work: work, command: c}) }
	for _, format := range []string{"stat", "jsonl", "csv", "xlsx", "html"} {
		add("`diff --format "+format+"`", t.datamirror("diff", yesterday, today, "--format", format, "--output", "out"))
	}
	add("`git diff`", git(mirror, "diff", "days/"+yesterday, "days/"+today))
	add("`git status`", git(mirror, "status"))
	add("`--version`", t.datamirror("--version"))
	add("`show`, oldest", t.datamirror("show", firstTable, "--at", oldest))
	add("`show`, newest", t.datamirror("show", firstTable, "--at", today))
	add("`export`", t.datamirror("export", "out", "--at", yesterday))
	add("`rclone cat`", t.datamirror("rclone", "cat", fmt.Sprintf(":datamirror,repository='%s',at=%s:%s", mirror, yesterday, firstTable)))
	add("`changes`, from the start", t.datamirror("changes", "out", "--format", "parquet"))
	add("`status`", t.datamirror("status"))
	add("`verify`", t.datamirror("verify"))
	return stops
}

// tour times each command that uses the history.
func (t *trial) tour(ctx context.Context, young map[string]cost) {
	for _, s := range t.stops() {
		s.command.limit, s.command.output = t.limit, t.path("out")
		spent, err := t.median(func() (cost, error) { return t.counted(ctx, s.command) })
		if t.check(t.today(s.work), err) {
			t.printAged(young, s.work, spent, s.bounded)
		}
	}
	t.check(t.today("`history`"), t.compareHistory(ctx))
	if spent, err := t.purgeCopy(ctx); t.check(t.today("`purge`"), err) {
		t.printAged(young, "`purge` of a small file", spent, false)
	}
}

// compareHistory follows the first record of a file that changes daily.
func (t *trial) compareHistory(ctx context.Context) error {
	c := t.datamirror("history", firstTable, "--where", fmt.Sprint("code=", firstCode), "--where", "date="+dates[0])
	c.limit = t.limit
	ours, err := t.repeat(ctx, c)
	if err != nil {
		return err
	}
	var peer rival
	if !t.noPeers {
		c = git(t.path("data"), "log", "--no-textconv", "--format=%H", fmt.Sprintf("-S%d,%s,", firstCode, dates[0]), "--", firstTable)
		c.limit = t.limit
		peer.name = "`git log -S`"
		if peer.cost, err = t.repeat(ctx, c); err != nil {
			return err
		}
	}
	race(t.today("`history --where`"), ours, peer, t.shape.historyTarget).print()
	return nil
}

// onCopy measures a command that changes the mirror, in the folder copy/.
func (t *trial) onCopy(ctx context.Context, c command) (cost, error) {
	c.dir, c.limit = t.path("copy"), t.limit
	if err := errors.Join(os.RemoveAll(c.dir), os.Mkdir(c.dir, 0o755)); err != nil {
		return cost{}, err
	}
	// git status brings the index up to date with the copy's inodes.
	copying := command{args: []string{"sh", "-c", "cp -a mirror.toml data copy && git -C copy/data status"}, dir: t.work}
	if _, err := copying.run(ctx); err != nil {
		return cost{}, err
	}
	return t.measure(ctx, c)
}

func (t *trial) purgeCopy(ctx context.Context) (cost, error) {
	return t.onCopy(ctx, t.datamirror("purge", "--withdrawn", "--yes"))
}

func (t *trial) compareWithGC(ctx context.Context) error {
	ours, err := diskUsage(t.path("data", ".git"))
	if err != nil {
		return err
	}
	r := row{work: t.today("size of `.git`"), ours: size(ours)}
	if !t.noPeers {
		spent, err := t.onCopy(ctx, git("", "-C", "data", "gc", "--quiet", "--prune=now"))
		if err != nil {
			return err
		}
		r.peer, r.notes = "a copy after `git gc`", "`git gc` took "+spent.String()
		if !spent.capped {
			theirs, err := diskUsage(t.path("copy", "data", ".git"))
			if err != nil {
				return err
			}
			r.theirs = size(theirs)
			r = r.atMost(float64(ours)/float64(theirs), ageing)
		}
	}
	r.print()
	return nil
}
