package archive

import (
	"fmt"
	"io"
	"strings"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/feed"
)

// ReadLog is feed.ReadLog for a log that is stored. Its two errors tell a failure to get at
// the log from one that is not wholly a list of paths, of which the readable lines were visited.
func ReadLog(repo *gitstore.Repo, id gitstore.ID, visit func(line string)) (malformed, err error) {
	if size, err := repo.BlobSize(id); err != nil {
		return nil, err
	} else if size > feed.MaxLogSize {
		return feed.ErrLogTooLarge, nil
	}
	blob, err := repo.OpenBlob(id)
	if err != nil {
		return nil, err
	}
	return feed.ReadLog(io.NewSectionReader(blob, 0, blob.Size()), blob.Size(), visit), nil
}

// NamedPaths visits the path of each line that a sync followed in a version of a log. source is that sync's Source trailer.
func NamedPaths(repo *gitstore.Repo, log string, id gitstore.ID, source string, visit func(path string)) error {
	dataset, _, _ := feed.SplitLog(log)
	resolver := feed.NewResolver(rootOf(source), dataset)
	// The sync has reported a malformed log already.
	_, err := ReadLog(repo, id, func(line string) {
		if path, inside := resolver.Resolve(line); inside {
			visit(path)
		}
	})
	if err != nil {
		return fmt.Errorf("%s: %w", log, err)
	}
	return nil
}

// rootOf returns the path in a Source trailer such as "vendor:bucket/folder".
func rootOf(source string) string {
	if name, root, found := strings.Cut(strings.TrimPrefix(source, ":"), ":"); found && !strings.Contains(name, "/") {
		source = root
	}
	return strings.ReplaceAll(source, `\`, "/")
}
