package records

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"
)

func TestRecordRules(t *testing.T) {
	headless := Settings{Key: []string{"#1"}, Header: new(0)}
	for _, c := range []struct {
		name         string
		settings     Settings
		old, current string
		want         []string
	}{
		{"equal records cancel before a repeated key pairs", headless, "7,x\n7,y\n", "7,y\n", []string{"remove 7,x"}},
		{"repeats are counted", keyed("id"), "id\n1\n1\n1\n", "id\n1\n", []string{"remove 1", "remove 1"}},
		{"a repeated key pairs in file order", keyed("id"), "id,v\n7,a\n7,b\n7,c\n", "id,v\n7,x\n\"7\",a\n7,y\n",
			[]string{"change 7,b -> 7,x [v]", "change 7,c -> 7,y [v]"}},
		{"a repeated column name", keyed("id"), "id,amt,amt\n1,2,3\n", "id,amt,amt\n1,2,4\n", []string{"change 1,2,3 -> 1,2,4 [amt#2]"}},
		{"cell borders count", keyed("id"), "id,a,b\n1,40,5\n", "id,a,b\n1,4,05\n", []string{"change 1,40,5 -> 1,4,05 [a b]"}},
		{"cell borders count in a key", keyed("a", "b"), "a,b\n40,5\n", "a,b\n4,05\n", []string{"remove 40,5", "add 4,05"}},
		{"cells are text", keyed("id"), "id,v\n1,0042\n", "id,v\n1,42\n", []string{"change 1,0042 -> 1,42 [v]"}},
		{"a header gains rows", keyed("id"), "id,v\n", "id,v\n1,a\n2,b\n3,c", []string{"add 1,a", "add 2,b", "add 3,c"}},
		{"an empty file has no records", keyed("id"), "id,v\n1,a\n", "", []string{"remove 1,a"}},
		{"surplus cells", keyed("id"), "id,v\n1,a\n", "id,v\n1,a,,x\n", []string{"change 1,a -> 1,a,,x [#4]"}},
		{"an unnamed column", keyed("id"), "id,,v\n1,a,b\n", "id,,v\n1,x,b\n", []string{"change 1,a,b -> 1,x,b [#2]"}},
		{"ignored columns", Settings{Key: []string{"id"}, Ignore: []string{"at", "#4", "absent"}},
			"id,at,v\n1,mon,a,p\n2,mon,b\n", "id,at,v\n1,tue,a,q\n2,tue,c\n", []string{"change 2,mon,b -> 2,tue,c [v]"}},
		{"an added column", keyed("id"), "id,v\n1,a\n2,b\n3,c\n", "id,w,v\n1,x,a\n2,,b\n3,y,d\n",
			[]string{"fill 1,a -> 1,x,a [w]", "change 3,c -> 3,y,d [v]"}},
		{"a removed column", keyed("id"), "id,w,v\n1,x,a\n", "id,v\n1,a\n", nil},
		{"a column added to a table without a header", headless, "1,a\n", "1,a,x\n", []string{"fill 1,a -> 1,a,x [#3]"}},
		{"a renamed key", keyed("id"), "id,v\n1,a\n2,b\n", "code,v\n1,a\n2,c\n", []string{"change 2,b -> 2,c [v]"}},
		{"no shared column", Settings{}, "a,b\n1,2\n", "c,d\n3,4\n", []string{"remove 1,2", "add 3,4"}},
		{"no guess", Settings{NoGuess: true}, "id,v\n1,a\n", "id,v\n1,b\n", []string{"remove 1,a", "add 1,b"}},
		{"a bare quote", keyed("id"), "id,v\n1,5\" disk\n2,a\n", "id,v\n1,\"5\"\" disk\"\n2,b\n", []string{"change 2,a -> 2,b [v]"}},
		{"a configured header line", Settings{Key: []string{"id"}, Header: new(3)}, "a,b\n\"\nid,v\n1,a\n", "c,d\n\nid,v\n1,b\n",
			[]string{"change 1,a -> 1,b [v]"}},
		{"a configured delimiter", Settings{Delimiter: ":"}, "id:v\n1:a,b\n", "id:v\n1:a,c\n", []string{"change 1,a,b -> 1,a,c [v]"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := compare(t, c.settings, c.old, c.current)
			if got.Unreadable != nil || !slices.Equal(got.lines, c.want) {
				t.Errorf("got %q, %v; want %q", got.lines, got.Unreadable, c.want)
			}
		})
	}
}

func TestFormIsNoRecordChange(t *testing.T) {
	const clean = "id,名前,v\n1,表,\n2,\"a,b\",0.5\n"
	for name, saved := range map[string]string{
		"BOM and CRLF":     "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"doubled CR":       strings.ReplaceAll(clean, "\n", "\r\r\n"),
		"row order":        "id,名前,v\n2,\"a,b\",0.5\n1,表,",
		"column order":     "v,id,名前\n,1,表\n0.5,2,\"a,b\"\n",
		"quoting":          "\"id\",名前,v\n\"1\",\"表\",\"\"\n2,\"a,b\",0.5\n",
		"empty rows":       "\n,,\nid,名前,v\n1,表\n\"\",\"\"\n  \n2,\"a,b\",0.5\n\n\x1a",
		"trailing commas":  "id,名前,v,,\n1,表,,,\n2,\"a,b\",0.5,,\n",
		"semicolons":       "id;名前;v\n1;表;\n2;a,b;0.5\n",
		"tabs":             "id\t名前\tv\n1\t表\t\n2\ta,b\t0.5\n",
		"Excel's sep line": "sep=|\nid|名前|v\n1|表|\n2|a,b|0.5\n",
		"a title":          "Sales report,,\nas of May\n\n" + clean,
		"UTF-16":           encode(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), clean),
		"gzip":             gzipped(clean),
	} {
		for _, s := range []Settings{keyed("id"), {}} {
			if got := compare(t, s, clean, saved); got.Differs() || got.FormChange == "" {
				t.Errorf("%s, key %q: got %q, %+v, %v", name, s.Key, got.lines, got.Columns, got.Unreadable)
			}
		}
	}
}

