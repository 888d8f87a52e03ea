package main

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"time"
)

// firstTable is a file that every generated feed changes daily.
var firstTable = dataset + "/" + tableName(0)

func diffNewest(ctx context.Context, t *trial) error {
	output := t.path("diff.jsonl")
	ours, err := t.measure(ctx, t.datamirror("diff", "--format", "jsonl", "--output", output))
	if err != nil {
		return err
	}
	got, err := countOps(output)
	if err != nil {
		return err
	}
	if want := t.scaled(sharesInLarge); got.added != want || got.changed == 0 || got.removed != 0 {
		return fmt.Errorf("diff found %v, want %d added and some changed", got, want)
	}
	r := timed("diff of the newest day", ours).within(ours, diffMemory)
	r.notes = got.String()
	r.print()
	return nil
}

// readBack checks that both datamirror and stock git return the vendor's bytes.
func readBack(ctx context.Context, t *trial) error {
	file, err := os.Open(t.path("feed", firstTable))
	if err != nil {
		return err
	}
	defer file.Close()
	want := crc32.NewIEEE()
	length, err := io.Copy(want, file)
	if err != nil {
		return err
	}
	read := func(work string, c command) error {
		got := crc32.NewIEEE()
		c.stdout = got
		spent, err := t.measure(ctx, c)
		if err != nil {
			return err
		}
		if got.Sum32() != want.Sum32() {
			return fmt.Errorf("%s does not return the vendor's bytes", work)
		}
		r := timed(work, spent)
		r.notes = "returns the vendor's " + size(length)
		r.print()
		return nil
	}
	return errors.Join(
		read("`show`", t.datamirror("show", firstTable, "--at", date(t.day))),
		read("`git cat-file`", git(t.path("data"), "cat-file", "blob", "main:"+firstTable)))
}

// resume kills a first sync, and sees how much the next one downloads again.
func (s shape) resume(ctx context.Context, b *bench) error {
	return s.with(ctx, b, func(t *trial) error {
		var total int64
		for _, path := range t.latest.updated {
			info, err := os.Stat(t.path("feed", path))
			if err != nil {
				return err
			}
			total += info.Size()
		}
		killed, err := t.syncUntil(ctx, total*8/10)
		if err != nil {
			return err
		}
		timed("first sync, until SIGKILL", killed).print()
		resumed, err := t.sync(ctx)
		if err != nil {
			return err
		}
		timed("the next sync", resumed).print()
		again := killed.served.Bytes + resumed.served.Bytes - total
		row{work: "downloaded again", ours: size(again), notes: fmt.Sprintf("%.0f%% of the %s served before the kill, of %s in all",
			100*float64(again)/float64(killed.served.Bytes), size(killed.served.Bytes), size(total))}.print()
		return nil
	})
}

// syncUntil kills a sync once the server has sent so many bytes.
func (t *trial) syncUntil(ctx context.Context, bytes int64) (cost, error) {
	doomed, kill := context.WithCancel(ctx)
	defer kill()
	go func() {
		for doomed.Err() == nil && t.remote.s3.Counts().Bytes < bytes {
			time.Sleep(time.Millisecond)
		}
		kill()
	}()
	spent, err := t.sync(doomed)
	switch {
	case err == nil:
		return spent, errors.New("the sync ended before it could be killed")
	case doomed.Err() == nil:
		return spent, err
	}
	return spent, ctx.Err()
}
