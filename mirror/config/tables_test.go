package config

import (
	"reflect"
	"testing"

	"github.com/datamirror/datamirror/mirror/records"
)

func TestForEachSettingTheFirstMatchWins(t *testing.T) {
	tables := Tables{
		{Match: "prices/raw.csv", Key: []string{}, Header: new(0)},
		{Match: "prices/*.csv", Key: []string{"code"}},
		{Match: "**/*.{csv,dat}", Key: []string{"id"}, Encoding: "cp932"},
		{Match: "old/*.zip", Delimiter: ";"},
	}
	prices := records.Settings{Table: true, Key: []string{"code"}, Encoding: "cp932"}
	for path, want := range map[string]records.Settings{
		"prices/a.csv":         prices,
		"prices/a.csv.gz":      prices,
		"prices/all.zip/a.csv": prices,
		"prices/raw.csv":       {Table: true, Key: []string{}, Header: new(0), Encoding: "cp932"},
		"old/a.zip/readme.txt": {Delimiter: ";"},
		"/tmp/notes.pdf":       {},
	} {
		if got := tables.For(path); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", path, got, want)
		}
	}
}

func TestUnusableTableSettingsAreRefused(t *testing.T) {
	for _, table := range []Table{{Encoding: "klingon"}, {Delimiter: "||"}, {Delimiter: `"`}} {
		if table.Match = "*"; (Tables{table}).check() == nil {
			t.Errorf("%+v was accepted", table)
		}
	}
}
