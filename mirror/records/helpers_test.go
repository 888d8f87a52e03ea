package records

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zip"
	"golang.org/x/text/encoding"
)

// outcome is a Diff with its records as lines such as "change 7,x -> 7,y [v]".
type outcome struct {
	Diff
	lines []string
}

func outcomeOf(d *Diff) (outcome, error) {
	o := outcome{Diff: *d}
	err := d.Each(func(r *Record) error {
		var sides, changed []string
		for _, cells := range []Cells{r.Before, r.After} {
			if cells != nil {
				sides = append(sides, strings.Join(cells.Strings(), ","))
			}
		}
		line := r.Op.String() + " " + strings.Join(sides, " -> ")
		for _, c := range r.Changed {
			changed = append(changed, c.Name)
		}
		if changed != nil {
			line += fmt.Sprint(" ", changed)
		}
		o.lines = append(o.lines, line)
		return nil
	})
	return o, err
}

func always(s Settings) SettingsFor { return func(string) Settings { return s } }

func walk(t *testing.T, s Settings, pairs ...Pair) (all []outcome) {
	t.Helper()
	err := Walk(t.Context(), pairs, always(s), func(d *Diff) error {
		o, err := outcomeOf(d)
		all = append(all, o)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func pairOf(path, old, current string) Pair {
	return Pair{path, OpenBytes([]byte(old)), OpenBytes([]byte(current))}
}

func compare(t *testing.T, s Settings, old, current string) outcome {
	t.Helper()
	all := walk(t, s, pairOf("t.csv", old, current))
	if len(all) == 0 {
		return outcome{}
	}
	return all[0]
}

func keyed(names ...string) Settings { return Settings{Key: names} }

func encode(t *testing.T, e encoding.Encoding, text string) string {
	t.Helper()
	encoded, err := e.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

func zipped(namesAndTexts ...string) string {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for i := 0; i < len(namesAndTexts); i += 2 {
		member, _ := w.Create(namesAndTexts[i])
		_, _ = member.Write([]byte(namesAndTexts[i+1]))
	}
	_ = w.Close()
	return packed.String()
}

func setBudget(t *testing.T, budget int64) {
	usual := memoryBudget
	memoryBudget = budget
	t.Cleanup(func() { memoryBudget = usual })
}
