package formats

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/datamirror/datamirror/mirror/records"
)

type record = map[string]string

type model struct {
	columns []string
	rows    []record
}

type editor struct{ *rand.Rand }

func (e editor) value() string {
	values := []string{"", "1", "01", "2", "3", "a,b", "q\"q", "x\ny", "東京", " ", "\\", "\x1b\u009b§", "a;b"}
	return values[e.IntN(len(values))]
}

func (e editor) row(columns []string) record {
	r := record{}
	for _, name := range columns {
		r[name] = e.value()
	}
	r["id"] = fmt.Sprint(e.IntN(25))
	return r
}

func (e editor) table() model {
	m := model{columns: []string{"id", "a", "b", "c"}[:2+e.IntN(3)]}
	for range e.IntN(20) {
		m.rows = append(m.rows, e.row(m.columns))
	}
	return m
}

func (e editor) edit(old model) model {
	m := model{columns: slices.Clone(old.columns)}
	for _, r := range old.rows {
		m.rows = append(m.rows, maps.Clone(r))
	}
	for step := range e.IntN(8) {
		column, fresh, row := 1+e.IntN(len(m.columns)-1), fmt.Sprint("n", step), e.IntN(max(1, len(m.rows)))
		switch kind := e.IntN(10); {
		case kind < 2 || len(m.rows) == 0:
			m.rows = append(m.rows, e.row(m.columns))
		case kind == 2:
			m.rows = slices.Delete(m.rows, row, row+1)
		case kind == 3:
			m.rows = append(m.rows, maps.Clone(m.rows[row]))
		case kind == 4:
			m.columns = append(m.columns, fresh)
			m.rows[row][fresh] = e.value()
		case kind == 5 && len(m.columns) > 2:
			m.columns = slices.Delete(m.columns, column, column+1)
		case kind == 6:
			for _, r := range m.rows {
				r[fresh] = r[m.columns[column]]
			}
			m.columns[column] = fresh
		default:
			m.rows[row][m.columns[column]] = e.value()
		}
	}
	e.Shuffle(len(m.rows), func(i, j int) { m.rows[i], m.rows[j] = m.rows[j], m.rows[i] })
	if e.IntN(3) == 0 {
		e.Shuffle(len(m.columns), func(i, j int) { m.columns[i], m.columns[j] = m.columns[j], m.columns[i] })
	}
	return m
}

func (e editor) save(m model) string {
	text := bytes.NewBufferString([]string{"", "\ufeff"}[e.IntN(2)])
	w := csv.NewWriter(text)
	w.Comma = []rune(",,;\t|")[e.IntN(5)]
	_ = w.Write(m.columns)
	for _, r := range m.rows {
		_ = w.Write(cells(r, m.columns))
	}
	w.Flush()
	return text.String()
}

func cells(r record, columns []string) (values []string) {
	for _, name := range columns {
		values = append(values, r[name])
	}
	return values
}

func (m model) canonical() (lines []string) {
	columns := slices.Sorted(slices.Values(m.columns))
	for _, r := range m.rows {
		lines = append(lines, fmt.Sprintf("%q", cells(r, columns)))
	}
	return append(slices.Sorted(slices.Values(lines)), fmt.Sprint(columns))
}

// apply is what a consumer of the jsonl format would write.
func apply(old model, jsonl string) (model, error) {
	kept, renamed := slices.Clone(old.rows), map[string]string{}
	result := model{columns: slices.Clone(old.columns)}
	for text := range strings.Lines(jsonl) {
		var line struct {
			Op, Error      string
			Before, After  record
			Added, Removed []string
			Renamed        map[string]string
		}
		if err := json.Unmarshal([]byte(text), &line); err != nil || line.Error != "" {
			return model{}, fmt.Errorf("bad line %s", text)
		}
		if line.Op == "columns" {
			renamed = line.Renamed
			result.columns = slices.DeleteFunc(result.columns, func(name string) bool {
				return slices.Contains(line.Removed, name) || renamed[name] != ""
			})
			result.columns = slices.AppendSeq(append(result.columns, line.Added...), maps.Values(renamed))
		}
		if line.Before != nil {
			i := slices.IndexFunc(kept, func(r record) bool { return maps.Equal(r, line.Before) })
			if i < 0 {
				return model{}, fmt.Errorf("no old record for %s", text)
			}
			kept = slices.Delete(kept, i, i+1)
		}
		if line.After != nil {
			result.rows = append(result.rows, line.After)
		}
	}
	for _, r := range kept {
		r = maps.Clone(r)
		for from, to := range renamed {
			r[to] = r[from]
		}
		result.rows = append(result.rows, r)
	}
	return result, nil
}

func TestApplyingJSONLGivesTheNewTable(t *testing.T) {
	for seed := range uint64(3000) {
		e := editor{rand.New(rand.NewPCG(seed, 0))}
		old := e.table()
		current := e.edit(old)
		settings := []records.Settings{{Key: []string{"id"}}, {}, {NoGuess: true}}[seed%3]
		before, after := e.save(old), e.save(current)
		jsonl, _ := write(t, Options{Format: JSONL}, settings, pairOf("t.csv", before, after))
		if got, err := apply(old, jsonl); err != nil || !slices.Equal(got.canonical(), current.canonical()) {
			t.Fatalf("seed %d: %v\nold:\n%s\nnew:\n%s\ndiff:\n%s", seed, err, before, after, jsonl)
		}
	}
}
