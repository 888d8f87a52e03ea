package main

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
)

// histories replays each folder of -data that holds numbered snapshots and a tables.toml.
func histories(ctx context.Context, b *bench) error {
	settings, _ := filepath.Glob(filepath.Join(b.data, "*", "tables.toml"))
	if len(settings) == 0 {
		row{work: "histories", notes: "skipped: none found in " + b.data}.print()
	}
	for _, file := range settings {
		name := filepath.Base(filepath.Dir(file))
		b.check(name, replayHistory(ctx, b, name, file))
	}
	return nil
}

func replayHistory(ctx context.Context, b *bench, name, settings string) error {
	tables, err := os.ReadFile(settings)
	if err != nil {
		return err
	}
	snapshots, _ := filepath.Glob(filepath.Join(filepath.Dir(settings), "[0-9]*"))
	// Real days differ widely, so a fair mean needs the peers on all of them.
	own := *b
	own.work = b.path(name)
	own.days = min(cmp.Or(b.days, len(snapshots)), len(snapshots)-1)
	own.peerDays = own.days
	s := shape{label: name + ": ", days: own.days, tables: string(tables), vendor: func(*bench) vendor {
		return func(dir string, day int) (delivery, error) { return copySnapshot(snapshots[day%len(snapshots)], dir) }
	}}
	err = s.run(ctx, &own)
	b.failed = own.failed
	return err
}

// copySnapshot makes the files in dir equal those in snapshot.
func copySnapshot(snapshot, dir string) (d delivery, err error) {
	wanted, err := os.ReadDir(snapshot)
	if err != nil {
		return d, err
	}
	present, err := os.ReadDir(dir)
	if err != nil {
		return d, err
	}
	for _, old := range present {
		if old.IsDir() || slices.ContainsFunc(wanted, func(e os.DirEntry) bool { return e.Name() == old.Name() }) {
			continue
		}
		d.deleted = append(d.deleted, old.Name())
		if err := os.Remove(filepath.Join(dir, old.Name())); err != nil {
			return d, err
		}
	}
	for _, entry := range wanted {
		content, err := os.ReadFile(filepath.Join(snapshot, entry.Name()))
		if err != nil {
			return d, err
		}
		path := filepath.Join(dir, entry.Name())
		if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, content) {
			continue
		}
		d.updated = append(d.updated, entry.Name())
		if err := os.WriteFile(path, content, 0o644); err != nil {
			return d, err
		}
	}
	return d, nil
}
