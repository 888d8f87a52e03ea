package pastreport

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/datamirror/datamirror/mirror/archive"
	"github.com/datamirror/datamirror/mirror/records"
	"github.com/datamirror/datamirror/mirror/report"
)

// History writes the events of some records' life.
type History struct {
	Style
	Out io.Writer

	lastSeq int
}

// Empty reports whether no event was written.
func (h *History) Empty() bool { return h.lastSeq == 0 }

// Write writes one event. As text, a sync's events share a heading.
func (h *History) Write(event archive.Event) error {
	defer func() { h.lastSeq = event.Seq }()
	if h.JSONL {
		return h.writeJSONL(event)
	}
	var heading string
	if event.Seq != h.lastSeq {
		if heading = h.heading(event.Sync) + "\n"; !h.Empty() {
			heading = "\n" + heading
		}
	}
	origin := "announced by " + event.Log
	if event.Log == "" {
		origin = "announced by no log"
	}
	if _, err := fmt.Fprintf(h.Out, "%s%s, %s\n", heading, report.Escape(event.Diff.Path), report.Escape(origin)); err != nil {
		return err
	}
	return report.WriteRecords(h.Out, event.Diff, h.Color)
}

// writeJSONL puts the event's members in front of each line of the diff's own format.
func (h *History) writeJSONL(event archive.Event) error {
	var log *string
	if event.Log != "" {
		log = &event.Log
	}
	lead, err := json.Marshal(struct {
		syncFields
		Log *string `json:"log"`
	}{h.fields(event.Sync), log})
	if err != nil {
		return err
	}
	lines := report.NewJSONRecords(event.Diff)
	return event.Diff.Encode(h.Out, func(out []byte, r *records.Record) []byte {
		out = append(out, lead[:len(lead)-1]...)
		brace := len(out)
		out = lines.Append(out, r)
		out[brace] = ','
		return out
	})
}
