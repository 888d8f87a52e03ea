package delta

import (
	"bytes"
	"encoding/binary"
	"io"
	"math/bits"

	"github.com/datamirror/datamirror/gitstore/disk"
)

const (
	// nearLines is how far ahead in the base a line is looked for without the index.
	nearLines = 16
	// A large base is indexed only when this many lines in a row are not found nearby.
	patience = 8
	// A smaller base is indexed at once, which keeps its line counts exact.
	cheapIndex = 1 << 20
	// A shorter copy costs more than the bytes it saves.
	minCopy = 8
	// stride is how much of the target is matched before mapped pages are given back.
	stride = 16 << 20
)

// Lines writes the delta from base to target to w, and counts the lines that
// differ. Lines that were re-sorted are neither added nor removed.
func Lines(w io.Writer, base, target *disk.View) (Counts, error) {
	m := matcher{
		base: base.Data, target: target.Data,
		out:   NewBuilder(w, len(base.Data), len(target.Data)),
		tally: tally{base: base}, window: &window{},
	}
	for m.at < len(m.target) {
		m.window.follow(len(m.base), float64(m.at)/float64(len(m.target)))
		m.tally.settle(m.window.start)
		m.lookups = 0
		for start, pause := m.at, min(m.at+stride, len(m.target)); m.at < pause; {
			if m.step(); m.laborious(start) && pause-m.at > partSize {
				m.matchInParts(pause)
			}
		}
		base.Forget()
		target.Forget()
	}
	return m.tally.finish(), m.out.Close()
}

// matcher walks both versions line by line. Most changes are local, so it
// compares long runs of bytes and builds an index only when it loses its place.
type matcher struct {
	base, target []byte
	out          *Builder
	tally        tally
	window       *window
	parts        []*part

	at      int // start of the next line of the target
	cursor  int // start of the line of the base that is expected there
	anchor  int // end in the base of the last run of whole lines
	misses  int // new lines since then
	jumped  bool
	copied  int
	lookups int
	// The target was last looked up in the index as far as lookedUp, and is warm as far as warmed.
	lookedUp, warmed int
}

func (m *matcher) step() {
	if m.keepRun() {
		return
	}
	line := firstLine(m.target[m.at:])
	if found := m.find(line); found >= 0 {
		m.cursor = found
		m.keep(len(line))
		return
	}
	m.addLine(line)
}

// keepRun copies the whole lines that are equal at the two positions, if any.
func (m *matcher) keepRun() bool {
	base, target := m.base[m.cursor:], m.target[m.at:]
	n := commonPrefix(base, target[:min(len(target), stride)])
	if n < len(base) || n < len(target) {
		n = bytes.LastIndexByte(target[:n], '\n') + 1
	}
	if n > 0 {
		m.keep(n)
	}
	return n > 0
}

func (m *matcher) keep(length int) {
	m.out.Copy(m.cursor, length)
	m.tally.keep(m.cursor, m.cursor+length)
	m.at, m.cursor, m.copied = m.at+length, m.cursor+length, m.copied+length
	m.anchor, m.misses = m.cursor, 0
}

// find returns where line is in the base, or -1.
func (m *matcher) find(line []byte) int {
	if !m.jumped && m.misses < nearLines {
		if found := m.findNear(line); found >= 0 {
			return found
		}
	}
	appending := m.anchor == len(m.base) && m.copied > len(m.base)/10*9
	if !m.window.indexed() && (appending || len(m.base) >= cheapIndex && m.resumesSoon(line)) {
		return -1
	}
	if !m.window.indexed() {
		m.window.index(m.base)
	}
	// An odd miss among kept lines is no sign that the next lines will be looked up too.
	if m.at >= m.warmed && m.at == m.lookedUp {
		m.warmed = m.at + m.window.warm(m.base, m.target[m.at:])
	}
	m.lookedUp, m.lookups = m.at+len(line), m.lookups+1
	found := m.window.find(m.base, line)
	m.jumped = found >= 0
	return found
}

func (m *matcher) findNear(line []byte) int {
	for at, n := m.anchor, 0; n < nearLines; n++ {
		candidate := m.baseLine(at, line)
		if candidate == nil {
			break
		}
		if bytes.Equal(candidate, line) {
			return at
		}
		at += len(candidate)
	}
	return -1
}

// resumesSoon reports whether one of the few lines after line is nearby in the base.
func (m *matcher) resumesSoon(line []byte) bool {
	for at, n := m.at+len(line), 0; n < patience; at, n = at+len(line), n+1 {
		if line = firstLine(m.target[at:]); len(line) == 0 || m.findNear(line) >= 0 {
			return true
		}
	}
	return false
}

// addLine emits a line that the base lacks. If it revises one of the next few
// lines, their common start and end are copied.
func (m *matcher) addLine(line []byte) {
	m.at += len(line)
	m.misses++
	m.tally.Added++
	for at, n := m.cursor, 0; n < 3; n++ {
		old := m.baseLine(at, line)
		if old == nil {
			break
		}
		head := commonPrefix(old, line)
		tail := commonSuffix(old[head:], line[head:])
		if head < minCopy && at != m.anchor {
			head = 0
		}
		if head+tail >= max(minCopy, len(line)/3) {
			m.out.Copy(at, head)
			m.out.Insert(line[head : len(line)-tail])
			m.out.Copy(at+len(old)-tail, tail)
			m.cursor = at + len(old)
			return
		}
		at += len(old)
	}
	m.out.Insert(line)
}

// baseLine returns the base's line at an offset. It returns nil at the end, and
// for a line far longer than like, so that one huge line is not scanned again and again.
func (m *matcher) baseLine(at int, like []byte) []byte {
	limit := 4*len(like) + 2048
	line := firstLine(m.base[at:min(at+limit, len(m.base))])
	if len(line) == 0 || len(line) == limit {
		return nil
	}
	return line
}

func firstLine(text []byte) []byte {
	if end := bytes.IndexByte(text, '\n'); end >= 0 {
		return text[:end+1]
	}
	return text
}

func commonPrefix(a, b []byte) int {
	const block = 512
	n, limit := 0, min(len(a), len(b))
	for n+8 <= limit {
		if differ := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); differ != 0 {
			return n + bits.TrailingZeros64(differ)/8
		}
		n += 8
		for n%block == 0 && n+block <= limit && bytes.Equal(a[n:n+block], b[n:n+block]) {
			n += block
		}
	}
	for n < limit && a[n] == b[n] {
		n++
	}
	return n
}

func commonSuffix(a, b []byte) int {
	n := 0
	for n < len(a) && n < len(b) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}
