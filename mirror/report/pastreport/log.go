// Package pastreport renders a mirror's past: its syncs, the life of some records, and an old file on a terminal.
package pastreport

import (
	"bufio"
	"fmt"
	"io"
	"iter"
	"time"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/archive"
	"github.com/datamirror/datamirror/mirror/message"
	"github.com/datamirror/datamirror/mirror/report"
)

// Style says how to write.
type Style struct {
	JSONL bool
	Color bool
	// Zone is the one that times are shown in.
	Zone *time.Location
}

// syncFields start every JSON line.
type syncFields struct {
	Day    string `json:"day"`
	Time   string `json:"time"`
	Seq    int    `json:"seq"`
	Commit string `json:"commit"`
}

func (s Style) fields(sync archive.Sync) syncFields {
	return syncFields{sync.Day, sync.Committer.When.In(s.Zone).Format(time.RFC3339), sync.Seq, sync.ID.String()}
}

// Name tells people which commit is meant, in a form that --at accepts.
func Name(commit *gitstore.Commit, zone *time.Location) string {
	if commit.ID.IsZero() {
		return "nothing"
	}
	return fmt.Sprintf("%s (%.7s)", commit.Committer.When.In(zone).Format(time.DateTime), commit.ID)
}

func (s Style) heading(sync archive.Sync) string {
	heading := report.Heading(Name(sync.Commit, s.Zone), s.Color)
	if heading += fmt.Sprintf(" sync %d", sync.Seq); sync.ImportedFrom != "" {
		heading += ", imported"
	}
	return heading
}

type logLine struct {
	syncFields
	message.Counts
	Files        []message.File `json:"files"`
	FilesOmitted int            `json:"files_omitted"`
	Imported     bool           `json:"imported"`
}

// WriteLog writes the entries.
func (s Style) WriteLog(w io.Writer, entries iter.Seq2[archive.LogEntry, error]) error {
	out := bufio.NewWriter(w)
	encoder := report.NewJSONEncoder(out)
	for entry, err := range entries {
		switch {
		case err != nil:
		case s.JSONL:
			err = encoder.Encode(logLine{s.fields(entry.Sync), entry.Counts, append([]message.File{}, entry.Files...),
				entry.Counts.Files() - len(entry.Files), entry.ImportedFrom != ""})
		default:
			err = s.writeEntry(out, entry)
		}
		if err != nil {
			_ = out.Flush() // what was read before the failure is still right
			return err
		}
	}
	return out.Flush()
}

func (s Style) writeEntry(out *bufio.Writer, entry archive.LogEntry) error {
	fmt.Fprintf(out, "%s: %s, +%d -%d lines\n", s.heading(entry.Sync), entry.Counts, entry.Counts.LinesAdded, entry.Counts.LinesRemoved)
	for _, file := range entry.Files {
		fmt.Fprintf(out, "  %-7s %s  +%d -%d", report.Escape(string(file.Status)), report.Escape(file.Path), file.LinesAdded, file.LinesRemoved)
		if file.Reason != "" {
			fmt.Fprintf(out, " (%s)", report.Escape(string(file.Reason)))
		}
		fmt.Fprintln(out)
	}
	if more := entry.Counts.Files() - len(entry.Files); more > 0 {
		fmt.Fprintf(out, "  and %d more\n", more)
	}
	return out.WriteByte('\n')
}
