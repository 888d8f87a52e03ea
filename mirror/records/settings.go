package records

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"unicode/utf8"
)

// Settings say how to read one file. The zero value reads UTF-8, finds the
// separator and the header, and infers a key.
type Settings struct {
	// Table makes the file a table whatever its name.
	Table bool
	// Key and Ignore hold column names, or "#8" for the eighth column.
	Key, Ignore []string
	Encoding    string
	Delimiter   string
	// Header is the header's line number, or 0 for none.
	Header *int
	// NoGuess turns key inference off: without Key, records are only added and removed.
	NoGuess bool
}

// SettingsFor gives the settings for a path. A member of a zip file has a path
// such as "a.zip/b.csv". It may be called concurrently.
type SettingsFor func(path string) Settings

// Check reports an encoding, a delimiter or a header that cannot be used.
func (s Settings) Check() error {
	if s.Header != nil && *s.Header < 0 {
		return errors.New("header is a line number, or 0 for none")
	}
	if _, err := lookupCharset(s.Encoding); err != nil {
		return err
	}
	_, err := s.delimiter()
	return err
}

// delimiter returns 0 when the separator is left to be found.
func (s Settings) delimiter() (byte, error) {
	switch d := s.Delimiter; {
	case d == "":
		return 0, nil
	case d == "tab" || d == `\t`:
		return '\t', nil
	case len(d) == 1 && d[0] < utf8.RuneSelf && !strings.ContainsAny(d, "\"\r\n\x00"):
		return d[0], nil
	}
	return 0, fmt.Errorf(`delimiter %q is not one ASCII character such as ";" or "\t"`, s.Delimiter)
}

// IsTable reports whether the file at path is read as a table, or is a zip file that may hold some.
func (s Settings) IsTable(path string) bool {
	kind := extension(path)
	return s.Table || kind == ".csv" || kind == ".tsv" || isZip(path)
}

func isZip(name string) bool { return strings.EqualFold(path.Ext(name), ".zip") }

// extension is in lower case and looks through ".gz".
func extension(name string) string {
	return path.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
}
