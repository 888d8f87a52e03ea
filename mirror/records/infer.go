package records

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
)

const (
	maxKeyColumns = 6
	// maxFullChecks bounds the passes over whole tables that inference may make.
	maxFullChecks = 6
)

// inferKey returns columns that look like an identifier and are unique in both
// versions, or none. The records may be in any encoding.
func (l *layout) inferKey(versions [2]rows) []Column {
	samples := [2]rows{spread(versions[Old]), spread(versions[New])}
	checks := 0
	var tried [][]Column
	try := func(key []Column) bool {
		// A key of every column could pair nothing.
		if len(key) == len(l.compared) || checks == maxFullChecks ||
			slices.ContainsFunc(tried, func(other []Column) bool { return slices.Equal(key, other) }) {
			return false
		}
		if tried = append(tried, key); !isUnique(samples, key) {
			return false
		}
		checks++
		return samples[Old].len() == versions[Old].len() && samples[New].len() == versions[New].len() || isUnique(versions, key)
	}
	candidates := l.identifiers(samples[New])
	for _, c := range candidates {
		if nameSays(c.Name, codeWords) && try([]Column{c}) {
			return []Column{c}
		}
	}
	// Tables put their key first, so take the shortest run of leading identifiers, less those it does not need.
	for n := 1; n <= min(len(candidates), maxKeyColumns); n++ {
		if n > 1 && !isUnique(samples, candidates[:n]) {
			continue
		}
		for _, key := range [][]Column{withoutNeedless(samples, candidates[:n]), candidates[:n]} {
			if try(key) {
				return key
			}
		}
	}
	return nil
}

// spread samples the first records, where neighbours share a value, and others from all over.
func spread(r rows) rows {
	const leading, scattered = 512, 2048
	if r.len() <= leading+scattered {
		return r
	}
	spans := slices.Clone(r.spans[:leading])
	for i := range scattered {
		spans = append(spans, r.spans[leading+int(int64(i)*int64(r.len()-leading)/scattered)])
	}
	return rows{r.dialect, r.data, spans}
}

func isUnique(versions [2]rows, key []Column) bool {
	for side, r := range versions {
		if hashes := hashRows(r, Side(side), project(key), 0); join(hashes, hashes).repeats {
			return false
		}
	}
	return true
}

func withoutNeedless(samples [2]rows, key []Column) []Column {
	for i := len(key) - 2; i >= 0; i-- {
		if shorter := slices.Delete(slices.Clone(key), i, i+1); isUnique(samples, shorter) {
			key = shorter
		}
	}
	return key
}

// identifiers returns the leading compared columns that do not look like measurements.
func (l *layout) identifiers(sample rows) (found []Column) {
	const judgedRecords, judgedColumns = 32, 64
	columns := l.compared[:min(len(l.compared), judgedColumns)]
	values, s := make([]valueShape, len(columns)), sample.splitter()
	for i := 0; i < sample.len(); i += sample.len()/judgedRecords + 1 {
		cells := s.split(sample.at(i))
		for n, c := range columns {
			values[n].observe(cells.At(c.New))
		}
	}
	for n, c := range columns {
		if values[n].identifies(c.Name, n == 0) {
			found = append(found, c)
		}
	}
	return found
}

// valueShape sums up the values of a column.
type valueShape struct {
	texts, integers, quantities int
	digits                      int // of the integers, or -1 if it varies
	padded                      bool
}

func (v *valueShape) observe(cell []byte) {
	switch {
	case len(cell) == 0:
	case !bytes.ContainsFunc(cell, func(r rune) bool { return r < '0' || r > '9' }):
		if v.integers++; v.integers == 1 {
			v.digits = len(cell)
		} else if v.digits != len(cell) {
			v.digits = -1
		}
		v.padded = v.padded || len(cell) > 1 && cell[0] == '0'
	case isNumber(cell) && bytes.Count(cell, []byte{'.'}) < 2: // 31.12.2025 is a date
		v.quantities++
	default:
		v.texts++
	}
}

func (v *valueShape) identifies(name string, first bool) bool {
	const codeDigits = 4
	switch {
	case v.texts+v.integers == 0 || v.quantities > v.texts:
		return false
	case nameSays(name, codeWords):
		return true
	case nameSays(name, measureWords):
		return false
	}
	return first || v.texts > v.integers || v.padded || nameSays(name, periodWords) || v.digits >= codeDigits && position(name) >= 0
}

var (
	codeWords    = strings.Fields("id code cd key no symbol ticker isin cusip sedol sku uuid コード 番号")
	periodWords  = strings.Fields("date day month year time timestamp period quarter week hour seq 日付 日時 年度 時刻 年 月 日 期")
	measureWords = strings.Fields("price amount amt qty quantity volume count total sum value rate score balance " +
		"open high low close status note comment 数 額 量 率 高 値 価 価格 売上 備考")
)

// nameSays reports whether a column's name ends in one of the words, as in
// "store_id", "StoreID" or "銘柄コード".
func nameSays(name string, words []string) bool {
	name = strings.TrimRight(name, ". ")
	return slices.ContainsFunc(words, func(word string) bool {
		cut := len(name) - len(word)
		if cut < 0 || !strings.EqualFold(name[cut:], word) {
			return false
		}
		if cut == 0 || word[0] > unicode.MaxASCII {
			return true
		}
		before := rune(name[cut-1])
		return before > unicode.MaxASCII || !unicode.IsLetter(before) || unicode.IsLower(before) && unicode.IsUpper(rune(name[cut]))
	})
}
