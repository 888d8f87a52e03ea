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
func (p Paths) AbsentFrom(files *gitstore.Snapshot) (absent Paths, err error) {
	found := errors.New("found")
	for _, argument := range p {
		if entry, _ := files.Lookup(argument.text); !entry.ID.IsZero() { // Walk meets the same error
			continue
		}
		switch err := (Paths{argument}).Walk(files, func(string, gitstore.Entry) error { return found }); {
		case err == nil:
			absent = append(absent, argument)
		case !errors.Is(err, found):
			return nil, err
		}
	}
	return absent, nil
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
