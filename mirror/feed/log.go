package feed

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits, far above real use: a log that names a million files is about 60 MB.
const (
	MaxLogSize    = 256 << 20
	MaxLineLength = 16 << 10
)

// ErrLogTooLarge refuses a log unread.
var ErrLogTooLarge = fmt.Errorf("it is larger than the limit of %d MiB", MaxLogSize>>20)

// ReadLog visits each line of a log that is not blank, less its outer spaces.
// An error means that the log is not, or not wholly, a list of paths; the lines
// that can be read are visited all the same.
func ReadLog(log io.Reader, size int64, visit func(line string)) error {
	if size > MaxLogSize {
		return ErrLogTooLarge
	}
	lines := bufio.NewScanner(transform.NewReader(log, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, MaxLineLength)
	var problem error
	for number := 1; lines.Scan(); number++ {
		// A lone CR ends a line too, and appending to a log can leave a BOM in its middle.
		for line := range strings.SplitSeq(lines.Text(), "\r") {
			line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
			if !utf8.ValidString(line) || strings.ContainsAny(line, "\x00\ufffd") {
				problem = fmt.Errorf("line %d is not UTF-8 text", number)
			} else if line != "" {
				visit(line)
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a line is longer than the limit of %d KiB", MaxLineLength>>10)
	}
	return errors.Join(problem, lines.Err())
}

// Resolver turns the lines of one dataset's logs into paths.
type Resolver struct {
	dataset string
	// folders leads from the top of the storage to the dataset; the last own of them lie below the remote.
	folders []string
	own     int
}

// NewResolver returns the resolver for a dataset. root is the remote's own path on the storage, if known.
func NewResolver(root, dataset string) Resolver {
	return Resolver{dataset, names(root + "/" + dataset), len(names(dataset))}
}

func names(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
}

// Resolve finds the dataset's own folder in a line, and returns the path that
// the rest names. It fails if the line does not lead into the dataset. The path may still hold "..".
func (r Resolver) Resolve(line string) (string, bool) {
	if scheme, rest, found := strings.Cut(line, "://"); found && !strings.Contains(scheme, "/") {
		line = rest
	}
	parts := slices.DeleteFunc(names(line), func(name string) bool { return name == "." })
	best, bestLength := -1, 0
	for end := 1; end < len(parts); end++ {
		length := 0
		for length < min(end, len(r.folders)) && parts[end-1-length] == r.folders[len(r.folders)-1-length] {
			length++
		}
		// A line shows the dataset's whole path, unless the remote lies above the bucket's root.
		if (length >= r.own || length == end) && length > bestLength {
			best, bestLength = end, length
		}
	}
	if best < 0 && r.dataset == "" && len(parts) > 0 {
		best = 0 // the bucket's root is the dataset
	}
	if best < 0 || slices.Contains(parts[:best], "..") {
		return "", false
	}
	return strings.TrimPrefix(r.dataset+"/"+strings.Join(parts[best:], "/"), "/"), true
}
