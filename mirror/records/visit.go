package records

import (
	"io"
	"sync"
	"sync/atomic"

	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/mirror/parallel"
)

// Record is one record that differs. It lasts until the function that was given it returns.
type Record struct {
	Op Op
	// Number counts the records of one Diff from 1.
	Number int64
	// Before is nil for an Add and After for a Remove. Each has a cell for
	// every column of its version, and may have surplus ones.
	Before, After Cells
	// Changed lists the cells that differ in a Change, and the added ones that have a value in a Fill.
	Changed []Column
}

// Cell returns the record's newest value in a column, such as one of the key.
func (r *Record) Cell(c Column) []byte {
	if r.After != nil {
		return r.After.At(c.New)
	}
	return r.Before.At(c.Old)
}

// Only returns a Diff whose Each and Encode leave out the records with any other op.
func (d *Diff) Only(op Op) *Diff {
	narrowed := *d
	if narrowed.only = op; d.Counts.Of(op) == 0 {
		narrowed.batches = nil
	}
	return &narrowed
}

func (d *Diff) skips(e edit) bool { return d.only != unchanged && e.op != d.only }

// visitEdits calls visit for a batch's edits from index from to index to. done counts the edits of earlier batches.
func (d *Diff) visitEdits(b batch, from, to int, done int64, visit func(*Record) error) error {
	old, current := b.versions[Old].splitter(), b.versions[New].splitter()
	var r Record
	for n, e := range b.edits[from:to] {
		if d.skips(e) {
			continue
		}
		r = Record{Op: e.op, Number: done + int64(from+n) + 1, Changed: r.Changed[:0]}
		if e.old != unpaired {
			old.cells = old.split(b.versions[Old].at(int(e.old))).fitted(len(d.OldColumns))
			r.Before = old.cells
		}
		if e.new != unpaired {
			current.cells = current.split(b.versions[New].at(int(e.new))).fitted(len(d.NewColumns))
			r.After = current.cells
		}
		switch e.op {
		case Change:
			r.Changed = d.layout.appendChanged(r.Changed, r.Before, r.After)
		case Fill:
			r.Changed = d.layout.appendFilled(r.Changed, r.After)
		}
		if err := visit(&r); err != nil {
			return err
		}
	}
	return nil
}

func (d *Diff) eachBatch(visit func(b batch, done int64) error) error {
	return disk.Guard(func() error {
		var done int64
		for _, load := range d.batches {
			b, err := load()
			if err == nil {
				err = visit(b, done)
			}
			if err != nil {
				return err
			}
			done += int64(len(b.edits))
		}
		return nil
	})
}

// Each visits the records that differ, in the same order on every run, until
// visit returns an error. A key's removes come before its other records.
func (d *Diff) Each(visit func(*Record) error) error {
	return d.eachBatch(func(b batch, done int64) error { return d.visitEdits(b, 0, len(b.edits), done, visit) })
}

var outputBuffers = sync.Pool{New: func() any { return new([]byte) }}

// Encode writes what render appends for each record, in the order of Each.
// It is faster than Each because it calls render from all cores at once.
func (d *Diff) Encode(w io.Writer, render func(out []byte, r *Record) []byte) error {
	return d.eachBatch(func(b batch, done int64) error {
		bounds := d.blocks(b)
		turns := make([]sync.WaitGroup, len(bounds))
		for i := 1; i < len(turns); i++ {
			turns[i].Add(1)
		}
		var failed atomic.Bool
		return parallel.Try(len(bounds)-1, func(i int) error {
			defer turns[i+1].Done()
			buffer := outputBuffers.Get().(*[]byte)
			defer outputBuffers.Put(buffer)
			out := (*buffer)[:0]
			_ = d.visitEdits(b, bounds[i], bounds[i+1], done, func(r *Record) error {
				out = render(out, r)
				return nil
			})
			*buffer = out
			if turns[i].Wait(); failed.Load() {
				return nil
			}
			_, err := w.Write(out)
			failed.Store(err != nil)
			return err
		})
	})
}

// blocks cuts a batch where its output would outgrow a core's cache.
func (d *Diff) blocks(b batch) []int {
	const blockSize, perColumn = 256 << 10, 8
	bounds, size := []int{0}, 0
	for n, e := range b.edits {
		if e.old != unpaired && !d.skips(e) {
			size += len(b.versions[Old].at(int(e.old))) + perColumn*len(d.OldColumns)
		}
		if e.new != unpaired && !d.skips(e) {
			size += len(b.versions[New].at(int(e.new))) + perColumn*len(d.NewColumns)
		}
		if size >= blockSize || n == len(b.edits)-1 {
			bounds, size = append(bounds, n+1), 0
		}
	}
	return bounds
}
