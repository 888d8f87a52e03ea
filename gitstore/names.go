package gitstore

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Git's own fsck draws the line at 4,096 bytes a name.
const maxPathLength = 4095

// gitOwnName matches the names that git gives a meaning, as Windows also spells them:
// with trailing dots, spaces or a stream name, or in their short forms.
var gitOwnName = regexp.MustCompile(`(?i)^(\.git(attributes|ignore|modules)?|git~1|(gitatt|gitign|gitmod)~[1-4]|(gi7d29|gi250a|gi7eba)~[1-9]|(gi7d2|gi250|gi7eb)~[1-9]\d|(gi7d|gi25|gi7e)~[1-9]\d{2}|gi[72]~[1-9]\d{3}|gi~[1-9]\d{4}|g~[1-9]\d{5}|~[1-9]\d{6})[. ]*(:.*)?$`)

// CheckPath says why a repository must not hold a path, or returns nil.
func CheckPath(path string) error {
	if len(path) > maxPathLength {
		return fmt.Errorf("it is longer than %d bytes", maxPathLength)
	}
	if strings.ContainsFunc(path, func(r rune) bool { return r < ' ' || r == 0x7f }) {
		return errors.New("it holds a control character")
	}
	for name := range strings.SplitSeq(path, "/") {
		if name == "" {
			return errors.New("it has an empty name")
		}
		// Windows takes a backslash for a separator.
		for part := range strings.SplitSeq(name, `\`) {
			if part == "." || part == ".." {
				return fmt.Errorf("it goes through %q", part)
			}
			if part = strings.Map(dropIgnoredByMacOS, part); strings.ContainsAny(part[:min(len(part), 1)], ".gG~") && gitOwnName.MatchString(part) {
				return fmt.Errorf("git gives the name %q a meaning of its own", name)
			}
		}
	}
	return nil
}

func dropIgnoredByMacOS(r rune) rune {
	if r >= 0x200c && r <= 0x200f || r >= 0x202a && r <= 0x202e || r >= 0x206a && r <= 0x206f || r == 0xfeff {
		return -1
	}
	return r
}
