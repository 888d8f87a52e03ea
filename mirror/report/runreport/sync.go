// Package runreport tells people how syncs went: the summary of one run, its
// progress bar, and a mirror's status.
package runreport

import (
	"fmt"
	"io"

	"github.com/dustin/go-humanize"

	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/message"
	"github.com/datamirror/datamirror/mirror/report"
	"github.com/datamirror/datamirror/mirror/state"
)

// A list for people stops here; the JSON has it all.
const maxListed = 10

func size(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }

func filesOf(result *mirror.Result) (files []message.File) {
	for _, dataset := range result.Datasets {
		files = append(files, dataset.Files...)
	}
	return files
}

// Summary writes what a sync committed, or what a dry run would.
func Summary(w io.Writer, result *mirror.Result) {
	files, limit := filesOf(result), maxListed
	switch {
	case result.DryRun:
		fmt.Fprintf(w, "Dry run for %s: would commit %s\n", result.Day, result.Counts)
		limit = len(files)
	case result.Commit == nil:
		fmt.Fprintf(w, "Sync %s: nothing new\n", result.Day)
	default:
		fmt.Fprintf(w, "Sync %s: %s (commit %.7s, %s downloaded)\n", result.Day, result.Counts, *result.Commit, size(result.BytesDownloaded))
	}
	report.List(w, files, limit, func(file message.File) string {
		line := fmt.Sprintf("%-7s %s", file.Status, file.Path)
		if file.Reason != "" {
			line += " (" + string(file.Reason) + ")"
		}
		return line
	})
}

// Warnings writes what needs a look. Unless quiet, it adds what is only worth knowing.
func Warnings(w io.Writer, result *mirror.Result, quiet bool) {
	leftovers(w, "pending", result.Pending)
	leftovers(w, "refused", result.Refused)
	for _, problem := range result.Problems {
		report.Error(w, problem.Step+": "+problem.Error, problem.Hint)
	}
	if len(result.Rescued) > 0 {
		fmt.Fprintf(w, "moved aside %s:\n", hint.Count(len(result.Rescued), "local edit"))
		for _, rescue := range result.Rescued {
			fmt.Fprintf(w, "  %s is now %s\n", report.Escape(rescue.Path), report.Escape(rescue.To))
		}
	}
	if quiet || result.DryRun {
		return
	}
	if len(result.UnreadableLogs) > 0 {
		fmt.Fprintf(w, "%s could not be read, so the listing was compared instead:\n", hint.Count(len(result.UnreadableLogs), "log"))
		report.List(w, result.UnreadableLogs, maxListed, func(n mirror.Notice) string { return n.Path + ": " + n.Detail })
	}
	if len(result.Unannounced) > 0 {
		fmt.Fprintf(w, "%s that no log announced:\n", hint.Count(len(result.Unannounced), "change"))
		report.List(w, result.Unannounced, maxListed, func(path string) string { return path })
	}
	withdrawn := 0
	for _, file := range filesOf(result) {
		if file.Reason == message.Withdrawn {
			withdrawn++
		}
	}
	if withdrawn > 0 {
		fmt.Fprintf(w, "note: history still holds the %s; `datamirror purge --withdrawn` shows how to erase that too\n", hint.Count(withdrawn, "withdrawn file"))
	}
}

var nextSteps = map[state.Reason]string{
	state.Absent:         "a log may come before its data; each sync looks again until the log is 48 hours old",
	state.Denied:         "ask the vendor for access, or leave the path out with exclude",
	state.Failed:         "each sync tries again",
	state.Held:           "check that remote is right; if these files are really gone, run `datamirror sync --allow-deletes`",
	state.OutsideDataset: "the line was not followed, and the dataset was compared by listing instead",
	state.UnsafeName:     "such a name cannot be mirrored; ask the vendor to rename it",
	state.NameConflict:   "git cannot hold both; leave one out with exclude",
}

func leftovers(w io.Writer, what string, paths []state.Leftover) {
	if len(paths) == 0 {
		return
	}
	fmt.Fprintf(w, "%s %s:\n", hint.Count(len(paths), "path"), what)
	report.List(w, paths, maxListed, func(l state.Leftover) string { return l.Path + ": " + l.Detail })
	hinted := map[state.Reason]bool{}
	for _, path := range paths {
		if !hinted[path.Reason] {
			hinted[path.Reason] = true
			fmt.Fprintln(w, "hint:", nextSteps[path.Reason])
		}
	}
}
