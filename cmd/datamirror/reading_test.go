package main

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/datamirror/datamirror/gitstore/gittest"
	"github.com/datamirror/datamirror/mirror/message"
	"github.com/datamirror/datamirror/mirror/mirrortest"
)

// delivered is one day of a replayed history.
type delivered struct{ day, snapshot string }

func replayWithTables(t *testing.T, history string) (s *site, days []delivered) {
	s = newSite(t, readText(t, filepath.Join(mirrortest.SharedData(t), history, "tables.toml")))
	s.Replay(history, func(snapshot string) {
		s.run("sync")
		days = append(days, delivered{s.Now.Format(time.DateOnly), snapshot})
	})
	return s, days
}

func decodeLines[T any](t *testing.T, text string) (values []T) {
	t.Helper()
	for line := range strings.Lines(text) {
		var value T
		if err := json.Unmarshal([]byte(line), &value); err != nil {
			t.Fatalf("%v in %s", err, line)
		}
		values = append(values, value)
	}
	return values
}

// recordsOf reads a CSV into sorted lines of its non-empty cells with their columns' names.
func recordsOf(t *testing.T, text string) (lines []string) {
	t.Helper()
	for _, record := range cellsOf(t, text) {
		delete(record, "_path")
		lines = append(lines, fmt.Sprintf("%q", record))
	}
	slices.Sort(lines)
	return lines
}

func cellsOf(t *testing.T, text string) (records []map[string]string) {
	t.Helper()
	reader := csv.NewReader(strings.NewReader(text))
	reader.FieldsPerRecord = -1
	rows, err := reader.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows[1:] {
		record := map[string]string{}
		for i, cell := range row {
			if name := fmt.Sprint("#", i+1); cell != "" && i >= len(rows[0]) {
				record[name] = cell
			} else if cell != "" {
				record[rows[0][i]] = cell
			}
		}
		records = append(records, record)
	}
	return records
}

type recordLine struct {
	Day, Log, Path, Op string
	After              map[string]string
}

func TestReadingRealHistories(t *testing.T) {
	for _, history := range mirrortest.Histories {
		t.Run(history, func(t *testing.T) {
			t.Parallel()
			s, days := replayWithTables(t, history)
			checkDiffs(t, s, history, days)
			checkLog(t, s)
			for _, d := range []delivered{days[0], days[len(days)/2], days[len(days)-1]} {
				checkFiles(t, s, history, d)
			}
			if history == "sp500" {
				checkHistory(t, s, days)
			}
		})
	}
}

func checkDiffs(t *testing.T, s *site, history string, days []delivered) {
	got := map[string]int{}
	for i, d := range days[1:] {
		output, err := s.command("diff", days[i].day, d.day, "--format", "jsonl").Output()
		if code := exitCode(err); code != 0 && (code != 3 || !strings.Contains(string(output), `"error":`)) {
			t.Fatalf("diff of %s: %v", d.day, err)
		}
		for _, line := range decodeLines[struct{ Path, Op string }](t, string(output)) {
			got[filepath.Base(d.snapshot)+line.Path+line.Op]++
		}
	}
	_, expected, _ := strings.Cut(readText(t, filepath.Join(days[0].snapshot, "..", "expected.tsv")), "\n")
	for row := range strings.Lines(expected) {
		want := strings.Fields(row)
		file := want[0] + history + "/" + want[1]
		if counts := fmt.Sprint(got[file+"add"], got[file+"remove"], got[file+"change"]); counts != strings.Join(want[2:], " ") {
			t.Errorf("got %s for %q", counts, want)
		}
	}
}

type logLine struct {
	Commit       string
	Files        []message.File
	FilesOmitted int `json:"files_omitted"`
}

func checkLog(t *testing.T, s *site, paths ...string) []logLine {
	t.Helper()
	entries := decodeLines[logLine](t, s.run(append([]string{"log", "--format", "jsonl"}, paths...)...))
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Commit)
		slices.SortFunc(entry.Files, func(a, b message.File) int { return strings.Compare(a.Path, b.Path) })
		for _, file := range entry.Files {
			got = append(got, strings.NewReplacer("added", "A", "changed", "M", "deleted", "D").Replace(string(file.Status)), file.Path)
		}
	}
	want := gittest.Git(t, s.repository, append([]string{"log", "--format=%H", "--name-status", "--no-renames", "--", ":!*_history/*"}, paths...)...)
	if !slices.Equal(got, strings.Fields(want)) {
		t.Errorf("log %v gives\n%q\nbut git\n%s", paths, got, want)
	}
	return entries
}

func checkFiles(t *testing.T, s *site, history string, d delivered) {
	want, out := mirrortest.Files(t, d.snapshot), t.TempDir()
	s.run("export", out, "--at", d.day+"T12:00")
	got, inGit := mirrortest.Files(t, out), gittest.Tree(t, s.repository, "days/"+d.day)
	if !maps.EqualFunc(got, inGit, func(content, id string) bool { return mirrortest.BlobID(content) == id }) {
		t.Errorf("the export of %s differs from git's tree", d.day)
	}
	name := slices.Max(slices.Collect(maps.Keys(want)))
	stdout, stderr := s.exits(0, "show", history+"/"+name, "--at", d.day)
	if commit := gittest.Git(t, s.repository, "rev-parse", "days/"+d.day); stdout != want[name] || !strings.Contains(stderr, commit[:7]) {
		t.Errorf("show %s on %s is not the snapshot, or %q is not %s", name, d.day, stderr, commit)
	}
}

// checkHistory wants an event on exactly the days on which a company's cells differ from the day before.
func checkHistory(t *testing.T, s *site, days []delivered) {
	for _, symbol := range []string{"MMM", "A", "FB", "BRK.B"} {
		var want, got []string
		var before map[string]string
		for _, d := range days {
			var now map[string]string
			for _, record := range cellsOf(t, readText(t, filepath.Join(d.snapshot, "constituents.csv"))) {
				if record["Symbol"] == symbol {
					now = record
				}
			}
			if !maps.Equal(before, now) {
				want = append(want, fmt.Sprint(d.day, now, "sp500/update_history/"+strings.ReplaceAll(d.day, "-", "")+".txt"))
			}
			before = now
		}
		for _, line := range decodeLines[recordLine](t, s.run("history", "sp500", "--where", "Symbol="+symbol, "--format", "jsonl")) {
			maps.DeleteFunc(line.After, func(_, cell string) bool { return cell == "" })
			got = append(got, fmt.Sprint(line.Day, line.After, line.Log))
		}
		if len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("%s:\ngot  %q\nwant %q", symbol, got, want)
		}
	}
}

func TestLogOfAPathSeesPastTheCappedFileList(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	for _, content := range []string{"a\n1\n", "a\n2\n3\n"} {
		for i := range 230 {
			s.Publish(fmt.Sprintf("d/%03d.csv", i), content)
		}
		s.run("sync")
		s.NextDay()
	}
	for i := range 230 {
		s.Withdraw(fmt.Sprintf("d/%03d.csv", i))
	}
	s.run("sync")
	if entries := decodeLines[logLine](t, s.run("log", "--format", "jsonl")); entries[0].FilesOmitted == 0 {
		t.Fatal("the message is not capped")
	}
	checkLog(t, s, "d/000.csv", "d/*9.csv")
	if file := checkLog(t, s, "d/229.csv")[1].Files[0]; file.LinesAdded != 2 || file.LinesRemoved != 1 {
		t.Errorf("got %+v, want +2 -1", file)
	}
}
