// Package message writes and reads the message of a sync commit. It is a stored
// format, described in docs/design.md: every later release must read what this one writes.
package message

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/datamirror/datamirror/mirror/feed"
	"github.com/datamirror/datamirror/mirror/records"
)

// The message names only so many of each; the tree has the rest.
const (
	maxFiles           = 200
	minFilesPerDataset = 5
	maxTrailers        = 200
)

// Sync is the content of a message.
type Sync struct {
	Trailers
	Datasets []Dataset
}

// Trailers are the facts at the end of a message.
type Trailers struct {
	// Day is like 2026-05-28.
	Day string
	Seq int
	// Source is the remote, without its options and credentials.
	Source string
	// ImportedFrom is set if the content came from an archived snapshot.
	ImportedFrom string
	// Logs are the logs that were read, oldest first; LogsOmitted older ones are left out.
	Logs        []string
	LogsOmitted int
	// Pending are the paths left to retry; PendingOmitted more are left out.
	Pending        []string
	PendingOmitted int
	// Held names the datasets whose removals wait for --allow-deletes.
	Held []string
}

// Counts sum up the data files of a commit or of one dataset in it.
type Counts struct {
	Added        int   `json:"added"`
	Changed      int   `json:"changed"`
	Deleted      int   `json:"deleted"`
	LinesAdded   int64 `json:"lines_added"`
	LinesRemoved int64 `json:"lines_removed"`
}

// Count adds a file.
func (c *Counts) Count(file File) {
	switch file.Status {
	case Added:
		c.Added++
	case Changed:
		c.Changed++
	case Deleted:
		c.Deleted++
	}
	c.LinesAdded += file.LinesAdded
	c.LinesRemoved += file.LinesRemoved
}

// Files is the number of files counted.
func (c Counts) Files() int { return c.Added + c.Changed + c.Deleted }

func (c Counts) String() string {
	return fmt.Sprintf("%d added, %d changed, %d deleted", c.Added, c.Changed, c.Deleted)
}

// Outside is the Name of the files that lie in no dataset. No folder can be called that.
const Outside = "/"

// Dataset is what happened to one dataset. In a message that was read, Files may be only the first few.
type Dataset struct {
	Name string
	Counts
	Files []File
}

// Status says what happened to a file.
type Status = records.Status

// The statuses.
const (
	Added   = records.Added
	Changed = records.Changed
	Deleted = records.Deleted
)

// Reason says why a file was removed, or what is unusual about its change.
type Reason string

// The reasons.
const (
	Withdrawn   Reason = "withdrawn"
	Vanished    Reason = "vanished"
	Deselected  Reason = "deselected"
	Unannounced Reason = "unannounced"
	Restored    Reason = "restored"
)

// File is one data file that a commit touches.
type File struct {
	Path         string `json:"path"`
	Status       Status `json:"status"`
	LinesAdded   int64  `json:"lines_added"`
	LinesRemoved int64  `json:"lines_removed"`
	Reason       Reason `json:"reason,omitempty"`
}

// Total sums the datasets.
func (s *Sync) Total() (total Counts) {
	for _, d := range s.Datasets {
		total = Counts{total.Added + d.Added, total.Changed + d.Changed, total.Deleted + d.Deleted,
			total.LinesAdded + d.LinesAdded, total.LinesRemoved + d.LinesRemoved}
	}
	return total
}

const (
	datasetPrefix  = "Dataset "
	outsideHeading = "Outside any dataset"
	linesFormat    = "+%d -%d lines"
)

// String returns the message.
func (s *Sync) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Sync %s: %s", s.Day, s.Total())
	if s.ImportedFrom != "" {
		text.WriteString(" (imported)")
	}
	text.WriteString("\n\n")
	for _, d := range s.Datasets {
		d.write(&text, max(maxFiles/len(s.Datasets), minFilesPerDataset))
	}
	s.Trailers.write(&text)
	return text.String()
}

func (d Dataset) write(text *strings.Builder, limit int) {
	heading := datasetPrefix + Quote(feed.DisplayName(d.Name))
	if d.Name == Outside {
		heading = outsideHeading
	}
	fmt.Fprintf(text, "%s: %s, "+linesFormat+"\n", heading, d.Counts, d.LinesAdded, d.LinesRemoved)
	listed := d.Files[:min(len(d.Files), limit)]
	for _, file := range listed {
		fmt.Fprintf(text, "  %-7s %s: "+linesFormat, file.Status, Quote(file.Path), file.LinesAdded, file.LinesRemoved)
		if file.Reason != "" {
			text.WriteString(", " + string(file.Reason))
		}
		text.WriteByte('\n')
	}
	if more := d.Counts.Files() - len(listed); more > 0 {
		fmt.Fprintf(text, "  and %d more\n", more)
	}
	text.WriteByte('\n')
}

func (t *Trailers) write(text *strings.Builder) {
	fmt.Fprintf(text, "Sync-Day: %s\nSync-Seq: %d\nSource: %s\n", t.Day, t.Seq, Quote(t.Source))
	if t.ImportedFrom != "" {
		fmt.Fprintf(text, "Imported-From: %s\n", Quote(t.ImportedFrom))
	}
	list := func(key string, values []string, omitted int) {
		kept := values[max(len(values)-maxTrailers, 0):]
		for _, value := range kept {
			fmt.Fprintf(text, "%s: %s\n", key, Quote(value))
		}
		if omitted += len(values) - len(kept); omitted > 0 {
			fmt.Fprintf(text, "%s-Omitted: %d\n", key, omitted)
		}
	}
	list("Log", t.Logs, t.LogsOmitted)
	list("Pending", t.Pending, t.PendingOmitted)
	for _, dataset := range t.Held {
		fmt.Fprintf(text, "Held: %s\n", Quote(dataset))
	}
}

// Quote returns text as it is, or as a Go string if it could be taken for anything but one value on one line.
func Quote(text string) string {
	odd := func(r rune) bool { return !unicode.IsGraphic(r) || r == utf8.RuneError || r == '"' }
	if text == "" || text != strings.TrimSpace(text) || strings.ContainsFunc(text, odd) {
		return strconv.QuoteToGraphic(text)
	}
	return text
}
