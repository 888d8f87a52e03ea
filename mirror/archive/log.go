package archive

import (
	"context"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/message"
	"github.com/datamirror/datamirror/mirror/parallel"
)

// LogEntry is what one sync did to the matching data files.
type LogEntry struct {
	Sync
	Counts message.Counts
	// Files may be only some of those counted, unless paths were given.
	Files []message.File
}

// Log yields an entry for each sync from latest back; with paths, only for those that changed a matching file.
// Without paths an entry lists at most maxFiles files.
// It reads commit messages, and more only where a path may be among the files that a message left out.
func Log(ctx context.Context, repo *gitstore.Repo, latest Sync, paths Paths, maxFiles int) iter.Seq2[LogEntry, error] {
	return func(yield func(LogEntry, error) bool) {
		for step, err := range readAhead(Steps(repo, latest)) {
			var entry LogEntry
			if err == nil {
				err = ctx.Err()
			}
			if err == nil && len(paths) == 0 {
				entry = overview(step.Sync, maxFiles)
			} else if err == nil {
				entry, err = logEntry(repo, step, paths)
			}
			if err == nil && len(paths) > 0 && len(entry.Files) == 0 {
				continue
			}
			if !yield(entry, err) || err != nil {
				return
			}
		}
	}
}

// readAhead inflates the next commits on another core.
func readAhead(steps iter.Seq2[Step, error]) iter.Seq2[Step, error] {
	type item struct {
		step Step
		err  error
	}
	return func(yield func(Step, error) bool) {
		items, done := make(chan item, 64), make(chan struct{})
		var reader sync.WaitGroup
		defer reader.Wait()
		defer close(done)
		reader.Go(func() {
			defer close(items)
			for step, err := range steps {
				select {
				case items <- item{step, err}:
				case <-done:
					return
				}
			}
		})
		for next := range items {
			if !yield(next.step, next.err) {
				return
			}
		}
	}
}

// overview drops the indented lines of the further files unparsed, as they are most of a message.
func overview(sync Sync, maxFiles int) LogEntry {
	var kept strings.Builder
	for line := range strings.Lines(sync.Message) {
		if line[0] == ' ' {
			if maxFiles--; maxFiles < 0 {
				continue
			}
		}
		kept.WriteString(line)
	}
	text, _ := message.Parse(kept.String())
	entry := LogEntry{Sync: sync, Counts: text.Total()}
	for _, dataset := range text.Datasets {
		entry.Files = append(entry.Files, dataset.Files...)
	}
	return entry
}

func logEntry(repo *gitstore.Repo, step Step, paths Paths) (entry LogEntry, err error) {
	text, _ := message.Parse(step.Message)
	entry = LogEntry{Sync: step.Sync}
	capped := false
	for _, dataset := range text.Datasets {
		entry.Files = append(entry.Files, dataset.Files...)
		capped = capped || len(dataset.Files) < dataset.Counts.Files() && (dataset.Name == message.Outside || paths.Enter(dataset.Name))
	}
	entry.Files = slices.DeleteFunc(entry.Files, func(file message.File) bool { return !paths.Match(file.Path) })
	if capped {
		entry.Files, err = withUnlisted(repo, step, paths, entry.Files)
	}
	for _, file := range entry.Files {
		entry.Counts.Count(file)
	}
	return entry, err
}

// withUnlisted adds the matching files that a message left out. The reason for a removal is not known for those.
func withUnlisted(repo *gitstore.Repo, step Step, paths Paths, listed []message.File) ([]message.File, error) {
	known := map[string]bool{}
	for _, file := range listed {
		known[file.Path] = true
	}
	if !slices.ContainsFunc(paths, func(a pathArgument) bool { return !known[a.text] }) {
		return listed, nil
	}
	changes, err := step.Changes(repo, paths)
	if err != nil {
		return nil, err
	}
	changes = slices.DeleteFunc(changes, func(change gitstore.Change) bool { return known[change.Path] })
	unlisted := make([]message.File, len(changes))
	err = parallel.Try(len(changes), func(i int) error {
		lines, err := repo.CountChangedLines(changes[i])
		unlisted[i] = message.File{Path: changes[i].Path, Status: StatusOf(changes[i]), LinesAdded: lines.Added, LinesRemoved: lines.Removed}
		return err
	})
	return append(listed, unlisted...), err
}
