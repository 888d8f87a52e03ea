package feed

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const globCharacters = `*?[{\`

// Filter selects paths by glob. A pattern that matches a folder covers all below it.
// The zero Filter selects everything.
type Filter struct{ include, exclude []string }

// NewFilter returns the filter of valid patterns. With no include pattern, everything is included.
func NewFilter(include, exclude []string) Filter { return Filter{tidy(include), tidy(exclude)} }

func tidy(patterns []string) (tidied []string) {
	for _, pattern := range patterns {
		if pattern = strings.Trim(strings.TrimPrefix(pattern, "./"), "/"); pattern == "" || pattern == "." {
			pattern = "**"
		}
		tidied = append(tidied, pattern)
	}
	slices.Sort(tidied)
	return slices.Compact(tidied)
}

// String differs between filters that may select different paths.
func (f Filter) String() string { return fmt.Sprintf("%q-%q", f.include, f.exclude) }

// Selects reports whether a data file is selected.
func (f Filter) Selects(file string) bool {
	return (len(f.include) == 0 || covers(f.include, file)) && !f.Excludes(file)
}

// Excludes reports whether an exclude pattern covers a file or folder.
func (f Filter) Excludes(path string) bool { return covers(f.exclude, path) }

// covers also takes a pattern literally, since real names hold brackets.
func covers(patterns []string, path string) bool {
	for _, pattern := range patterns {
		for at := path; at != ""; at = Parent(at) {
			if pattern == at || doublestar.MatchUnvalidated(pattern, at) {
				return true
			}
		}
	}
	return false
}

// MayHold reports whether a selected file could lie below dir.
func (f Filter) MayHold(dir string) bool {
	if f.Excludes(dir) {
		return false
	}
	return len(f.include) == 0 || covers(f.include, dir) ||
		slices.ContainsFunc(f.include, func(pattern string) bool { return Within(pattern, dir) || leadsThrough(pattern, dir) })
}

func leadsThrough(pattern, dir string) bool {
	for name := range strings.SplitSeq(dir, "/") {
		first, rest, nested := strings.Cut(pattern, "/")
		if first == "**" || strings.Count(first, "{") != strings.Count(first, "}") {
			return true
		}
		if !nested || !doublestar.MatchUnvalidated(first, name) {
			return false
		}
		pattern = rest
	}
	return true
}

// Starts returns where a search below dir begins: the literal prefixes of the
// include patterns, none within another. Credentials may allow listing no more than those.
func (f Filter) Starts(dir string) (starts []string) {
	if len(f.include) == 0 {
		return []string{dir}
	}
	for _, pattern := range f.include {
		prefix := pattern
		if at := strings.IndexAny(pattern, globCharacters); at >= 0 {
			prefix = Parent(pattern[:at])
		}
		if Within(prefix, dir) {
			starts = append(starts, prefix)
		} else if Within(dir, prefix) && (Filter{include: []string{pattern}}).MayHold(dir) {
			return []string{dir}
		}
	}
	slices.Sort(starts)
	starts = slices.Compact(starts)
	return slices.DeleteFunc(slices.Clone(starts), func(start string) bool {
		return slices.ContainsFunc(starts, func(other string) bool { return other != start && Within(start, other) })
	})
}

// Literal reports whether path is itself an include pattern, and so may name a file.
func (f Filter) Literal(path string) bool { return slices.Contains(f.include, path) }
