package records

import (
	"context"
	"slices"
)

// Condition asks for the records that have a value in a column.
type Condition struct{ Column, Value string }

// Selection is the records of one version of a table that meet some conditions.
// It holds no file, and may be compared any number of times, also concurrently.
type Selection struct {
	table    table
	settings Settings
	count    int
}

// Len is the number of records selected.
func (s *Selection) Len() int { return s.count }

// Select finds the records that meet every condition. It searches the bytes
// first and parses only where a value occurs, so faults elsewhere in the table
// may go unnoticed. Unreadable content is an *UnreadableError with Side New,
// which wraps ErrNoColumn if the table lacks a condition's column.
// A zip file must hold exactly one table.
func Select(ctx context.Context, path string, open Opener, settingsFor SettingsFor, where []Condition) (selected *Selection, err error) {
	var held resources
	defer held.release()
	settings := settingsFor(path)
	f, err := held.keep(open())
	if err == nil && isZip(path) {
		f, settings, err = soleTable(path, f, settingsFor, &held)
	}
	if err != nil {
		return nil, err
	}
	t, err := openTable(path, f, New, settings, &held)
	if err != nil {
		return nil, err
	}
	search, err := newSearch(t, where)
	if err == nil {
		err = search.run(ctx)
	}
	if err != nil {
		return nil, err
	}
	t.body = body{File: inMemory(search.found.data), dialect: t.dialect, lineSize: t.lineSize}
	return &Selection{*t, settings, search.found.len()}, nil
}

func soleTable(path string, f File, settingsFor SettingsFor, held *resources) (File, Settings, error) {
	parts, err := unzip(path, [2]File{New: f}, settingsFor)
	if err != nil {
		return File{}, Settings{}, err
	}
	if parts = slices.DeleteFunc(parts, func(p part) bool { return !p.settings.Table }); len(parts) != 1 {
		return File{}, Settings{}, notOneTable.at(New, 0)
	}
	f, err = held.keep(parts[0].New())
	return f, parts[0].settings, err
}

// CompareSelections calls visit once with the difference between two selections
// from the file at path. Either is nil where the file is absent.
func CompareSelections(ctx context.Context, path string, old, current *Selection, visit func(*Diff) error) error {
	var held resources
	defer held.release()
	var tables [2]*table
	var settings Settings
	for side, s := range [2]*Selection{old, current} {
		t := table{body: body{File: inMemory(nil), dialect: dialect{',', '\n'}}}
		if s != nil {
			t, settings = s.table, s.settings
		}
		t.side, t.columns = Side(side), slices.Clone(t.columns)
		tables[side] = &t
	}
	d := &Diff{Path: path, Status: StatusOf(old != nil, current != nil), IsTable: true}
	if err := d.absorb(compareTables(ctx, d, tables, settings, &held)); err != nil {
		return err
	}
	return visit(d)
}
