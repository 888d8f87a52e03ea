package changes_test

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/archive"
	"github.com/datamirror/datamirror/mirror/changes"
	"github.com/datamirror/datamirror/mirror/enginetest"
)

type row = map[string]string

// loader follows docs/changes.md, with "id" as the key, and deletes each file that it has loaded.
type loader struct {
	*enginetest.Site
	dir    string
	format changes.Format

	rows   []row
	loaded []string
	seq    int
}

func newLoader(s *enginetest.Site, format changes.Format) *loader {
	return &loader{Site: s, dir: filepath.Join(s.T.TempDir(), "feed"), format: format}
}

func (l *loader) try(delivered func(string)) (changes.Result, error) {
	repo, err := gitstore.Open(l.Config.Repository)
	l.Must(err)
	defer repo.Close()
	latest, err := archive.Latest(repo)
	l.Must(err)
	return changes.Job{Repo: repo, Latest: latest, Settings: l.Config.Tables.For, Dir: l.dir, Format: l.format, Delivered: delivered}.Write(l.T.Context())
}

func (l *loader) catchUp() changes.Result {
	l.T.Helper()
	result, err := l.try(l.load)
	l.Must(err)
	return result
}

func (l *loader) load(name string) {
	seq, _ := strconv.Atoi(strings.TrimSuffix(filepath.Base(name), "."+string(l.format)))
	if slices.Contains(l.loaded, name) || seq < l.seq {
		l.T.Fatalf("%s came after %q", name, l.loaded)
	}
	l.loaded, l.seq = append(l.loaded, name), seq
	var inserts []row
	for _, r := range l.read(filepath.Join(l.dir, name)) {
		op := r["_op"]
		maps.DeleteFunc(r, func(column, cell string) bool { return cell == "" || column == "_op" || column == "_seq" })
		switch op {
		case "clear":
			l.rows = slices.DeleteFunc(l.rows, func(held row) bool { return held["_path"] == r["_path"] })
		case "remove":
			l.deleteOne(r, func(held row) bool { return maps.Equal(held, r) })
		case "change", "fill":
			l.deleteOne(r, func(held row) bool { return held["_path"] == r["_path"] && held["id"] == r["id"] })
			fallthrough
		default:
			inserts = append(inserts, r)
		}
	}
	l.rows = append(l.rows, inserts...)
	l.Must(os.Remove(filepath.Join(l.dir, name)))
}

func (l *loader) deleteOne(r row, matches func(row) bool) {
	i := slices.IndexFunc(l.rows, matches)
	if i < 0 {
		l.T.Fatalf("sync %d: nothing held matches %q", l.seq, r)
	}
	l.rows = slices.Delete(l.rows, i, i+1)
}

func (l *loader) read(name string) (rows []row) {
	file, err := os.Open(name)
	l.Must(err)
	defer file.Close()
	if l.format == changes.CSV {
		table, err := csv.NewReader(file).ReadAll()
		l.Must(err)
		return rowsOf(table)
	}
	next := json.NewDecoder(file).Decode
	if l.format == changes.Parquet {
		next = parquet.NewReader(file).Read
	}
	for {
		values, r := map[string]any{}, row{}
		if err := next(&values); errors.Is(err, io.EOF) {
			return rows
		} else if err != nil {
			l.T.Fatal(err)
		}
		for column, value := range values {
			if value != nil {
				r[column] = fmt.Sprint(value)
			}
		}
		rows = append(rows, r)
	}
}

func rowsOf(table [][]string) (rows []row) {
	for _, cells := range table[1:] {
		r := row{}
		for i, cell := range cells {
			if cell != "" {
				r[table[0][i]] = cell
			}
		}
		rows = append(rows, r)
	}
	return rows
}

func (l *loader) want(rows ...row) {
	l.T.Helper()
	texts := func(rows []row) (lines []string) {
		for _, r := range rows {
			lines = append(lines, fmt.Sprintf("%q", r))
		}
		slices.Sort(lines)
		return lines
	}
	if got, want := texts(l.rows), texts(rows); !slices.Equal(got, want) {
		l.T.Fatalf("%s: the loader holds\n%s\nwant\n%s", l.format, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
