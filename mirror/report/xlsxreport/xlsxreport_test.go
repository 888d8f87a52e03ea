package xlsxreport

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/datamirror/datamirror/mirror/records"
	"github.com/datamirror/datamirror/mirror/report"
)

func table(rows ...[]string) records.Opener {
	var text bytes.Buffer
	_ = csv.NewWriter(&text).WriteAll(append([][]string{{"id", "v"}}, rows...))
	return records.OpenBytes(text.Bytes())
}

func render(t *testing.T, maxRows int, pairs ...records.Pair) *excelize.File {
	t.Helper()
	var out bytes.Buffer
	renderer, err := New(&out, "A → B", []report.DayCounts{{Day: "2026-05-29"}})
	if err != nil {
		t.Fatal(err)
	}
	b := renderer.(*workbook)
	defer b.Close()
	b.maxRows = maxRows
	if _, err := report.RenderDiff(t.Context(), b, pairs, func(string) records.Settings { return records.Settings{} }); err != nil {
		t.Fatal(err)
	}
	file, err := excelize.OpenReader(&out)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestEveryCellReadsBackAsText(t *testing.T) {
	for _, value := range []string{"=1+1", "0042", "1E5", " 東京 ", "a\nb", "<&>", "\x1b\x00", "_x0041_", "a\rb"} {
		file := render(t, 100,
			records.Pair{Path: "売上[1].csv", Old: table([]string{"01", "old"}), New: table([]string{"01", value})},
			records.Pair{Path: "other.csv", Old: table([]string{"2", "gone"})})
		const sheet = "1 売上_1_"
		value = strings.ReplaceAll(value, "\x1b\x00", `\x1b\x00`)
		want := [][]string{
			{"file", "change", "id", "v"}, {"売上[1].csv", "before", "01", "old"}, {"売上[1].csv", "after", "01", value}, {"other.csv", "removed", "2", "gone"},
		}
		if got, err := file.GetRows(sheet); err != nil || !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
		formula, _ := file.GetCellFormula(sheet, "D3")
		if kind, _ := file.GetCellType(sheet, "D3"); formula != "" || kind != excelize.CellTypeInlineString {
			t.Errorf("%q has type %v and formula %q", value, kind, formula)
		}
	}
}

func TestLimitsAreStated(t *testing.T) {
	rows := [][]string{{"0", strings.Repeat("𠮷", 20_000)}}
	for i := range 49 {
		rows = append(rows, []string{fmt.Sprint(i + 1), "x"})
	}
	file := render(t, 20, records.Pair{Path: "t.csv", New: table(rows...)})
	summary, _ := file.GetRows(summarySheet)
	shown, _ := file.GetRows("1 t")
	for _, want := range []string{"records: 50 added", fmt.Sprint(51-len(shown), " records are left out"), "1 cells are cut short"} {
		if !strings.Contains(fmt.Sprint(summary), want) {
			t.Errorf("the summary lacks %q: %q", want, summary)
		}
	}
	if len(shown) > 20 || !strings.HasSuffix(shown[1][3], "𠮷"+cutMark) {
		t.Errorf("got %d rows, and a long cell that ends in %q", len(shown), shown[1][3][len(shown[1][3])-20:])
	}
}
