package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/archive"
	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/records"
	"github.com/datamirror/datamirror/mirror/report/pastreport"
	"github.com/datamirror/datamirror/mirror/report/runreport"
)

// past is a mirror opened by a command that reads its history.
type past struct {
	*mirror.Mirror
	// latest is read once, so that a sync that ends meanwhile does not change the answer.
	latest archive.Sync
}

func (e *environment) openPast() (*past, error) {
	m, err := e.openForReading()
	if err != nil {
		return nil, err
	}
	latest, err := archive.Latest(m.Repo)
	if err == nil && latest.ID.IsZero() {
		err = archive.ErrNoSyncs
	}
	if err != nil {
		m.Close()
		return nil, err
	}
	return &past{m, latest}, nil
}

// at resolves a WHEN. Without one it is the newest sync.
func (p *past) at(when *string) (*gitstore.Commit, error) {
	if when == nil {
		return p.latest.Commit, nil
	}
	return archive.Resolve(p.Repo, *when, p.Config.Location())
}

func (p *past) name(commit *gitstore.Commit) string {
	return pastreport.Name(commit, p.Config.Location())
}

// paths reads PATH arguments. As in git, they start at the current folder inside the mirror.
// Outside it they start at its root, but may also be what the shell completed, such as data/prices.
func (p *past) paths(arguments ...string) (archive.Paths, error) {
	dir, inside := p.inWorkTree(".")
	texts := make([]string, len(arguments))
	for i, argument := range arguments {
		texts[i] = filepath.ToSlash(argument)
		first, _, _ := strings.Cut(filepath.ToSlash(filepath.Clean(argument)), "/")
		_, err := os.Lstat(p.Repo.WorkPath(first))
		if filepath.IsAbs(argument) || !inside && (first == ".." || err != nil) {
			if path, ok := p.inWorkTree(argument); ok {
				texts[i] = "/" + path
			}
		}
	}
	return archive.NewPaths(dir, texts...)
}

// inWorkTree returns the mirror's path for a name on disk, which need not exist.
func (p *past) inWorkTree(name string) (path string, inside bool) {
	name, err := filepath.Abs(name)
	for ; err == nil && p.Repo.WorkDir != "" && name != filepath.Dir(name); name = filepath.Dir(name) {
		if sameFolder(name, p.Repo.WorkDir) {
			return path, true
		}
		path = gitstore.Join(filepath.Base(name), path)
	}
	return "", false
}

// tableFlags overrule the [[table]] settings.
type tableFlags struct {
	Key       []string `placeholder:"COL" help:"The columns that identify a record; #8 is the eighth."`
	Ignore    []string `placeholder:"COL" help:"Columns whose changes do not count."`
	Encoding  string   `placeholder:"NAME" help:"The tables' encoding, such as cp932. A BOM always wins."`
	Delimiter string   `placeholder:"CHAR" help:"The separator, if it is mistaken."`
	Header    *int     `placeholder:"LINE" help:"The header's line number, or 0 for none."`
}

func (f tableFlags) over(configured records.SettingsFor) (records.SettingsFor, error) {
	if f.Header != nil && *f.Header < 0 {
		return nil, hint.Usage(errors.New("--header is a line number, or 0 for none"))
	}
	if err := (records.Settings{Encoding: f.Encoding, Delimiter: f.Delimiter}).Check(); err != nil {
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

// needsLook prints the first few problems with their hints, and returns the error for exit 3 if there are any.
func needsLook(w io.Writer, problems []error) error {
	const shown = 10
	for i, problem := range problems[:min(len(problems), shown)] {
		next := hint.Of(problem)
		if i+1 < min(len(problems), shown) && next == hint.Of(problems[i+1]) {
			next = ""
		}
		runreport.Error(w, problem.Error(), next)
	}
	if len(problems) > shown {
		fmt.Fprintf(w, "and %d more\n", len(problems)-shown)
	}
	if len(problems) > 0 {
		return mirror.ErrNeedsLook
	}
	return nil
}
