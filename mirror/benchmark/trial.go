package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/datamirror/datamirror/remotes/s3test"
)

const priceTables = "[[table]]\nmatch = '**/*.csv'\nkey = ['code', 'date']\n"

// A trial is a feed, its server and its mirror, moving through simulated days.
// The work folder holds feed/, mirror.toml and the mirror, data/.
type trial struct {
	*bench
	shape  shape
	vendor vendor
	remote remote
	day    int
	now    time.Time
	latest delivery // with the logs, and paths from the feed's root
}

// syncTime is when a day's sync runs, three hours after the vendor's delivery.
func syncTime(day int) time.Time { return time.Date(2025, 1, 1+day, 9, 0, 0, 0, time.UTC) }

func date(day int) string { return syncTime(day).Format(time.DateOnly) }

// with publishes day 0 of the shape, serves it while play runs, and then checks the mirror.
func (s shape) with(ctx context.Context, b *bench, play func(*trial) error) (err error) {
	t := &trial{bench: b, shape: s, vendor: s.vendor(b), day: -1}
	feed := b.path("feed")
	if err := os.MkdirAll(filepath.Join(feed, dataset), 0o755); err != nil {
		return err
	}
	if s.serve != nil {
		t.remote, err = s.serve(ctx, b, feed)
	} else {
		t.remote, err = serveS3(feed, s3test.Options{Delay: b.delay, Bandwidth: s.bandwidth})
	}
	if err != nil {
		return err
	}
	defer t.remote.stop()
	config := fmt.Sprintf("remote = %q\ntimezone = 'UTC'\n%s\n%s", t.remote.address, b.config, cmp.Or(s.tables, priceTables))
	if err := errors.Join(os.WriteFile(b.path("mirror.toml"), []byte(config), 0o644), t.publish()); err != nil {
		return err
	}
	if err := play(t); err != nil {
		return err
	}
	if err := t.checkAgainstFeed(ctx); err != nil || !b.hold {
		return err
	}
	return t.holdOpen(ctx)
}

// publish moves to the next day, and has the vendor deliver and log its changes.
func (t *trial) publish() error {
	t.day++
	t.now = syncTime(t.day)
	delivered := t.now.Add(-3 * time.Hour)
	if t.day == 0 {
		// The dataset was there before the customer, so the log that names all of it has closed.
		delivered = delivered.AddDate(0, 0, -7)
	}
	d, err := t.vendor(t.path("feed", dataset), t.day)
	if err != nil {
		return err
	}
	t.latest = delivery{inDataset(d.updated), inDataset(d.deleted)}
	if err := errors.Join(t.log("update_history", delivered, d.updated), t.log("delete_history", delivered, d.deleted)); err != nil {
		return err
	}
	for _, path := range t.latest.updated {
		if err := os.Chtimes(t.path("feed", path), delivered, delivered); err != nil {
			return err
		}
	}
	if t.remote.s3 == nil {
		return nil
	}
	return t.remote.s3.RefreshKeys(t.latest.paths()...)
}

func (t *trial) log(folder string, day time.Time, names []string) error {
	if len(names) == 0 {
		return nil
	}
	log := dataset + "/" + folder + "/" + day.Format("20060102") + ".txt"
	t.latest.updated = append(t.latest.updated, log)
	if err := os.MkdirAll(t.path("feed", dataset, folder), 0o755); err != nil {
		return err
	}
	return os.WriteFile(t.path("feed", log), []byte(lines(inDataset(names))), 0o644)
}

func inDataset(names []string) (paths []string) {
	for _, name := range names {
		paths = append(paths, dataset+"/"+name)
	}
	return paths
}

func lines(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return strings.Join(items, "\n") + "\n"
}

// datamirror is a command that runs beside mirror.toml at the simulated time.
func (t *trial) datamirror(args ...string) command {
	return command{args: append([]string{"datamirror"}, args...), dir: t.work, env: []string{"DATAMIRROR_NOW=" + t.now.Format(time.RFC3339)}}
}

func git(dir string, args ...string) command {
	return command{args: append([]string{"git"}, args...), dir: dir}
}

// counted measures a command together with its requests.
func (t *trial) counted(ctx context.Context, c command) (cost, error) {
	if t.remote.s3 == nil {
		return t.measure(ctx, c)
	}
	t.remote.s3.ResetCounts()
	spent, err := t.measure(ctx, c)
	spent.served = t.remote.s3.Counts()
	return spent, err
}

func (t *trial) sync(ctx context.Context) (cost, error) {
	spent, err := t.counted(ctx, t.datamirror("sync"))
	if err != nil {
		err = fmt.Errorf("day %d: %w", t.day, err)
	}
	return spent, err
}

// checkTree compares the mirror's newest tree with the one that a command prints.
func (t *trial) checkTree(ctx context.Context, whose string, c command) error {
	ours, ourErr := git(t.path("data"), "rev-parse", "main^{tree}").text(ctx)
	theirs, err := c.text(ctx)
	if err = errors.Join(ourErr, err); err == nil && ours != theirs {
		err = fmt.Errorf("day %d: the mirror has tree %s, but %s has %s", t.day, ours, whose, theirs)
	}
	return err
}

// checkAgainstFeed has stock git hash the feed, without storing it.
func (t *trial) checkAgainstFeed(ctx context.Context) error {
	c := command{
		args: []string{"sh", "-c", "git init -q && git ls-files -z --others | git update-index -z --add --info-only --stdin && git write-tree --missing-ok"},
		dir:  t.path("feed"),
		env:  []string{"GIT_DIR=" + t.path("feed.git"), "GIT_WORK_TREE=" + t.path("feed")},
	}
	return t.checkTree(ctx, "the feed", c)
}

func (t *trial) holdOpen(ctx context.Context) error {
	if err := t.publish(); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "serving one more day until process %d is interrupted:\n  cd %s && %s %s sync\n",
		os.Getpid(), t.work, t.datamirror().env[0], filepath.Join(absolute(t.bin), "datamirror"))
	<-ctx.Done()
	return nil
}

// diskUsage is the space that a folder takes, in whole blocks.
func diskUsage(dir string) (total int64, err error) {
	err = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			total += sizeOnDisk(info)
		}
		return err
	})
	return total, err
}
