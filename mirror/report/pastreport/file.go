package pastreport

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"github.com/datamirror/datamirror/mirror/records"
	"github.com/datamirror/datamirror/mirror/report"
)

// WriteForTerminal writes a file decoded, and with its control characters escaped, since a terminal would obey them.
func WriteForTerminal(w io.Writer, open records.Opener, encoding string) error {
	text, decoder := io.Pipe()
	defer text.Close()
	go func() { decoder.CloseWithError(records.WriteText(decoder, open, encoding)) }()
	lines, out := bufio.NewReaderSize(text, 1<<20), bufio.NewWriter(w)
	for {
		line, goesOn, err := lines.ReadLine()
		if errors.Is(err, io.EOF) {
			return out.Flush()
		} else if err != nil {
			return err
		}
		cells := strings.Split(string(line), "\t")
		for i, cell := range cells {
			cells[i] = report.Escape(cell)
		}
		if _, err = out.WriteString(strings.Join(cells, "\t")); err == nil && !goesOn {
			err = out.WriteByte('\n')
		}
		if err != nil {
			return err
		}
	}
}
