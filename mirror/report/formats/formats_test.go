package formats

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/records"
	"github.com/datamirror/datamirror/mirror/report"
)

func pairOf(path, old, current string) records.Pair {
	return records.Pair{Path: path, Old: records.OpenBytes([]byte(old)), New: records.OpenBytes([]byte(current))}
}

func write(t *testing.T, o Options, s records.Settings, pairs ...records.Pair) (string, report.DiffTotals) {
	t.Helper()
	var out bytes.Buffer
	totals, err := WriteDiff(t.Context(), &out, pairs, func(string) records.Settings { return s }, o)
	if err != nil {
		t.Fatal(err)
	}
	return out.String(), totals
}

var day = []records.Pair{
	pairOf("a.csv", "id,名前,v\n1,東京,10\n2,ab,\n3,c,3\n", "id,名前,v\n1,大阪府,11\n2,ab,x \n4,\x1b[2J,4\n"),
	pairOf("b.csv", "id\n1\n", "\ufeffid\r\n1\r\n"),
	pairOf("c.csv", "id\n1\n", "id\n\x93\x8c\n"),
	{Path: "d\n.pdf", New: records.OpenBytes([]byte("%PDF"))},
}

const dayTotals = `A → B
files:   1 added, 3 changed
records: 1 added, 1 removed, 2 changed; unknown for 1 unreadable table

`

func TestText(t *testing.T) {
	const want = dayTotals + `a.csv: 1 added, 1 removed, 2 changed
  inferred key: id
    id  column  old     new
  ~ 1   名前    東京  → 大阪府
        v       10    → 11
  ~ 2   v       ""    → "x "
    id  名前       v
  - 3   c          3
  + 4   "\x1b[2J"  4

b.csv: no record changes (differs in BOM, line ends)

c.csv: cannot be read as a table
  new version, line 2: the text is not valid UTF-8; check the encoding setting
  hint: set encoding in the file's [[table]] or pass --encoding; Japanese Windows writes "cp932", Western "cp1252"

d\n.pdf: new file, 4 bytes
`
	got, totals := write(t, Options{Format: Text, Title: "A → B"}, records.Settings{}, day...)
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if !totals.Differs || len(totals.Unreadable) != 1 || hint.Of(totals.Unreadable[0]) == "" {
		t.Errorf("got %+v", totals)
	}
	colored, _ := write(t, Options{Format: Text, Title: "A → B", Color: true}, records.Settings{}, day...)
	if colored == want || regexp.MustCompile("\x1b\\[[0-9]*m").ReplaceAllString(colored, "") != want {
		t.Errorf("colour changes more than colour:\n%s", colored)
	}
}

func TestStat(t *testing.T) {
	const want = dayTotals + `  added  removed  changed  file
      1        1        2  a.csv: inferred key: id
      0        0        0  b.csv: no record changes (differs in BOM, line ends)
      -        -        -  c.csv: cannot be read as a table; new version, line 2: the text is not valid UTF-8; check the encoding setting
      -        -        -  d\n.pdf: new file, 4 bytes
`
	if got, _ := write(t, Options{Format: Stat, Title: "A → B"}, records.Settings{}, day...); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestAChangeOfFormDoesNotDiffer(t *testing.T) {
	if _, totals := write(t, Options{Format: JSONL}, records.Settings{}, day[1]); totals.Differs {
		t.Errorf("got %+v", totals)
	}
}

func TestTotalsComeFirstForManyFiles(t *testing.T) {
	var pairs []records.Pair
	for i := range 4000 {
		pairs = append(pairs, pairOf(fmt.Sprintf("%04d.csv", i), "id\n", "id\n"+strings.Repeat("x", 5000)))
	}
	got, _ := write(t, Options{Format: Text}, records.Settings{}, pairs...)
	if !strings.HasPrefix(got, "files:   4,000 changed\nrecords: 4,000 added\n\n0000.csv") || strings.Count(got, "x\n") != 4000 {
		t.Errorf("got %.100s", got)
	}
}

func TestCSVParsesBackAndHoldsNoFormula(t *testing.T) {
	guarded := regexp.MustCompile(`^'+[=+\-@\t\r]`)
	for value, want := range map[string]string{
		"a,\"b\"\nc": "a,\"b\"\nc", "-1.5e-3": "-1.5e-3", "-": "-", "'t Zand": "'t Zand",
		"=1+1": "'=1+1", "-1+1": "'-1+1", "@A1": "'@A1", "\t=1": "'\t=1", "'=1": "''=1", "'-1": "''-1",
	} {
		current := "id,v\n1,\"" + strings.ReplaceAll(value, `"`, `""`) + "\"\n"
		out, _ := write(t, Options{Format: CSV}, records.Settings{}, pairOf("t.csv", "id,v\n1,old\n", current))
		rows, err := csv.NewReader(strings.NewReader(out)).ReadAll()
		if err != nil || len(rows) != 2 || !slices.Equal(rows[1], []string{"t.csv", "change", "1", "1", "v", "old", want}) {
			t.Fatalf("%q: got %q, %v", value, rows, err)
		}
		if guarded.MatchString(want) && want[1:] != value || !guarded.MatchString(want) && want != value {
			t.Errorf("the documented rule does not lead from %q back to %q", want, value)
		}
	}
}

func TestCSVReportsFilesAndColumns(t *testing.T) {
	const want = `path,op,record,key,column,before,after
t.csv,columns,,,w,,w
t.csv,remove,1,2,id,2,
t.csv,fill,2,1,w,,x
c.csv,file,,,status,,changed
c.csv,file,,,error,,"new version, line 2: the text is not valid UTF-8; check the encoding setting"
`
	got, _ := write(t, Options{Format: CSV}, records.Settings{Key: []string{"id"}}, pairOf("t.csv", "id\n1\n2\n", "id,w\n1,x\n"), day[2])
	if got != want {
		t.Errorf("got\n%s", got)
	}
}
