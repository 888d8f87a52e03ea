package checkreport

import (
	"fmt"
	"io"

	"github.com/dustin/go-humanize"

	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/purge"
	"github.com/datamirror/datamirror/mirror/report"
)

// PurgePlan writes what a purge would do. It names every file, since there is no way back.
func PurgePlan(w io.Writer, p *purge.Plan) {
	if len(p.Returned) > 0 {
		fmt.Fprintf(w, "Keeping %s that the remote has again:\n", hint.Count(len(p.Returned), "withdrawn file"))
		report.List(w, p.Returned, maxListed, func(path string) string { return path })
	}
	switch {
	case p.Empty():
		fmt.Fprintln(w, "Nothing to purge.")
		return
	case p.Abandoned:
		fmt.Fprintln(w, "An earlier purge stopped before it changed anything. Its files are still there: name them again.")
	case p.Unfinished:
		fmt.Fprintln(w, "An earlier purge is not finished in this repository; this one finishes it.")
	}
	if len(p.Files) > 0 {
		fmt.Fprintf(w, "%s to erase from history:\n", hint.Count(len(p.Files), "file"))
		report.List(w, p.Files, len(p.Files), describeFile)
		fmt.Fprintf(w, "New ids for %d of %s; days, Sync-Seq, messages and all other files stay.\n", p.Rewritten, hint.Count(p.Commits, "commit"))
	}
	if p.Dependents > 0 {
		fmt.Fprintf(w, "Stored afresh: %s built on the erased content as a delta.\n", hint.Count(p.Dependents, "other version"))
	}
	fmt.Fprintln(w, "Also erased: rescued copies of the files, staged downloads, and all that only a reflog or nothing leads to.")
	if p.Pushes {
		fmt.Fprintln(w, "The backup's main and day refs are replaced.")
	}
	if len(p.Obstacles) > 0 {
		fmt.Fprintln(w, "\nIn the way:")
		for _, obstacle := range p.Obstacles {
			withNext(w, obstacle.Reason, obstacle.Next)
		}
	}
}

func describeFile(file purge.File) string {
	line := fmt.Sprintf("%s: %s, %s", file.Path, hint.Count(file.Versions, "version"), humanize.Bytes(uint64(file.Bytes)))
	if file.Current {
		line += "; still on main, so it leaves the work tree too"
	}
	if file.SharedWith != "" {
		line += "; bytes that " + file.SharedWith + " holds too stay stored, unless you purge that as well"
	}
	return line
}

func withNext(w io.Writer, what, next string) {
	fmt.Fprintf(w, "  %s\n    %s\n", report.Escape(what), report.Escape(next))
}

// PurgeOutcome writes what a purge did.
func PurgeOutcome(w io.Writer, outcome purge.Outcome) {
	if !outcome.Receipt.IsZero() {
		fmt.Fprintf(w, "\nHistory is rewritten. The receipt is commit %s.\n", outcome.Receipt)
	}
	if outcome.Erased {
		fmt.Fprintln(w, "The purged data is gone from this repository.")
	}
}

// Copies writes the places that a purge cannot reach.
func Copies(w io.Writer, copies []purge.Copy) {
	fmt.Fprintln(w, "\nCopies that purge cannot reach:")
	for _, c := range copies {
		withNext(w, c.Place, c.Next)
	}
}
