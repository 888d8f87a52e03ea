package delta

import (
	"bytes"
	"math/bits"
	"runtime"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/datamirror/datamirror/mirror/parallel"
)

const (
	// A line is found anywhere in a base up to this size, and this near in a larger one.
	windowSize = 1 << offsetBits
	offsetBits = 27
	maxSlots   = 1 << 23
	// In a table that is half full, 32 probes lose a few lines in a million, and this many none.
	probes = 128
)

// window finds lines in one part of the base, through an index built on first use.
type window struct {
	start int
	// A slot holds a line's offset from start, below five bits of its hash that are never all zero.
	slots []uint32
}

// follow moves the window along a large base as the match progresses from 0 to 1.
func (w *window) follow(baseSize int, progress float64) {
	centre := int(progress * float64(baseSize))
	if w.start+windowSize < baseSize && centre > w.start+windowSize*3/4 {
		w.start, w.slots = centre-windowSize/4, w.slots[:0]
	}
}

func (w *window) indexed() bool { return len(w.slots) > 0 }

// find returns the offset in base of a line equal to line, or -1.
func (w *window) find(base, line []byte) int {
	slot, tag := w.place(line)
	for range probes {
		entry := w.slots[slot]
		if entry == 0 {
			break
		}
		at := w.start + int(entry%windowSize)
		if entry>>offsetBits == tag && bytes.Equal(firstLine(base[at:min(at+len(line)+1, len(base))]), line) {
			return at
		}
		slot = (slot + 1) & (len(w.slots) - 1)
	}
	return -1
}

func (w *window) place(line []byte) (slot int, tag uint32) {
	hash := xxh3.Hash(line)
	return int(hash & uint64(len(w.slots)-1)), max(uint32(hash>>59), 1)
}

func (w *window) index(base []byte) {
	text := base[w.start:min(w.start+windowSize, len(base))]
	size := min(1<<bits.Len(uint(2*bytes.Count(text, newline)+1)), maxSlots)
	w.slots = append(w.slots[:0], make([]uint32, size)...)
	// Each part takes the lines that start in it.
	parallel.Each((len(text)+partSize-1)/partSize, func(i int) {
		at, end := i*partSize, min((i+1)*partSize, len(text))
		if before := w.start + at - 1; before >= 0 {
			at += len(firstLine(base[before:w.start+end])) - 1
		}
		for ahead := at; at < end; {
			if at >= ahead {
				ahead = at + w.warm(nil, text[at:end])
			}
			line := firstLine(text[at:])
			w.insert(text, at, line)
			at += len(line)
		}
	})
}

// insert keeps only the first of equal lines, whichever core comes first. Repeats would crowd the table.
func (w *window) insert(text []byte, at int, line []byte) {
	slot, tag := w.place(line)
	ours := tag<<offsetBits | uint32(at)
	for tried := 0; tried < probes; {
		entry := atomic.LoadUint32(&w.slots[slot])
		if entry != 0 && (entry>>offsetBits != tag || !bytes.HasPrefix(text[entry%windowSize:], line)) {
			slot, tried = (slot+1)&(len(w.slots)-1), tried+1
		} else if entry != 0 && entry < ours || atomic.CompareAndSwapUint32(&w.slots[slot], entry, ours) {
			return
		}
	}
}

// warm touches the slots of the first few lines of text and, if base is set, the lines that those point
// to. Looked up one by one, each line would wait for memory alone. It returns how many bytes it covered.
func (w *window) warm(base, text []byte) (covered int) {
	var slots [32]int
	var entries, tags [len(slots)]uint32
	count := 0
	for ; count < len(slots) && covered < len(text); count++ {
		line := firstLine(text[covered:])
		slots[count], tags[count] = w.place(line)
		covered += len(line)
	}
	for i := range count {
		entries[i] = atomic.LoadUint32(&w.slots[slots[i]])
	}
	var touched byte
	for i, entry := range entries[:count] {
		if entry>>offsetBits != tags[i] {
			entry = atomic.LoadUint32(&w.slots[(slots[i]+1)&(len(w.slots)-1)])
		}
		if base != nil && entry>>offsetBits == tags[i] {
			const cacheLine = 64
			at := w.start + int(entry%windowSize)
			touched += base[at] + base[min(at+cacheLine, len(base)-1)] + base[min(at+2*cacheLine, len(base)-1)]
		}
	}
	runtime.KeepAlive(touched) // or the compiler drops the loads
	return covered
}
