package config

import (
	"errors"
	"fmt"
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
		if t.Header != nil && *t.Header < 0 {
			return fmt.Errorf("table %q: header is a line number, or 0 for none", t.Match)
		}
	}
	return nil
}
