package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/archive"
	"github.com/datamirror/datamirror/mirror/report/pastreport"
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
	latest, err := archive.Current(m.Repo)
	if err != nil {
		m.Close()
		return nil, err
	}
	return &past{m, latest}, nil
}

// at resolves a WHEN.
func (p *past) at(when string) (*gitstore.Commit, error) {
	return archive.Resolve(p.Repo, when, p.Config.Location())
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

// atFlag chooses a moment of the mirror.
type atFlag struct {
	At *string `placeholder:"WHEN" help:"A day, a time or a git revision. The default is the newest sync."`
}

// read calls use with the mirror, the chosen commit and the PATH arguments.
func (f atFlag) read(e *environment, arguments []string, use func(*past, *gitstore.Commit, archive.Paths) error) error {
	p, err := e.openPast()
	if err != nil {
		return err
	}
	defer p.Close()
	commit := p.latest.Commit
	if f.At != nil {
		if commit, err = p.at(*f.At); err != nil {
			return err
		}
	}
	paths, err := p.paths(arguments...)
	if err != nil {
		return err
	}
	return use(p, commit, paths)
}
