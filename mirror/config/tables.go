package config

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/datamirror/datamirror/mirror/records"
)

// Table is one [[table]]: how to read the files that match.
type Table struct {
	Match     string   `toml:"match"`
	Key       []string `toml:"key"`
	Ignore    []string `toml:"ignore"`
	Encoding  string   `toml:"encoding,omitempty"`
	Delimiter string   `toml:"delimiter,omitempty"`
	Header    *int     `toml:"header"`
}

// Tables are the [[table]] sections in file order.
type Tables []Table

func (tables Tables) check() error {
	for _, t := range tables {
		if t.Match == "" {
			return errors.New("each [[table]] needs match")
		}
		if err := CheckPatterns("table.match", t.Match); err != nil {
			return err
		}
		if err := (records.Settings{Encoding: t.Encoding, Delimiter: t.Delimiter, Header: t.Header}).Check(); err != nil {
			return fmt.Errorf("table %q: %w", t.Match, err)
		}
	}
	return nil
}

// For resolves the settings of the file at a path in the mirror: for each
// setting, the first match wins. It is a records.SettingsFor.
func (tables Tables) For(file string) records.Settings {
	var s records.Settings
	names, zipFile := aliases(file)
	for _, t := range tables {
		matches := func(name string) bool { return doublestar.MatchUnvalidated(t.Match, name) }
		if slices.ContainsFunc(names, matches) {
			s.Table = true
		} else if zipFile == "" || !matches(zipFile) {
			continue
		}
		// An empty list counts as set, so that key = [] can exempt files from a later, wider match.
		if s.Key == nil {
			s.Key = t.Key
		}
		if s.Ignore == nil {
			s.Ignore = t.Ignore
		}
		s.Encoding = cmp.Or(s.Encoding, t.Encoding)
		s.Delimiter = cmp.Or(s.Delimiter, t.Delimiter)
		s.Header = cmp.Or(s.Header, t.Header)
	}
	return s
}

// aliases returns the paths that a file answers to, which are its own and the
// one it would have if unpacked, and the zip file that holds it, if any.
func aliases(file string) (names []string, zipFile string) {
	names = []string{file}
	if extension := path.Ext(file); strings.EqualFold(extension, ".gz") {
		names = append(names, strings.TrimSuffix(file, extension))
	}
	for folder := path.Dir(file); folder != path.Dir(folder); folder = path.Dir(folder) {
		if strings.EqualFold(path.Ext(folder), ".zip") {
			return append(names, path.Join(path.Dir(folder), strings.TrimPrefix(file, folder))), folder
		}
	}
	return names, ""
}
