package xlsxreport

import (
	"errors"
	"path"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"github.com/datamirror/datamirror/mirror/report"
)

// styles all have the number format Text, so a cell stays text when it is edited.
type styles struct{ text, heading, before, after int }

func newStyles(file *excelize.File) (s styles, err error) {
	const textFormat = 49
	style := func(fill string, font excelize.Font) int {
		definition := excelize.Style{NumFmt: textFormat, Font: &font}
		if fill != "" {
			definition.Fill = excelize.Fill{Type: "pattern", Pattern: 1, Color: []string{fill}}
		}
		id, failed := file.NewStyle(&definition)
		err = errors.Join(err, failed)
		return id
	}
	s = styles{
		text:    style("", excelize.Font{}),
		heading: style("E7EAEE", excelize.Font{Bold: true}),
		before:  style("FDD9D7", excelize.Font{Color: "9C1C15"}),
		after:   style("C9EED3", excelize.Font{Color: "115C2D"}),
	}
	return s, err
}

// cuts counts what the format's limits cut short.
type cuts struct{ cells, rows int64 }

type sheet struct {
	name   string
	stream *excelize.StreamWriter
	rows   int
	cut    *cuts
}

func (b *workbook) newSheet(name string, widths ...float64) (*sheet, error) {
	if _, err := b.file.NewSheet(name); err != nil {
		return nil, err
	}
	usualWidth := 16.0
	if err := b.file.SetSheetProps(name, &excelize.SheetPropsOptions{DefaultColWidth: &usualWidth}); err != nil {
		return nil, err
	}
	stream, err := b.file.NewStreamWriter(name)
	for i := 0; i < len(widths) && err == nil; i++ {
		err = stream.SetColWidth(i+1, i+1, widths[i])
	}
	return &sheet{name: name, stream: stream, cut: &b.cut}, err
}

// sheetName is unique through its number, and keeps what Excel allows of a file's name.
func sheetName(number int, file string) string {
	const maxLength = 26 // with the number, within Excel's 31
	name := []rune(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' {
			return r
		}
		return '_'
	}, strings.TrimSuffix(path.Base(file), path.Ext(file))))
	for len(utf16.Encode(name)) > maxLength {
		name = name[:len(name)-1]
	}
	return strconv.Itoa(number) + " " + string(name)
}

func (s *sheet) add(cells []any) error {
	if len(cells) > excelize.MaxColumns {
		cells = cells[:excelize.MaxColumns]
		s.cut.rows++
	}
	s.rows++
	return s.stream.SetRow("A"+strconv.Itoa(s.rows), cells)
}

func (s *sheet) addText(texts []string, style int) error {
	cells := make([]any, len(texts))
	for i, text := range texts {
		cells[i] = s.cell(text, style)
	}
	return s.add(cells)
}

// addHeading writes a first row that stays in view.
func (s *sheet) addHeading(names []string, style int) error {
	panes := excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}
	return errors.Join(s.stream.SetPanes(&panes), s.addText(names, style))
}

const cutMark = "…[cut]"

func (s *sheet) cell(text string, style int) excelize.Cell {
	if strings.ContainsFunc(text, isOutsideXML) {
		text = report.Escape(text)
	}
	if len(text) > excelize.TotalCellChars {
		if units := utf16.Encode([]rune(text)); len(units) > excelize.TotalCellChars {
			kept := string(utf16.Decode(units[:excelize.TotalCellChars-len(cutMark)]))
			text = strings.TrimSuffix(kept, string(unicode.ReplacementChar)) + cutMark // half a surrogate pair
			s.cut.cells++
		}
	}
	return excelize.Cell{StyleID: style, Value: text}
}

// isOutsideXML finds the control characters that a workbook cannot hold.
func isOutsideXML(r rune) bool { return r < ' ' && r != '\t' && r != '\n' && r != '\r' }
