package archive

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/feed"
	"github.com/datamirror/datamirror/mirror/hint"
)

// Paths are a command's PATH arguments: files, folders or globs. With none, every file matches.
type Paths []pathArgument

type pathArgument struct {
	// text leads from the mirror's root.
	text   string
	filter feed.Filter
}

var escapeGlob = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`)

// NewPaths reads arguments, with forward slashes, that start at the mirror's folder dir ("" for its root).
// One that begins with a slash starts at the root.
func NewPaths(dir string, arguments ...string) (Paths, error) {
	var paths Paths
	for _, argument := range arguments {
		start := dir
		if strings.HasPrefix(argument, "/") {
			start = ""
		}
		text := path.Join(".", start, argument)
		if argument == "" || feed.Within(text, "..") {
			return nil, hint.Usage(hint.With(fmt.Errorf("%q is not a path in the mirror", argument), "name a file, a folder or a glob, such as 'prices/*.csv'"))
		}
		// The folder's own name may hold characters that are special in a glob.
		glob := path.Join(".", escapeGlob.Replace(start), argument)
		paths = append(paths, pathArgument{text, feed.NewFilter([]string{text, glob}, nil)})
	}
	return paths, nil
}

// Match reports whether a file is named, matched by a glob, or below a folder that is.
func (p Paths) Match(file string) bool {
	return len(p) == 0 || slices.ContainsFunc(p, func(a pathArgument) bool { return a.filter.Selects(file) })
}

// Enter reports whether a matching file could lie below dir.
func (p Paths) Enter(dir string) bool {
	return len(p) == 0 || dir == "" || slices.ContainsFunc(p, func(a pathArgument) bool { return a.filter.MayHold(dir) })
}

// Strings returns the arguments as they read from the mirror's root.
func (p Paths) Strings() []string {
	texts := make([]string, len(p))
	for i, argument := range p {
		texts[i] = argument.text
	}
	return texts
}

// Without returns the arguments that do not match a file. What is left after all files is for NoMatch.
func (p Paths) Without(file string) Paths {
	if len(p) == 0 || !p.Match(file) {
		return p
	}
	return slices.DeleteFunc(slices.Clone(p), func(a pathArgument) bool { return a.filter.Selects(file) })
}

// Walk visits the matching files of a commit's tree, in path order.
func (p Paths) Walk(files *gitstore.Snapshot, visit func(path string, file gitstore.Entry) error) error {
	return files.Walk("", p.Enter, func(path string, file gitstore.Entry) error {
		if !p.Match(path) {
			return nil
		}
		return visit(path, file)
	})
}

// AbsentFrom returns the arguments that match no file of a commit's tree.
func (p Paths) AbsentFrom(files *gitstore.Snapshot) (Paths, error) {
	return p.absentFrom(files, func(string) bool { return true })
}

// WithoutDataIn is AbsentFrom for commands that leave logs out.
func (p Paths) WithoutDataIn(files *gitstore.Snapshot) (Paths, error) {
	return p.absentFrom(files, func(file string) bool { return !feed.IsLog(file) })
}

func (p Paths) absentFrom(files *gitstore.Snapshot, counts func(file string) bool) (absent Paths, err error) {
	found := errors.New("found")
	for _, argument := range p {
		if id, _ := files.File(argument.text); !id.IsZero() && counts(argument.text) { // Walk meets the same error
			continue
		}
		err := Paths{argument}.Walk(files, func(file string, _ gitstore.Entry) error {
			if counts(file) {
				return found
			}
			return nil
		})
		if err == nil {
			absent = append(absent, argument)
		} else if !errors.Is(err, found) {
			return nil, err
		}
	}
	return absent, nil
}

// CheckKnown fails unless each argument matches a data file of some sync.
func (p Paths) CheckKnown(repo *gitstore.Repo, latest Sync) error {
	unknown, err := p.WithoutDataIn(repo.Snapshot(latest.Tree))
	if err != nil || len(unknown) == 0 {
		return err
	}
	for step, err := range Steps(repo, latest) {
		if err != nil {
			return err
		}
		changes, err := step.Changes(repo, unknown)
		for _, change := range changes {
			unknown = unknown.Without(change.Path)
		}
		if err != nil || len(unknown) == 0 {
			return err
		}
	}
	return unknown.NoMatch("in any sync (logs do not count)")
}

// NoMatch is the usage error for arguments that matched no file, or nil if p has none.
// where ends the sentence, as in "in any sync".
func (p Paths) NoMatch(where string) error {
	if len(p) == 0 {
		return nil
	}
	return hint.Usage(hint.With(fmt.Errorf("%q matches no file %s", p[0].text, where),
		"a PATH starts at the mirror's root, or inside a mirror at the current folder; `*` stays within a folder and `**` does not; `datamirror log` shows what each sync brought"))
}

// OneFile returns the only file that a single argument matches. where is as for NoMatch.
func (p Paths) OneFile(files *gitstore.Snapshot, where string) (path string, id gitstore.ID, err error) {
	if id, err = files.File(p[0].text); err != nil || !id.IsZero() {
		return p[0].text, id, err
	}
	err = p.Walk(files, func(found string, file gitstore.Entry) error {
		if path != "" {
			return hint.Usage(hint.With(fmt.Errorf("%q matches several files, such as %q and %q", p[0].text, path, found),
				"name one, or get them all with `datamirror export`"))
		}
		path, id = found, file.ID
		return nil
	})
	if err == nil && path == "" {
		err = p.NoMatch(where)
	}
	return path, id, err
}
