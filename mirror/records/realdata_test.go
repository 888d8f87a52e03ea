package records_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"

	"github.com/datamirror/datamirror/mirror/config"
	"github.com/datamirror/datamirror/mirror/records"
)

func sharedFiles(t *testing.T, pattern string) []string {
	files, _ := filepath.Glob(filepath.Join("../../../shared/data", pattern))
	if len(files) == 0 {
		t.Skip("../shared/data is absent")
	}
	return files
}

func read(t *testing.T, name string) []byte {
	content, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func openIfPresent(name string) records.Opener {
	if _, err := os.Stat(name); err != nil {
		return nil
	}
	return records.OpenFile(name)
}

func TestRealHistories(t *testing.T) {
	for _, expected := range sharedFiles(t, "*/expected.tsv") {
		dir := filepath.Dir(expected)
		var reading config.Reading
		if err := toml.Unmarshal(read(t, filepath.Join(dir, "tables.toml")), &reading); err != nil {
			t.Fatal(err)
		}
		for _, row := range strings.Split(strings.TrimSpace(string(read(t, expected))), "\n")[1:] {
			var step int
			var file string
			var got, want records.Counts
			if _, err := fmt.Sscanf(row, "%d\t%s\t%d\t%d\t%d", &step, &file, &want.Added, &want.Removed, &want.Changed); err != nil {
				t.Fatal(err)
			}
			version := func(step int) records.Opener { return openIfPresent(fmt.Sprintf("%s/%03d/%s", dir, step, file)) }
			pairs := []records.Pair{{Path: "set/" + file, Old: version(step - 1), New: version(step)}}
			err := records.Walk(t.Context(), pairs, reading.Tables.For, func(d *records.Diff) error {
				if got = d.Counts; d.Unreadable != nil {
					return d.Unreadable
				}
				return nil
			})
			if got.Filled = 0; err != nil || got != want {
				t.Errorf("%s, step %d, %s: got %+v, %v; want %+v", filepath.Base(dir), step, file, got, err, want)
			}
		}
	}
}

func TestCSVSpectrum(t *testing.T) {
	for _, file := range sharedFiles(t, "csv-spectrum/csvs/*.csv") {
		var got, want []map[string]string
		answer := filepath.Join(filepath.Dir(file), "../json", strings.TrimSuffix(filepath.Base(file), "csv")+"json")
		if err := json.Unmarshal(read(t, answer), &want); err != nil {
			t.Fatal(err)
		}
		pairs := []records.Pair{{Path: file, New: records.OpenFile(file)}}
		err := records.Walk(t.Context(), pairs, config.Tables{}.For, func(d *records.Diff) error {
			return d.Each(func(r *records.Record) error {
				record := map[string]string{}
				for i, cell := range r.After {
					record[records.ColumnName(d.NewColumns, i)] = string(cell)
				}
				got = append(got, record)
				return nil
			})
		})
		if err != nil || !slices.EqualFunc(got, want, maps.Equal) {
			t.Errorf("%s: got %q, %v; want %q", filepath.Base(file), got, err, want)
		}
	}
}
