package records

import (
	"bytes"
	"encoding/csv"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/japanese"
)

func selection(t *testing.T, s Settings, content string, where ...Condition) *Selection {
	t.Helper()
	selected, err := Select(t.Context(), "t.csv", OpenBytes([]byte(content)), always(s), where)
	if err != nil {
		t.Fatal(err)
	}
	return selected
}

func compareSelections(t *testing.T, old, current *Selection) (o outcome) {
	t.Helper()
	err := CompareSelections(t.Context(), "t.csv", old, current, func(d *Diff) (err error) {
		o, err = outcomeOf(d)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func TestSelectFindsWhatParsingEverythingFinds(t *testing.T) {
	all := []string{"7203", "72030", "17203", "7", "", "東京都港区", "髙島屋", "say \"7203\"", "x\n1,7203,z\n", "\n\"", "a,b", "1234567890"}
	random := rand.New(rand.NewPCG(5, 6))
	for _, values := range [][]string{all, all[:7]} {
		var text bytes.Buffer
		w, want := csv.NewWriter(&text), map[string][]string{}
		_ = w.Write([]string{"a", "code", "b"})
		for range 40_000 {
			record := []string{"r" + values[random.IntN(len(values))], values[random.IntN(len(values))], values[random.IntN(len(values))]}
			want[record[1]] = append(want[record[1]], "add "+strings.Join(record, ","))
			_ = w.Write(record)
		}
		w.Flush()
		content := strings.TrimSuffix(text.String(), "\n")
		for encoding, content := range map[string]string{"": content, "cp932": encode(t, japanese.ShiftJIS, content)} {
			for _, value := range append(slices.Clone(values), "absent") {
				got := compareSelections(t, nil, selection(t, Settings{Encoding: encoding}, content, Condition{"code", value}))
				if !slices.Equal(got.lines, want[value]) {
					t.Errorf("%q in %q: got %d records, want %d", value, encoding, len(got.lines), len(want[value]))
				}
			}
		}
	}
}

func TestCompareSelections(t *testing.T) {
	s, where := keyed("code", "day"), Condition{"code", "7"}
	old := selection(t, s, "code,day,v\n7,1,a\n8,1,a\n7,2,b\n", where)
	current := selection(t, s, "day;code;v\n1;8;z\n2;7;c\n1;7;a\n", where)
	if got := compareSelections(t, old, current); old.Len() != 2 || !slices.Equal(got.lines, []string{"change 7,2,b -> 2,7,c [v]"}) {
		t.Errorf("got %q", got.lines)
	}
	if got := compareSelections(t, old, old); got.Differs() {
		t.Errorf("got %q", got.lines)
	}
	if _, err := Select(t.Context(), "t.csv", OpenBytes([]byte("id\n7\n")), always(s), []Condition{where}); !errors.Is(err, ErrNoColumn) {
		t.Errorf("got %v", err)
	}
}

func TestSoleSpellingIsTheOnlyOneInCP932(t *testing.T) {
	c, _ := lookupCharset("cp932")
	for code := 0x8100; code <= 0xffff; code++ {
		spelling := []byte{byte(code >> 8), byte(code)}
		text, _ := c.NewDecoder().Bytes(spelling)
		if runes := bytes.Runes(text); len(runes) == 1 {
			if sole := c.soleSpelling(runes[0]); sole != nil && !bytes.Equal(sole, spelling) {
				t.Errorf("%c is both %x and %x", runes[0], sole, spelling)
			}
		}
	}
}

func FuzzNeedle(f *testing.F) {
	f.Add([]byte("1,72037203,7203"), "7203", uint8(3))
	f.Fuzz(func(t *testing.T, text []byte, value string, from uint8) {
		n, start := newNeedle([]Condition{{Value: value}}, nil), min(int(from), len(text))
		want := len(text)
		if i := bytes.Index(text[start:], n.text); i >= 0 {
			want = start + i
		}
		if got := n.index(text, start); got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	})
}
