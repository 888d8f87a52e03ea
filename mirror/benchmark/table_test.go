package main

import (
	"bytes"
	"compress/flate"
	"encoding/csv"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readByKey(t *testing.T, path string) map[string][]string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	records, err := csv.NewReader(bytes.NewReader(content)).ReadAll()
	must(t, err)
	byKey := map[string][]string{}
	for _, record := range records[1:] {
		byKey[record[0]+" "+record[1]] = record
	}
	if len(byKey) != len(records)-1 {
		t.Fatalf("%d rows have %d keys", len(records)-1, len(byKey))
	}
	return byKey
}

// The published figures describe the feeds by these two numbers.
func TestRowsAre100BytesAndDeflateToAThird(t *testing.T) {
	for _, table := range []table{{codes: sharesInSmall, code: 1234, rows: smallRows}, {codes: sharesInLarge, rows: 20_000}} {
		path := filepath.Join(t.TempDir(), "a.csv")
		must(t, table.write(path))
		content, err := os.ReadFile(path)
		must(t, err)
		var deflated bytes.Buffer
		w, err := flate.NewWriter(&deflated, flate.BestSpeed)
		must(t, err)
		_, err = w.Write(content)
		must(t, err)
		must(t, w.Close())
		perRow, ratio := len(content)/table.rows, float64(len(content))/float64(deflated.Len())
		t.Logf("%d bytes a row, deflating %.2f:1", perRow, ratio)
		if perRow < 95 || perRow > 105 || ratio < 2.5 || ratio > 3.7 {
			t.Error("want about 100 bytes and 3:1")
		}
	}
}

func TestEditsChangeWhatTheySay(t *testing.T) {
	for name, c := range map[string]struct {
		edit edit
		want counts
	}{
		"revise":    {revise, counts{added: 4000, changed: 10}},
		"patch":     {patch(400), counts{added: 400, changed: 10}},
		"resort":    {resort, counts{}},
		"reviseAll": {reviseAll, counts{changed: 10_000}},
	} {
		path := filepath.Join(t.TempDir(), "a.csv")
		prices := table{codes: sharesInLarge, rows: 10_000}
		must(t, prices.write(path))
		before := readByKey(t, path)
		must(t, c.edit(&bench{options: options{scale: 1}}, &prices, path, rand.New(rand.NewPCG(1, 2))))
		got := counts{removed: len(before)}
		for key, record := range readByKey(t, path) {
			if before[key] == nil {
				got.added++
				continue
			}
			got.removed--
			if !slices.Equal(before[key], record) {
				got.changed++
			}
		}
		if got != c.want {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}
