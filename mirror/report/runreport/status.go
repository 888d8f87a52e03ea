package runreport

import (
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/message"
	"github.com/datamirror/datamirror/mirror/monitor"
	"github.com/datamirror/datamirror/mirror/report"
	"github.com/datamirror/datamirror/mirror/state"
)

// Status writes how a mirror stands, with times in zone.
func Status(w io.Writer, s *monitor.Status, zone *time.Location) {
	at := func(t *time.Time) string {
		if t == nil {
			return "-"
		}
		return t.In(zone).Format("2006-01-02 15:04")
	}
	fmt.Fprintf(w, "Mirror     %s, %s\n", report.Escape(s.Repository), size(s.Bytes))
	if s.Commit != nil {
		fmt.Fprintf(w, "Newest     sync %d of %s, commit %.7s\n", s.Seq, *s.Day, *s.Commit)
	}
	if run := s.LastRun; run != nil {
		fmt.Fprintf(w, "Last run   %s, %.1f s, exit %d\n", at(&run.Started), run.Seconds, run.Exit)
	}
	if s.Push != nil && s.Push.Commits == 0 {
		fmt.Fprintln(w, "Push       up to date")
	} else if s.Push != nil {
		fmt.Fprintf(w, "Push       %s behind, since %s\n", hint.Count(s.Push.Commits, "commit"), at(s.Push.Since))
	}
	if s.Unannounced > 0 {
		fmt.Fprintf(w, "on_change  %s behind\n", hint.Count(s.Unannounced, "commit"))
	}
	datasetTable(w, s.Datasets, at)
	for _, d := range s.Datasets {
		if len(d.Pending) > 0 {
			fmt.Fprintf(w, "\nPending in %s:\n", datasetName(d))
			report.List(w, d.Pending, maxListed, func(l state.Leftover) string {
				return fmt.Sprintf("%s (%s since %s)", l.Path, l.Reason, at(&l.FirstSeen))
			})
		}
	}
	if len(s.Attention) > 0 {
		fmt.Fprintln(w, "\nNeeds a look:")
		report.List(w, s.Attention, len(s.Attention), func(text string) string { return text })
	}
}

func datasetName(d monitor.DatasetStatus) string {
	if d.Name == message.Outside {
		return "(other files)"
	}
	return report.Escape(d.Name)
}

func datasetTable(w io.Writer, datasets []monitor.DatasetStatus, at func(*time.Time) string) {
	width := len("DATASET")
	for _, d := range datasets {
		width = max(width, report.Width(datasetName(d)))
	}
	row := func(name, checked, changed, log string, pending any) {
		fmt.Fprintf(w, "%s%s  %-16s  %-16s  %-12s  %v\n", name, strings.Repeat(" ", width-report.Width(name)), checked, changed, log, pending)
	}
	fmt.Fprintln(w)
	row("DATASET", "LAST CHECK", "LAST CHANGE", "NEWEST LOG", "PENDING")
	for _, d := range datasets {
		log := "-"
		if d.NewestLog != nil {
			log = path.Base(*d.NewestLog)
		}
		row(datasetName(d), at(d.LastCheck), at(d.LastChange), log, len(d.Pending))
	}
}
