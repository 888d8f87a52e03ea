package delta

import (
	"bytes"
	"slices"

	"github.com/datamirror/datamirror/gitstore/disk"
)

var newline = []byte{'\n'}

// Counts are the raw lines that a new version adds and removes.
type Counts struct{ Added, Removed int64 }

// LineCounter is a writer that counts lines, including a last one without a line end.
type LineCounter struct {
	ended   int64
	unended bool
}

// Write implements io.Writer.
func (c *LineCounter) Write(p []byte) (int, error) {
	if len(p) > 0 {
		c.ended += int64(bytes.Count(p, newline))
		c.unended = p[len(p)-1] != '\n'
	}
	return len(p), nil
}

// Lines is the count so far.
func (c *LineCounter) Lines() int64 {
	if c.unended {
		return c.ended + 1
	}
	return c.ended
}

// tally turns the runs of base lines that the target kept into counts: lines
// in no run were removed, and each further use of a line was added.
type tally struct {
	Counts
	base    *disk.View
	runs    []run
	settled int // the base is accounted for up to here
}

// run is a start and a length in one number, which sorts twice as fast as a pair.
type run uint64

const (
	lengthBits = 26
	maxRun     = 1<<lengthBits - 1
)

func (r run) start() int { return int(r >> lengthBits) }
func (r run) end() int   { return r.start() + int(r&maxRun) }

func (t *tally) keep(start, end int) {
	if last := len(t.runs) - 1; last >= 0 && t.runs[last].end() == start && end-t.runs[last].start() <= maxRun {
		t.runs[last] += run(end - start)
		return
	}
	for ; start < end; start += maxRun {
		t.runs = append(t.runs, run(start)<<lengthBits|run(min(end-start, maxRun)))
	}
}

// settle accounts for the runs that start before limit, which bounds their number in a large base.
func (t *tally) settle(limit int) {
	if limit <= t.settled {
		return
	}
	t.sortRuns()
	done := 0
	for ; done < len(t.runs) && t.runs[done].start() < limit; done++ {
		r := t.runs[done]
		t.Removed += t.lines(t.settled, r.start())
		t.Added += t.lines(r.start(), min(r.end(), t.settled))
		t.settled = max(t.settled, r.end())
	}
	t.runs = slices.Delete(t.runs, 0, done)
}

// sortRuns orders the runs by their start. A re-sorted file has one for each
// line, and sorting that many digit by digit is five times as fast as comparing them.
func (t *tally) sortRuns() {
	const digitBits, digits = 10, 1 << 10
	if len(t.runs) < 8*digits {
		slices.Sort(t.runs)
		return
	}
	sorted := make([]run, len(t.runs))
	for shift := 0; len(t.base.Data)>>shift > 0; shift += digitBits {
		var next [digits + 1]int
		for _, r := range t.runs {
			next[r.start()>>shift%digits+1]++
		}
		for digit := range digits {
			next[digit+1] += next[digit]
		}
		for _, r := range t.runs {
			place := &next[r.start()>>shift%digits]
			sorted[*place] = r
			*place++
		}
		t.runs, sorted = sorted, t.runs
	}
}

func (t *tally) finish() Counts {
	t.settle(len(t.base.Data) + 1)
	t.Removed += t.lines(t.settled, len(t.base.Data))
	return t.Counts
}

func (t *tally) lines(start, end int) int64 {
	var counter LineCounter
	for ; start < end; start += stride {
		_, _ = counter.Write(t.base.Data[start:min(start+stride, end)])
		if end-start > stride {
			t.base.Forget()
		}
	}
	return counter.Lines()
}
