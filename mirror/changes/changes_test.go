package changes_test

import (
	"archive/zip"
	"encoding/csv"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/mirror/changes"
	"github.com/datamirror/datamirror/mirror/config"
	"github.com/datamirror/datamirror/mirror/enginetest"
)

// edit changes a table's cells, rows or columns. The first column is its key.
func edit(random *rand.Rand, table [][]string, fresh string) [][]string {
	cell := func() string {
		return []string{"", "1", "01", "a,b", `"q"`, "two\nlines", `東\京`}[random.IntN(7)]
	}
	width, at := len(table[0]), random.IntN(len(table))
	switch column := random.IntN(width); random.IntN(9) {
	case 0:
		table[0] = append(table[0], "c"+fresh)
		for i := 1; i < len(table); i++ {
			table[i] = append(table[i], cell())
		}
	case 1:
		for i := range table {
			table[i] = slices.Delete(table[i], max(column, 1), column+1)
		}
	case 2:
		if column > 0 {
			table[0][column] = "c" + fresh
		}
	case 3:
		return slices.Delete(table, max(at, 1), at+1)
	case 4, 5:
		if at > 0 && column > 0 {
			table[at][column] = cell()
		}
	default:
		table = append(table, []string{"k" + fresh})
		for range width - 1 {
			table[len(table)-1] = append(table[len(table)-1], cell())
		}
	}
	return table
}

func TestLoadersEndWithTheVendorsTables(t *testing.T) {
	s, random := enginetest.NewSite(t), rand.New(rand.NewPCG(1, 2))
	s.Config.Tables = config.Tables{{Match: "**", Delimiter: ",", Header: new(1)}, {Match: "**/keyed.csv", Key: []string{"id"}}}
	loaders := []*loader{newLoader(s, changes.CSV), newLoader(s, changes.JSONL), newLoader(s, changes.Parquet)}
	tables := map[string][][]string{}
	for day := range 40 {
		var want []row
		broken := false
		for _, path := range []string{"d/keyed.csv", "d/sub/plain.csv", "e/keyed.csv"} {
			if tables[path] == nil {
				tables[path] = [][]string{{"id", "v"}}
			}
			for n := range 4 {
				tables[path] = edit(random, tables[path], fmt.Sprint(day, "_", n))
			}
			var text strings.Builder
			s.Must(csv.NewWriter(&text).WriteAll(tables[path]))
			switch s.Publish(path, text.String()); random.IntN(15) {
			case 0:
				s.Withdraw(path)
				delete(tables, path)
				continue
			case 1:
				s.Publish(path, "<html>busy</html>")
				broken = true
			}
			for _, r := range rowsOf(tables[path]) {
				r["_path"] = path
				want = append(want, r)
			}
		}
		s.Sync()
		s.NextDay()
		for i, l := range loaders {
			if day%(i+1) > 0 {
				continue
			}
			if result := l.catchUp(); !broken {
				l.want(want...)
			} else if len(result.Unreadable) == 0 {
				t.Fatal("an unreadable version went unreported")
			}
		}
	}
}

func TestEachFileComesOnceWhereverARunDies(t *testing.T) {
	s := enginetest.NewSite(t)
	for day := range 2 {
		s.Publish("d/a.csv", fmt.Sprintf("id\n%d\n", day))
		s.Publish("e/a.csv", fmt.Sprintf("id\n%d\n", day))
		s.Sync()
		s.NextDay()
	}
	defer func() { disk.Fault = nil }()
	for survive := 0; ; survive++ {
		l, left := newLoader(s, changes.CSV), survive
		disk.Fault = func(string, string) error {
			if left--; left < 0 {
				return errors.New("dead")
			}
			return nil
		}
		_, err := l.try(l.load)
		disk.Fault = nil
		l.catchUp()
		if l.want(row{"_path": "d/a.csv", "id": "1"}, row{"_path": "e/a.csv", "id": "1"}); len(l.loaded) != 4 {
			t.Fatalf("after %d operations: loaded %q", survive, l.loaded)
		}
		if err == nil {
			t.Logf("died at each of %d operations", survive)
			return
		}
	}
}

func TestASecondRunIsLockedOut(t *testing.T) {
	s := enginetest.NewSite(t)
	s.Publish("d/a.csv", "id\n1\n")
	s.Sync()
	l := newLoader(s, changes.CSV)
	var second error
	if _, err := l.try(func(string) { _, second = l.try(l.load) }); err != nil || !errors.Is(second, gitstore.ErrLocked) {
		t.Fatal(err, second)
	}
}

func TestNamesOfFoldersAndColumns(t *testing.T) {
	s := enginetest.NewSite(t)
	s.Put("top.csv", "_op,_SEQ,Day,price,Price\na,b,c,d,e\nf,g,h,i,j,surplus\n")
	s.Put("plain/a.csv", "ID\n1\n")
	s.Put("plain/b.csv", "id\n2\n")
	s.Put("plain/notes.txt", "no table")
	s.Sync()
	l := newLoader(s, changes.Parquet)
	l.catchUp()
	l.want(row{"_path": "plain/a.csv", "ID": "1"}, row{"_path": "plain/b.csv", "ID": "2"},
		row{"_path": "top.csv", "_op#2": "a", "_SEQ#2": "b", "Day#2": "c", "price": "d", "Price#2": "e"},
		row{"_path": "top.csv", "_op#2": "f", "_SEQ#2": "g", "Day#2": "h", "price": "i", "Price#2": "j", "#6": "surplus"})
	if want := []string{"_root/day=2026-05-01/1.parquet", "plain/day=2026-05-01/1.parquet"}; !slices.Equal(l.loaded, want) {
		t.Errorf("got %q, want %q", l.loaded, want)
	}
}

func TestTablesCatchUpWhenTheirSettingsChange(t *testing.T) {
	s := enginetest.NewSite(t)
	l := newLoader(s, changes.CSV)
	s.Publish("d/never.csv", "id\n\x93\x8c\n")
	s.Publish("d/switches.csv", "id\nあ\n")
	s.Sync()
	l.catchUp()
	l.want(row{"_path": "d/switches.csv", "id": "あ"})

	s.NextDay()
	s.Publish("d/switches.csv", "id\n\x8b\x9e\n")
	s.Sync()
	s.Config.Tables = config.Tables{{Match: "**/*.csv", Encoding: "cp932"}}
	l.catchUp()
	l.want(row{"_path": "d/never.csv", "id": "東"}, row{"_path": "d/switches.csv", "id": "京"})
}

func TestAZipFileIsDeliveredWholeOrNotAtAll(t *testing.T) {
	s := enginetest.NewSite(t)
	l := newLoader(s, changes.JSONL)
	for _, day := range []struct{ a, b, wantA, wantB string }{{"1", "1", "1", "1"}, {"2", `"`, "1", "1"}, {"3", "2", "3", "2"}} {
		var content strings.Builder
		members := zip.NewWriter(&content)
		for name, cell := range map[string]string{"a.csv": day.a, "b.csv": day.b} {
			member, err := members.Create(name)
			s.Must(err)
			fmt.Fprintf(member, "id\n%s\n", cell)
		}
		s.Must(members.Close())
		s.Publish("d/all.zip", content.String())
		s.Sync()
		s.NextDay()
		l.catchUp()
		l.want(row{"_path": "d/all.zip/a.csv", "id": day.wantA}, row{"_path": "d/all.zip/b.csv", "id": day.wantB})
	}
}
