package delta

import (
	"bytes"

	"github.com/datamirror/datamirror/mirror/parallel"
)

const (
	// partSize is how much of a text one core takes at a time. It does not
	// depend on the number of cores, so that every machine makes the same delta.
	partSize = 1 << 20
	// Matching is shared out after this many lookups in a stride, if they came at least once in denseBytes.
	manyLookups = 1024
	denseBytes  = 1024
)

// part matches some whole lines of the target, into a delta and a tally of its own.
type part struct {
	matcher
	instructions bytes.Buffer
}

// laborious reports whether the stride that began at start goes line by line, as in a file that was
// re-sorted or revised throughout. Long runs are copied faster than they could be handed out.
func (m *matcher) laborious(start int) bool {
	return m.lookups >= manyLookups && m.lookups*denseBytes > m.at-start
}

// matchInParts has all cores match the whole lines that come before pause. The base is indexed.
func (m *matcher) matchInParts(pause int) {
	count := 0
	for at, cursor := m.at, m.cursor; ; count++ {
		end := at + bytes.LastIndexByte(m.target[at:min(at+partSize, pause)], '\n') + 1
		if end == at {
			break
		}
		if count == len(m.parts) {
			m.parts = append(m.parts, new(part))
		}
		p := m.parts[count]
		p.instructions.Reset()
		p.matcher = matcher{
			base: m.base, target: m.target[:end], window: m.window, out: newBuilder(&p.instructions), tally: tally{runs: p.tally.runs[:0]},
			at: at, cursor: cursor, anchor: cursor, jumped: m.jumped,
		}
		// Revised lines are found only at the cursor, so guess that the base has as many here.
		if !m.jumped {
			cursor += lengthOfLines(m.base[cursor:min(cursor+4*partSize, len(m.base))], bytes.Count(m.target[at:end], newline))
		}
		at = end
	}
	parallel.Each(count, func(i int) {
		p := m.parts[i]
		for p.at < len(p.target) {
			p.step()
		}
		_ = p.out.Close() // writing to a bytes.Buffer cannot fail
	})
	for _, p := range m.parts[:count] {
		m.out.splice(p.instructions.Bytes())
		m.tally.Added, m.tally.runs = m.tally.Added+p.tally.Added, append(m.tally.runs, p.tally.runs...)
		m.at, m.cursor, m.anchor, m.misses, m.jumped, m.copied = p.at, p.cursor, p.anchor, p.misses, p.jumped, m.copied+p.copied
	}
	m.lookups = 0
}

// lengthOfLines measures the first count lines of text, or all its whole lines if it has fewer.
func lengthOfLines(text []byte, count int) (length int) {
	for _, step := range [...]int{4096, 64, 1} {
		for count > 0 && length+step <= len(text) {
			ends := bytes.Count(text[length:length+step], newline)
			if ends >= count && step > 1 {
				break
			}
			length, count = length+step, count-ends
		}
	}
	return bytes.LastIndexByte(text[:length], '\n') + 1
}
