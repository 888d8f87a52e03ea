package records

import (
	"bytes"
	"slices"
)

// sampleSize is how many records are enough to judge a table's shape.
const sampleSize = 24

// sample scans the first records of head.
func (d dialect) sample(head []byte, from int) scanned {
	all := scanned{end: from}
	for all.fault == nil && all.end < len(head) && len(all.spans) < sampleSize {
		all = d.scan(all.spans, head, all.end, all.end+1)
	}
	return all
}

// sniffDialect finds the line end and, unless it is given, the delimiter: the
// one that splits the most records, and then the most evenly.
func sniffDialect(name string, head []byte, delimiter byte) dialect {
	best := dialect{delimiter, '\n'}
	if cr := bytes.IndexByte(head, '\r'); cr >= 0 && cr < indexFrom(head, 0, '\n') && !bytes.Contains(head, []byte("\r\n")) &&
		bytes.Count(head, []byte{'\r'}) > bytes.Count(head, []byte{'\n'}) {
		best.newline = '\r'
	}
	if best.delimiter == 0 {
		best.delimiter = declaredDelimiter(head)
	}
	if best.delimiter != 0 {
		return best
	}
	usual := byte(',')
	if extension(name) == ".tsv" {
		usual = '\t'
	}
	best.delimiter = usual
	bestScore := []int{0, 0}
	for _, candidate := range []byte("\t,;|") {
		if bytes.IndexByte(head, candidate) < 0 {
			continue
		}
		d := dialect{candidate, best.newline}
		split, even, records := d.fit(head)
		if score := []int{split, even}; slices.Compare(score, bestScore) > 0 && (candidate == usual || 2*split >= records) {
			best, bestScore = d, score
		}
	}
	return best
}

// fit counts the first records, those that have several cells, and those that have the commonest such width.
func (d dialect) fit(head []byte) (split, even, records int) {
	sample := rows{d, head, d.sample(head, 0).spans}
	s, widths := sample.splitter(), map[int]int{}
	for i := range sample.len() {
		if width := len(s.split(sample.at(i))); width > 1 {
			widths[width]++
			split, even = split+1, max(even, widths[width])
		}
	}
	return split, even, sample.len()
}

// declaredDelimiter reads the first line that Excel understands, as in "sep=;". It returns 0 without one.
func declaredDelimiter(head []byte) byte {
	if rest, ok := bytes.CutPrefix(head, []byte("sep=")); ok && len(rest) > 1 &&
		bytes.ContainsAny(rest[:1], "\t,;|") && bytes.ContainsAny(rest[1:2], "\r\n") {
		return rest[0]
	}
	return 0
}
