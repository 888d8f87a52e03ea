package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/datamirror/datamirror/mirror/records"
)

// StatDiff renders the totals, then one line a file.
type StatDiff struct {
	Out   io.Writer
	Title string
	Color bool

	files []fileStat
}

type fileStat struct {
	counts records.Counts
	known  bool
	label  string
}

// File implements DiffRenderer.
func (s *StatDiff) File(d *records.Diff) error {
	var remarks []string
	if d.Status != records.Changed || d.Counts.Total() == 0 {
		uncounted := *d
		uncounted.Counts = records.Counts{}
		remarks = append(remarks, strings.TrimSuffix(DiffHeadline(&uncounted), ", no records"))
	} else if d.Columns.Any() {
		remarks = append(remarks, "columns changed")
	}
	if d.KeyInferred && d.Counts.Changed > 0 {
		remarks = append(remarks, "inferred key: "+strings.Join(columnNames(d.Key), ", "))
	}
	if d.KeyRepeats {
		remarks = append(remarks, "the key repeats")
	}
	if d.Unreadable != nil {
		remarks = append(remarks, d.Unreadable.Error())
	}
	label := d.Path
	if len(remarks) > 0 {
		label += ": " + strings.Join(remarks, "; ")
	}
	s.files = append(s.files, fileStat{d.Counts, d.IsTable && d.Unreadable == nil, Escape(label)})
	return nil
}

// Finish implements DiffRenderer.
func (s *StatDiff) Finish(totals DiffTotals) error {
	p := painter(s.Color)
	if err := writeTotals(s.Out, s.Title, totals, p); err != nil || len(s.files) == 0 {
		return err
	}
	ops := []records.Op{records.Add, records.Remove, records.Change}
	width := max(len("removed"), len(humanize.Comma(totals.Records.Total())))
	out := fmt.Appendf(nil, "\n%*s  %*s  %*s  file\n", width, "added", width, "removed", width, "changed")
	for _, f := range s.files {
		for _, op := range ops {
			count, color := "-", plain
			if f.known {
				count = humanize.Comma(f.counts.Of(op))
			}
			if f.counts.Of(op) > 0 {
				color = opColors[op]
			}
			out = append(p.append(out, color, fmt.Sprintf("%*s", width, count)), gap...)
		}
		out = append(append(out, f.label...), '\n')
	}
	_, err := s.Out.Write(out)
	return err
}
