package main

import (
	"cmp"

	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/records"
)

// tableFlags overrule the [[table]] settings.
type tableFlags struct {
	Key       []string `placeholder:"COL" help:"The columns that identify a record; #8 is the eighth."`
	Ignore    []string `placeholder:"COL" help:"Columns whose changes do not count."`
	Encoding  string   `placeholder:"NAME" help:"The tables' encoding, such as cp932. A BOM always wins."`
	Delimiter string   `placeholder:"CHAR" help:"The separator, if it is mistaken."`
	Header    *int     `placeholder:"LINE" help:"The header's line number, or 0 for none."`
}

func (f tableFlags) over(configured records.SettingsFor) (records.SettingsFor, error) {
	if err := (records.Settings{Encoding: f.Encoding, Delimiter: f.Delimiter, Header: f.Header}).Check(); err != nil {
		return nil, hint.Usage(err)
	}
	return func(path string) records.Settings {
		s := configured(path)
		if f.Key != nil {
			s.Key = f.Key
		}
		if f.Ignore != nil {
			s.Ignore = f.Ignore
		}
		s.Encoding, s.Delimiter, s.Header = cmp.Or(f.Encoding, s.Encoding), cmp.Or(f.Delimiter, s.Delimiter), cmp.Or(f.Header, s.Header)
		return s
	}, nil
}
