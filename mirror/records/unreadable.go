package records

import (
	"errors"
	"fmt"

	"github.com/datamirror/datamirror/mirror/hint"
)

// Side tells the two versions apart.
type Side int

// The two versions of a comparison.
const (
	Old Side = iota
	New
)

func (s Side) String() string { return [...]string{"old", "new"}[s] }

// ErrNoColumn is the cause when a key or a condition names a column that the table lacks.
var ErrNoColumn = errors.New("no column")

// UnreadableError says why a file's content cannot be read as a table, as
// opposed to a failure to get at its bytes. hint.Of gives the next step.
type UnreadableError struct {
	Side Side
	// Line counts from 1, and is 0 when no line is at fault.
	Line int64
	// Setting names the [[table]] setting that may fix it, if there is one.
	Setting string
	Err     error
}

func (e *UnreadableError) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s version: %v", e.Side, e.Err)
	}
	return fmt.Sprintf("%s version, line %d: %v", e.Side, e.Line, e.Err)
}

func (e *UnreadableError) Unwrap() error { return e.Err }

// fault is a kind of unreadable content.
type fault struct {
	cause, setting, next string
}

var (
	unclosedQuote = fault{"a quoted cell is never closed", "delimiter",
		"the file may be cut short; if its separator was mistaken, set delimiter in its [[table]]"}
	textAfterQuote = fault{"broken quoting: text follows a closing quote", "delimiter",
		`a quote inside a quoted cell must be doubled; if the separator was mistaken, set delimiter in the file's [[table]]`}
	recordTooLong = fault{fmt.Sprintf("a record is longer than the limit of %d MiB", maxRecordSize>>20), "",
		"look on that line for a quote that is never closed"}
	tooManyCells = fault{fmt.Sprintf("a record has more than the limit of %d cells", maxColumns), "delimiter",
		"if the separator was mistaken, set delimiter in the file's [[table]]"}
	webPage = fault{"this is an HTML page, not a table", "",
		"an error page was probably saved under the table's name; tell the vendor"}
	workbook = fault{"this is a zip file or an Excel workbook, not text", "",
		"save it as CSV, or give a zip file the extension .zip"}
	notText = fault{"the file holds NUL bytes, so it is not text or its encoding is UTF-16", "encoding",
		`for UTF-16 without a BOM, set encoding = "utf-16le" in the file's [[table]]`}
	noHeaderLine = fault{"the file ends before the line that the header setting names", "header",
		"correct header in the file's [[table]]"}
	unpacksTooLarge = fault{
		fmt.Sprintf("it unpacks to more than the limit of %d GiB, or of %d times its size", maxUnpackedSize>>30, maxExpansion), "",
		"if the file is genuine, unpack it and use `datamirror diff --no-index`"}
	notOneTable = fault{"records can be looked up only in a zip file that holds exactly one table", "",
		"use `datamirror diff`, which compares each member"}
	selectionTooLarge = fault{fmt.Sprintf("the matching records take more than the limit of %d MiB", maxSelectionSize>>20), "",
		"add a condition, or use `datamirror diff`"}
	keyTooCommon = fault{"too many differing records share one key to compare them in memory", "key",
		"add columns to key until it tells records apart"}
)

func wrongEncoding(cause string) fault {
	return fault{cause + "; check the encoding setting", "encoding",
		`set encoding in the file's [[table]] or pass --encoding; Japanese Windows writes "cp932", Western "cp1252"`}
}

func damaged(format string, err error) fault {
	return fault{fmt.Sprintf("damaged %s file: %v", format, err), "", "the file may be cut short; tell the vendor"}
}

func (f fault) at(side Side, line int64) *UnreadableError {
	return &UnreadableError{side, line, f.setting, hint.With(errors.New(f.cause), "%s", f.next)}
}
