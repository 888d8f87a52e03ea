// Package checkreport tells people what verify found, and what a purge would do and did.
package checkreport

import (
	"fmt"
	"io"
	"slices"

	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/report"
	"github.com/datamirror/datamirror/mirror/verify"
)

// A list of findings stops here; the JSON has it all.
const maxListed = 10

// Verify writes the checks, then the findings in groups that share a repair.
func Verify(w io.Writer, r *verify.Report) {
	for _, check := range r.Checks {
		state := "ok"
		if check.Skipped {
			state = "skipped"
		} else if slices.ContainsFunc(r.Findings, func(f verify.Finding) bool { return f.Check == check.Name }) {
			state = "FAILED"
		}
		fmt.Fprintf(w, "%-10s  %-7s  %s\n", check.Name, state, report.Escape(check.Detail))
	}
	if len(r.OtherCommits) > 0 {
		fmt.Fprintf(w, "\n%s that no sync made:\n", hint.Count(len(r.OtherCommits), "commit"))
		report.List(w, r.OtherCommits, len(r.OtherCommits), func(c verify.OtherCommit) string {
			return fmt.Sprintf("%.7s %s %s: %s", c.Commit, c.Time.Format("2006-01-02 15:04"), c.Author, c.Subject)
		})
	}
	if len(r.Waiting) > 0 {
		fmt.Fprintf(w, "\n%s that a log announces, for the next sync:\n", hint.Count(len(r.Waiting), "change"))
		report.List(w, r.Waiting, maxListed, func(c verify.Change) string { return fmt.Sprintf("%-7s %s", c.Status, c.Path) })
	}
	if len(r.Findings) == 0 {
		fmt.Fprintf(w, "\nNo findings at commit %s\n", r.Commit)
		return
	}
	fmt.Fprintf(w, "\n%s at commit %s:\n", hint.Count(len(r.Findings), "finding"), r.Commit)
	var repairs []string
	groups := map[string][]verify.Finding{}
	for _, finding := range r.Findings {
		if groups[finding.Repair] = append(groups[finding.Repair], finding); len(groups[finding.Repair]) == 1 {
			repairs = append(repairs, finding.Repair)
		}
	}
	for _, repair := range repairs {
		report.List(w, groups[repair], maxListed, func(f verify.Finding) string {
			if f.Path == "" {
				return f.Detail
			}
			return f.Path + ": " + f.Detail
		})
		fmt.Fprintln(w, "repair:", report.Escape(repair))
	}
}
