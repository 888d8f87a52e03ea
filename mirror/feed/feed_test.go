package feed

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestResolve(t *testing.T) {
	for _, c := range []struct{ root, dataset, line, want string }{
		{"bucket", "d", "d/a.csv", "d/a.csv"},
		{"bucket", "d", "./d//a.csv", "d/a.csv"},
		{"bucket", "d", "s3://bucket/d/a.csv", "d/a.csv"},
		{"d", "d", "s3://d/d/a.csv", "d/a.csv"},
		{"bucket", "d", "d/d/a.csv", "d/d/a.csv"},
		{"bucket/v2", "jp/d", "v2/jp/d/x/a.csv", "jp/d/x/a.csv"},
		{"bucket/d", "", "d/a.csv", "a.csv"},
		{"bucket", "", "a.csv", "a.csv"},
		{"", "bucket/d", "d/a.csv", "bucket/d/a.csv"},
		{"bucket", "jp/d", "us/d/a.csv", ""},
		{"bucket", "d", "e/a.csv", ""},
		{"bucket", "d", "../d/a.csv", ""},
		{"bucket", "d", "d/", ""},
	} {
		if got, _ := NewResolver(c.root, c.dataset).Resolve(c.line); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestLogInUTF16OrWithOldLineEnds(t *testing.T) {
	for _, log := range []string{"\xff\xfea\x00\r\x00\n\x00b\x00", "a\rb\r", "a\n\ufeffb\u3000\n"} {
		var lines []string
		if err := ReadLog(strings.NewReader(log), 0, func(line string) { lines = append(lines, line) }); err != nil || !slices.Equal(lines, []string{"a", "b"}) {
			t.Errorf("%q: %q, %v", log, lines, err)
		}
	}
}

func TestOversizedLogIsRefusedUnread(t *testing.T) {
	if err := ReadLog(nil, MaxLogSize+1, nil); !errors.Is(err, ErrLogTooLarge) {
		t.Fatal(err)
	}
}

func FuzzLog(f *testing.F) {
	f.Add("\ufeff/jp/d/a.csv\r\n\n s3://b/jp/d/../x")
	f.Fuzz(func(t *testing.T, log string) {
		resolver := NewResolver("bucket", "jp/d")
		_ = ReadLog(strings.NewReader(log), int64(len(log)), func(line string) {
			if path, ok := resolver.Resolve(line); line == "" || strings.ContainsAny(line, "\r\n\x00") || ok && !strings.HasPrefix(path, "jp/d/") {
				t.Fatalf("line %q gives %q", line, path)
			}
		})
	})
}

func TestFilter(t *testing.T) {
	f := NewFilter([]string{"prices/**", "/jp/*/daily/*.csv", "news/", "prices/old/x.csv", "{a,b/c}/*.csv"}, []string{"**/*.pdf", "prices/raw"})
	for path, want := range map[string]bool{
		"prices/a/b.csv": true, "jp/x/daily/a.csv": true, "news/a": true, "b/c/1.csv": true,
		"prices/a.pdf": false, "prices/raw/a.csv": false, "jp/x/a.csv": false, "other": false,
	} {
		if f.Selects(path) != want {
			t.Errorf("Selects(%q) is %t", path, !want)
		}
		for dir := Parent(path); want && dir != ""; dir = Parent(dir) {
			if !f.MayHold(dir) {
				t.Errorf("%q would not be entered", dir)
			}
		}
	}
	f = NewFilter([]string{"prices/**", "jp/*/daily/*.csv", "prices/old/x.csv"}, nil)
	if starts := f.Starts(""); !slices.Equal(starts, []string{"jp", "prices"}) || f.MayHold("jp/x/weekly") {
		t.Errorf("starts at %q", starts)
	}
}
