package records

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/text/encoding/japanese"

	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/mirror/hint"
)

func TestUnreadableTables(t *testing.T) {
	good := "id,v\n" + strings.Repeat("1,\"a\nb\"\n", 5000)
	for _, c := range []struct {
		name, content  string
		settings       Settings
		line           int64
		setting, cause string
	}{
		{"CP932 as UTF-8", encode(t, japanese.ShiftJIS, "id,名前\n"), Settings{}, 1, "encoding", "encoding setting"},
		{"CP932 far down", encode(t, japanese.ShiftJIS, good+"2,表\n"), Settings{}, 10002, "encoding", "not valid UTF-8"},
		{"UTF-8 as CP932", "id,v\n1,東京\n", Settings{Encoding: "cp932"}, 0, "encoding", "is UTF-8"},
		{"broken CP932", good + "2,\x81\n", Settings{Encoding: "cp932"}, 10002, "encoding", "not valid shift_jis"},
		{"UTF-16 without a BOM", "i\x00d\x00\n\x00", Settings{}, 0, "encoding", "NUL"},
		{"unclosed quote", good + "2,\"a\n3,b\n", Settings{}, 10002, "delimiter", "never closed"},
		{"text after a quote", good + "2,\"a\"b\n", Settings{}, 10002, "delimiter", "follows a closing quote"},
		{"missing key", "\nx,y\n7,8\n", keyed("id"), 2, "key", `no column "id"`},
		{"header beyond the end", "id,v\n", Settings{Header: new(3)}, 3, "header", "ends before"},
		{"error page", "<!DOCTYPE html>\n<p>403", Settings{}, 0, "", "HTML page"},
		{"cut gzip", gzipped(good)[:40], Settings{}, 0, "", "damaged gzip"},
		{"long record", good + strings.Repeat("x", maxRecordSize+1), Settings{}, 10002, "", "32 MiB"},
		{"many cells", good + strings.Repeat("x,", maxColumns), Settings{}, 10002, "delimiter", "65536 cells"},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, budget := range []int64{memoryBudget, 64 << 10} {
				setBudget(t, budget)
				got := compare(t, c.settings, good, c.content)
				e := got.Unreadable
				if e == nil || !got.Differs() || len(got.lines) > 0 {
					t.Fatalf("read as %+v", got.Counts)
				}
				if e.Side != New || e.Line != c.line || e.Setting != c.setting || !strings.Contains(e.Error(), c.cause) || hint.Of(e) == "" {
					t.Errorf("got %q with setting %q", e, e.Setting)
				}
			}
		})
	}
}

func TestWrongEncodingIsNeverUnchanged(t *testing.T) {
	table := encode(t, japanese.ShiftJIS, "id,v\n1,表\n")
	if e := compare(t, Settings{}, table, table+"\n").Unreadable; e == nil || e.Side != Old {
		t.Errorf("got %v", e)
	}
}

func TestDecompressionStopsAtTheLimit(t *testing.T) {
	bomb := strings.Repeat(gzipped(strings.Repeat("0", 8<<20)), 64)
	n, err := io.Copy(io.Discard, &unpacker{strings.NewReader(bomb), "gzip", New, 100})
	if _, refused := errors.AsType[*UnreadableError](err); !refused || n == int64(len(bomb)) {
		t.Errorf("read %d bytes: %v", n, err)
	}
	if e := compare(t, Settings{}, "", bomb).Unreadable; e == nil || !strings.Contains(e.Error(), "unpacks to more") {
		t.Errorf("got %v", e)
	}
}

func TestFailureToReadIsNotUnreadableContent(t *testing.T) {
	pairs := make([]Pair, 100)
	for i := range pairs {
		pairs[i] = pairOf("t.csv", "id\n", "id\n1\n")
	}
	pairs[3].New = OpenFile(filepath.Join(t.TempDir(), "absent"))
	visited := 0
	err := Walk(t.Context(), pairs, always(Settings{}), func(*Diff) error { visited++; return nil })
	if !errors.Is(err, os.ErrNotExist) || visited != 3 {
		t.Errorf("visited %d: %v", visited, err)
	}
}

func TestFileCutShortWhileMapped(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a mapped file cannot be truncated")
	}
	name := filepath.Join(t.TempDir(), "t.csv")
	if err := os.WriteFile(name, []byte("id\n"+strings.Repeat("1234567\n", smallFile/4)), 0o600); err != nil {
		t.Fatal(err)
	}
	err := Walk(t.Context(), []Pair{{Path: "t.csv", New: OpenFile(name)}}, always(Settings{}), func(d *Diff) error {
		return errors.Join(os.Truncate(name, 0), d.Encode(io.Discard, func(out []byte, _ *Record) []byte { return out }))
	})
	if !errors.Is(err, disk.ErrChanged) {
		t.Errorf("got %v", err)
	}
}
