package records

import (
	"bufio"
	"context"
	"errors"

	"github.com/datamirror/datamirror/mirror/records/spool"
)

// pieceCost is how much memory one piece of a table that is too large may take.
// It is far below the budget, which leaves room for uneven pieces and for garbage.
func pieceCost() int64 { return memoryBudget / 16 }

// windowSize is the number of bytes of the body that cost about pieceCost.
func (b body) windowSize() int64 { return (b.Size-b.start)/(b.cost()/pieceCost()+1) + 1 }

// onDisk compares tables that do not fit in memory. It first drops the identical
// records that lie near each other, which is most of them unless the rows were
// re-sorted. If the rest is still too large, it is split by key into pieces that fit.
func (c *comparison) onDisk(ctx context.Context) error {
	var scratch resources
	defer scratch.release()
	rest, err := c.sift(ctx, &scratch)
	if err != nil {
		return err
	}
	if total := rest[Old].cost() + rest[New].cost(); total > memoryBudget/2 {
		pieces, err := c.partition(ctx, rest, int(total/pieceCost()))
		if err != nil {
			return err
		}
		defer pieces.Close()
		scratch.release()
		return c.matchPieces(ctx, pieces)
	}
	var versions [2]rows
	for side, b := range rest {
		whole, err := (&reader{body: b}).next(b.Size)
		if err != nil {
			return err
		}
		versions[side] = whole.rows
	}
	if versions, err = c.dropIdentical(versions); err != nil {
		return err
	}
	return c.finishInMemory(versions)
}

// sift moves through both versions at the same pace, and returns what differs in each step.
func (c *comparison) sift(ctx context.Context, scratch *resources) (rest [2]body, err error) {
	steps := (c.tables[Old].cost()+c.tables[New].cost())/(2*pieceCost()) + 1
	readers := [2]reader{{body: c.tables[Old].body}, {body: c.tables[New].body}}
	spools := [2]*spool.Spool{scratch.newSpool(), scratch.newSpool()}
	writers := [2]*bufio.Writer{bufio.NewWriterSize(spools[Old], smallFile), bufio.NewWriterSize(spools[New], smallFile)}
	var counts [2]int64
	for !readers[Old].done() || !readers[New].done() {
		var chunks [2]chunk
		for side, t := range c.tables {
			if chunks[side], err = readers[side].next((t.Size-t.start)/steps + 1); err != nil {
				return rest, err
			}
		}
		versions, err := c.differing(chunks)
		if err != nil {
			return rest, err
		}
		if err := errors.Join(ctx.Err(), inParallel(2, func(side int) error {
			counts[side] += int64(versions[side].len())
			return versions[side].writeTo(writers[side])
		})); err != nil {
			return rest, err
		}
	}
	for side, s := range spools {
		rest[side] = body{File: File{s, s.Size()}, dialect: c.tables[side].dialect, side: Side(side), lineSize: s.Size() / max(counts[side], 1)}
	}
	return rest, nil
}

func (r rows) writeTo(w *bufio.Writer) error {
	for i := range r.len() {
		// The writer keeps its first error for Flush.
		_, _ = w.Write(r.at(i))
		_ = w.WriteByte(r.newline)
	}
	return w.Flush()
}

// pieces are the records of both versions, split so that all that could pair share a piece.
type pieces struct {
	shelf
	extents [][2][]extent
	costs   []int64
}

func (c *comparison) partition(ctx context.Context, rest [2]body, count int) (*pieces, error) {
	by := c.byCells()
	if len(c.key) > 0 {
		by = project(c.key)
	}
	p := &pieces{extents: make([][2][]extent, count), costs: make([]int64, count)}
	lines := make([][]byte, count)
	for side, b := range rest {
		err := b.each(ctx, b.windowSize(), func(ch chunk) (err error) {
			// The seed is fixed, as the pieces decide the order of the output.
			for i, hash := range hashRows(ch.rows, Side(side), by, 0) {
				n := hash % uint64(count)
				lines[n] = append(append(lines[n], ch.at(i)...), ch.newline)
				p.costs[n] += int64(len(ch.at(i))) + recordOverhead
			}
			for n := 0; n < count && err == nil; n++ {
				if len(lines[n]) > 0 {
					p.extents[n][side], err = p.put(p.extents[n][side], lines[n])
				}
				if lines[n] = lines[n][:0]; cap(lines[n]) > 4*len(ch.data)/count {
					lines[n] = nil
				}
			}
			return err
		})
		if err != nil {
			return nil, errors.Join(err, p.Close())
		}
	}
	return p, nil
}

// matchPieces shelves each piece's edits, so that the counts are known before any is written.
func (c *comparison) matchPieces(ctx context.Context, p *pieces) (err error) {
	results := &results{dialects: [2]dialect{c.tables[Old].dialect, c.tables[New].dialect}}
	*c.held = append(*c.held, results.Close)
	var buffers [2][]byte
	for n, extents := range p.extents {
		if p.costs[n] > max(memoryBudget, 4*maxRecordSize) {
			return keyTooCommon.at(New, 0)
		}
		var versions [2]rows
		for side, d := range results.dialects {
			if versions[side], err = p.get(d, extents[side], &buffers[side]); err != nil {
				return err
			}
		}
		if versions, err = c.dropIdentical(versions); err != nil {
			return err
		}
		b, err := c.matchAndCount(versions)
		if err != nil {
			return err
		}
		load, err := results.store(b)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		c.diff.batches = append(c.diff.batches, load)
	}
	return nil
}
