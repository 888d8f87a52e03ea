package message

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// ParseTrailers reads only the last paragraph. It fails if no sync wrote the message.
func ParseTrailers(text string) (t Trailers, isSync bool) {
	text = strings.TrimRight(text, "\n")
	start := strings.LastIndex(text, "\n\n")
	if start < 0 || !strings.HasPrefix(text, "Sync ") {
		return t, false
	}
	for line := range strings.SplitSeq(text[start+2:], "\n") {
		key, value, _ := strings.Cut(line, ": ")
		switch value = unquote(value); key {
		case "Sync-Day":
			t.Day = value
		case "Sync-Seq":
			t.Seq = number[int](value)
		case "Source":
			t.Source = value
		case "Imported-From":
			t.ImportedFrom = value
		case "Log":
			t.Logs = append(t.Logs, value)
		case "Log-Omitted":
			t.LogsOmitted = number[int](value)
		case "Pending":
			t.Pending = append(t.Pending, value)
		case "Pending-Omitted":
			t.PendingOmitted = number[int](value)
		case "Held":
			t.Held = append(t.Held, value)
		}
	}
	_, err := time.Parse(time.DateOnly, t.Day)
	return t, err == nil && t.Seq > 0
}

// Parse reads a whole message. It fails if no sync wrote it.
func Parse(text string) (*Sync, bool) {
	trailers, isSync := ParseTrailers(text)
	if !isSync {
		return nil, false
	}
	s := &Sync{Trailers: trailers}
	for line := range strings.SplitSeq(text, "\n") {
		// The figures hold no colon, so the last one ends the name.
		colon := strings.LastIndex(line, ": ")
		if colon < 0 {
			continue
		}
		subject, figures := line[:colon], line[colon+2:]
		if name, found := strings.CutPrefix(subject, datasetPrefix); found || subject == outsideHeading {
			s.Datasets = append(s.Datasets, parseDataset(name, found, figures))
		} else if last := len(s.Datasets) - 1; last >= 0 && strings.HasPrefix(subject, "  ") {
			s.Datasets[last].Files = append(s.Datasets[last].Files, parseFile(subject[2:], figures))
		}
	}
	return s, true
}

func parseDataset(name string, isDataset bool, figures string) Dataset {
	d := Dataset{Name: Outside}
	if isDataset {
		if d.Name = unquote(name); d.Name == "." {
			d.Name = ""
		}
	}
	// Figures that somebody edited away count as zero.
	_, _ = fmt.Sscanf(figures, "%d added, %d changed, %d deleted, "+linesFormat, &d.Added, &d.Changed, &d.Deleted, &d.LinesAdded, &d.LinesRemoved)
	return d
}

func parseFile(subject, figures string) File {
	status, path, _ := strings.Cut(subject, " ")
	added, rest, _ := strings.Cut(figures, " -")
	removed, reason, _ := strings.Cut(rest, " lines")
	return File{unquote(strings.TrimLeft(path, " ")), Status(status), number[int64](added), number[int64](removed), Reason(strings.TrimPrefix(reason, ", "))}
}

func number[T int | int64](text string) T {
	n, _ := strconv.ParseInt(text, 10, 64) // zero stands for "not given"
	return T(n)
}

func unquote(value string) string {
	if !strings.HasPrefix(value, `"`) {
		return value
	}
	if text, err := strconv.Unquote(value); err == nil {
		return text
	}
	return value
}

// IsOurs reports whether a message says that a sync or a purge wrote it.
func IsOurs(text string) bool {
	_, isSync := ParseTrailers(text)
	return isSync || IsReceipt(text)
}
