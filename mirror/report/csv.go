package report

// AppendCSV adds text as a field, quoted if it needs that. Unlike encoding/csv it
// takes bytes and no writer, so that all cores can render at once without copying cells.
func AppendCSV(out, text []byte) []byte {
	var found byte
	for _, b := range text {
		found |= needsQuotes[b]
	}
	if found == 0 {
		return append(out, text...)
	}
	out = append(out, '"')
	for _, b := range text {
		if out = append(out, b); b == '"' {
			out = append(out, b)
		}
	}
	return append(out, '"')
}

// Spreadsheets in some locales split at semicolons or tabs, which could start a new cell with "=".
var needsQuotes = func() (table [256]byte) {
	for b := range table {
		if b < ' ' || b == ',' || b == '"' || b == ';' {
			table[b] = 1
		}
	}
	return table
}()