func TestDoubtfulHeadersAreNamed(t *testing.T) {
	for content, want := range map[string]string{
		"Report\n\nid,v\n1,a\n":                  "line 3 was taken as the header",
		"from,us\nday,1\nid,v,w\n1,a,b\n2,c,d\n": "set header",
		"id, v\n1, a\n":                          "a space follows",
	} {
		if got := compare(t, Settings{}, "", content); !strings.Contains(fmt.Sprint(got.Notes), want) {
			t.Errorf("%q: got %q", content, got.Notes)
		}
	}
}

func TestEncodings(t *testing.T) {
	// The second byte of ポ is a bar, and that of 表 a backslash.
	old, current := "id|v\n1|表\n2|ポ\n", "id|v\n1|表\n2|ボ\n"
	want := []string{"change 2,ポ -> 2,ボ [v]"}
	for _, delimiter := range []string{"|", ","} {
		old, current := strings.ReplaceAll(old, "|", delimiter), strings.ReplaceAll(current, "|", delimiter)
		for _, saved := range []string{encode(t, japanese.ShiftJIS, current), "\ufeff" + current} {
			if got := compare(t, Settings{Encoding: "CP932"}, encode(t, japanese.ShiftJIS, old), saved); !slices.Equal(got.lines, want) {
				t.Errorf("%q: got %q, %v", saved, got.lines, got.Unreadable)
			}
		}
	}
}

func TestColumnChanges(t *testing.T) {
	got := compare(t, keyed("id"), "id,Unit Price,name,gone\n1,5,ann,x\n2,6,bob,y\n", "id,new,who,unit_price\n2,p,bob,6\n1,q,ann,5\n")
	if want := "{[new] [gone] [{name who} {Unit Price unit_price}]}"; fmt.Sprint(got.Columns) != want || got.Counts != (Counts{Filled: 2}) {
		t.Errorf("got %v and %+v, want %s", got.Columns, got.Counts, want)
	}
}

func TestKeyInference(t *testing.T) {
	for _, c := range []struct{ table, want string }{
		{"name,StoreID,v\nann,1,5\nbob,2,6\n", "StoreID"},
		{"code,date,close\n1,05-01,1.5\n1,05-02,1.6\n2,05-01,1.7\n", "code date"},
		{"売上,銘柄コード\n100,7203\n200,6758\n", "銘柄コード"},
		{"price,volume\n1.5,100\n2.5,200\n", ""},
		{"region,amount\neast,100\neast,200\n", ""},
	} {
		got := compare(t, Settings{}, c.table, strings.TrimSuffix(c.table, "\n")+"9\n")
		var names []string
		for _, column := range got.Key {
			names = append(names, column.Name)
		}
		if strings.Join(names, " ") != c.want || got.KeyInferred != (c.want != "") || got.Counts.Total() == 0 {
			t.Errorf("%q: inferred %q with %+v, want %q", c.table, names, got.Counts, c.want)
		}
	}
}

func TestInferredKeyIsUniqueBeyondTheSample(t *testing.T) {
	var table strings.Builder
	table.WriteString("id,price\n")
	for i := range 20_000 {
		fmt.Fprintf(&table, "%d,1.5\n", i)
	}
	if got := compare(t, Settings{}, table.String(), table.String()+"7777,2.5\n"); got.KeyInferred {
		t.Errorf("inferred %v, which repeats", got.Key)
	}
}

func TestZipMembers(t *testing.T) {
	old := zipped("a.csv", "id,v\n1,a\n", "same.csv", "id\n1\n", "gone.tsv", "id\n9\n", "readme.txt", "one")
	current := zipped("same.csv", "id\n1\n", "a.csv", "id,v\n1,b\n", "readme.txt", "two")
	var got []string
	for _, o := range walk(t, Settings{}, pairOf("x.ZIP", old, current),
		pairOf("sole.zip", zipped("may.csv", "id\n1\n"), zipped("june.csv", "id\n1\n2\n"))) {
		got = append(got, fmt.Sprint(o.Path, " ", o.Status, " ", o.IsTable, o.lines))
	}
	want := []string{
		"x.ZIP/a.csv changed true [change 1,a -> 1,b [v]]", "x.ZIP/gone.tsv deleted true [remove 9]",
		"x.ZIP/readme.txt changed false []", "sole.zip changed true [add 2]",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestZipMemberNamesFollowTheEncoding(t *testing.T) {
	archive := zipped(encode(t, japanese.ShiftJIS, "売上.csv"), "id\n1\n", "仕入.csv", "id\n2\n")
	for encoding, want := range map[string][]string{
		"cp932": {"x.zip/仕入.csv", "x.zip/売上.csv"},
		"":      {"x.zip/%94%84%8F%E3.csv", "x.zip/仕入.csv"},
	} {
		var got []string
		for _, o := range walk(t, Settings{Encoding: encoding}, pairOf("x.zip", "", archive)) {
			got = append(got, o.Path)
		}
		if !slices.Equal(got, want) {
			t.Errorf("encoding %q: got %q, want %q", encoding, got, want)
		}
	}
}
