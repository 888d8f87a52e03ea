package records

import (
	"bytes"
	"encoding/csv"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var commas = dialect{',', '\n'}

func FuzzScanAgainstEncodingCSV(f *testing.F) {
	for _, seed := range []string{"a,b\n1,2", "\"a\"\"b\",\"c\r\nd\"\r\n", "\"open", "\"a\"b", "a\"b,\"\"\n,,\n\"\"\"\""} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		found := commas.scan(nil, data, 0, len(data))
		var got [][]string
		for _, at := range found.spans {
			cells := (&splitter{dialect: commas}).split(data[at.start:at.end]).Strings()
			for i := range cells {
				cells[i] = strings.ReplaceAll(cells[i], "\r\n", "\n") // as encoding/csv does
			}
			got = append(got, cells)
		}
		// We also accept bare quotes and doubled CRs, and skip lines of spaces.
		reader := csv.NewReader(bytes.NewReader(data))
		reader.FieldsPerRecord = -1
		want, err := reader.ReadAll()
		if errors.Is(err, csv.ErrBareQuote) || bytes.Contains(data, []byte("\r\r")) {
			return
		}
		if (err != nil) != (found.fault != nil) {
			t.Fatalf("encoding/csv says %v, scan %v", err, found.fault)
		}
		blank := func(cells []string) bool {
			return strings.Join(cells, "") == "" || len(cells) == 1 && strings.Trim(cells[0], " \t\x1a") == ""
		}
		if err == nil && !slices.EqualFunc(slices.DeleteFunc(got, blank), slices.DeleteFunc(want, blank), slices.Equal) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

// FuzzCompare checks that any two files give a result, and the mirrored one when swapped.
func FuzzCompare(f *testing.F) {
	f.Add("id,v\n1,a\n1,b\n", "title\nv;id;\n\"a\";1;x\n", uint8(0))
	f.Add("1,a\n2\n", "\ufeff1,b,c\r\n", uint8(7))
	f.Fuzz(func(t *testing.T, old, current string, choice uint8) {
		s := Settings{
			NoGuess: choice&1 == 0, Key: [][]string{nil, {"#1"}}[choice>>1&1],
			Header: []*int{nil, new(0), new(2), nil}[choice>>2&3], Encoding: []string{"", "cp932"}[choice>>4&1],
		}
		forth, back := compare(t, s, old, current), compare(t, s, current, old)
		if s.NoGuess && slices.Equal(forth.OldColumns, forth.NewColumns) &&
			(forth.Counts.Added != back.Counts.Removed || forth.Counts.Changed != back.Counts.Changed) {
			t.Fatalf("%+v one way, %+v the other", forth.Counts, back.Counts)
		}
	})
}

func TestScanAllAgreesWithScan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a,b\n", "\"x\ny\",\"\n\"\n", "5\",\"\"\"\n\"\n", "\n", "\"" + strings.Repeat("l,m\n", 2000) + "\"\n"}
	for _, ending := range []string{"", "\"open\n", "\"" + strings.Repeat("n\n", scanStretch) + "\"\nz"} {
		var data []byte
		for len(data) < 5*scanStretch {
			data = append(data, pieces[random.IntN(len(pieces))]...)
		}
		data = append(data, ending...)
		got, want := commas.scanAll(data, func(int, int) {}), commas.scan(nil, data, 0, len(data))
		if !slices.Equal(got.spans, want.spans) || got.end != want.end || got.fault != want.fault {
			t.Errorf("got %d records to %d, want %d to %d", len(got.spans), got.end, len(want.spans), want.end)
		}
	}
}
