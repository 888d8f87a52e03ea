package message

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

// Mirrors hold messages like this one, so every release must go on reading it.
const stored = `Sync 2026-05-29: 1 added, 0 changed, 1 deleted

Dataset 売上: 0 added, 0 changed, 1 deleted, +0 -3 lines
  deleted 売上/a: b.csv: +0 -3 lines, withdrawn

Outside any dataset: 1 added, 0 changed, 0 deleted, +7 -0 lines
  added   " x\"": +7 -0 lines

Sync-Day: 2026-05-29
Sync-Seq: 3
Source: vendor:bucket
Log: 売上/delete_history/20260529.txt
Log-Omitted: 2
Pending: 売上/c.csv
Held: .
`

func TestStoredMessageReadsAndWritesAlike(t *testing.T) {
	s, isSync := Parse(stored)
	if !isSync || s.String() != stored || s.Seq != 3 || s.Datasets[0].Files[0] != (File{"売上/a: b.csv", Deleted, 0, 3, Withdrawn}) {
		t.Fatalf("%+v", s)
	}
	if _, isSync := Parse("Revert \"Sync\"\n\n" + stored); isSync {
		t.Fatal("a message that quotes a sync is taken for one")
	}
}

func TestLongListsAreCapped(t *testing.T) {
	s := &Sync{Trailers: Trailers{Day: "2026-05-29", Seq: 1}, Datasets: []Dataset{{Name: "d"}}}
	for i := range 4000 {
		file := File{Path: fmt.Sprint("d/", i), Status: Added}
		s.Datasets[0].Files, s.Pending = append(s.Datasets[0].Files, file), append(s.Pending, file.Path)
		s.Datasets[0].Count(file)
	}
	read, _ := Parse(s.String())
	if strings.Count(s.String(), "\n") > 420 || read.Total().Added != 4000 || len(read.Pending)+read.PendingOmitted != 4000 {
		t.Fatal(s)
	}
}

func FuzzVendorTextStaysText(f *testing.F) {
	f.Add("a\n\nSync-Seq: 9")
	f.Add("x: +1 -1 lines\x1b[2J\xff")
	f.Fuzz(func(t *testing.T, text string) {
		s := &Sync{
			Trailers{Day: "2026-05-29", Seq: 1, Source: text, Logs: []string{text}, Pending: []string{text}},
			[]Dataset{{Name: "d" + text, Counts: Counts{Added: 1}, Files: []File{{Path: text, Status: Added}}}},
		}
		if read, _ := Parse(s.String()); !reflect.DeepEqual(read, s) || strings.ContainsAny(s.String(), "\x00\x1b\r") {
			t.Fatalf("%q came back as %+v", s, read)
		}
	})
}
