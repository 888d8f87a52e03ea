package records

import (
	"context"
	"errors"
)

// pieceCost is how much memory one piece of a table that is too large may take.
// It is far below the budget, which leaves room for uneven pieces and for garbage.
func pieceCost() int64 { return memoryBudget / 16 }

// windowSize is the number of bytes of the body that cost about pieceCost.
func (b body) windowSize() int64 { return (b.Size-b.start)/(b.cost()/pieceCost()+1) + 1 }

// onDisk compares tables that do not fit in memory. It moves through both at
// the same pace and drops the identical records of each step, which is most of
// them unless the rows were re-sorted. If the rest outgrows memory too, it is
// split by key into pieces that fit.
func (c *comparison) onDisk(ctx context.Context) error {
	if c.unrelated() {
		return c.listBoth(ctx)
	}
	cost := c.tables[Old].cost() + c.tables[New].cost()
	rest := &leftovers{by: c.byCells(), pieceCount: int(cost/pieceCost()) + 1}
	defer rest.Close()
	if len(c.key) > 0 {
		rest.by = project(c.key)
	}
	steps := cost/(2*pieceCost()) + 1
	for readers := [2]reader{{body: c.tables[Old].body}, {body: c.tables[New].body}}; !readers[Old].done() || !readers[New].done(); {
		var chunks [2]chunk
		for side, t := range c.tables {
			var err error
			if chunks[side], err = readers[side].next((t.Size-t.start)/steps + 1); err != nil {
				return err
			}
		}
		versions, err := c.differing(chunks)
		if err != nil {
			return err
		}
		if err := errors.Join(rest.add(versions), ctx.Err()); err != nil {
			return err
		}
	}
	if rest.pieces != nil {
		return c.matchPieces(ctx, rest)
	}
	versions, err := c.dropIdentical([2]rows{concatenate(c.tables[Old].dialect, rest.held[Old]), concatenate(c.tables[New].dialect, rest.held[New])})
	if err != nil {
		return err
	}
	return c.finishInMemory(versions)
}

// listBoth removes every old record and adds every new one. It needs no
// scratch space: the tables are read once to check and count, and again for each batch.
func (c *comparison) listBoth(ctx context.Context) error {
	var buffer []byte
	for side, t := range c.tables {
		versionsOf := func(ch chunk) (versions [2]rows, err error) {
			versions[side], err = t.decode(ch)
			return versions, err
		}
		err := t.each(ctx, t.windowSize(), func(ch chunk) error {
			stretch := t.body
			stretch.start, stretch.Size = ch.offset, ch.offset+int64(len(ch.data))
			c.diff.batches = append(c.diff.batches, func() (batch, error) {
				r := reader{stretch, buffer}
				ch, readErr := r.next(stretch.Size)
				buffer = r.buffer
				versions, decodeErr := versionsOf(ch)
				b, _, err := c.match(versions)
				return b, errors.Join(readErr, decodeErr, err)
			})
			versions, err := versionsOf(ch)
			if err == nil {
				_, err = c.matchAndCount(versions)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// leftovers collects differing records: in memory at first, then on disk, where all that could pair share a piece.
type leftovers struct {
	held     [2][]rows
	heldCost int64

	shelf
	by         projection
	pieceCount int
	pieces     []piece
}

type piece struct {
	extents [2][]extent
	// pending are the lines not yet shelved.
	pending [2][]byte
	cost    int64
}

func (l *leftovers) add(versions [2]rows) error {
	if l.pieces != nil {
		return errors.Join(l.distribute(Old, versions[Old]), l.distribute(New, versions[New]))
	}
	for side, r := range versions {
		copied := r.compacted()
		l.held[side] = append(l.held[side], copied)
		l.heldCost += int64(len(copied.data)) + int64(r.len())*recordOverhead
	}
	if l.heldCost <= memoryBudget/3 {
		return nil
	}
	l.pieces = make([]piece, l.pieceCount)
	for side, parts := range l.held {
		for _, r := range parts {
			if err := l.distribute(Side(side), r); err != nil {
				return err
			}
		}
	}
	l.held = [2][]rows{}
	return nil
}

func (l *leftovers) distribute(side Side, r rows) (err error) {
	fullBuffer := int(pieceCost()) / len(l.pieces)
	// The seed is fixed, as the pieces decide the order of the output.
	for i, hash := range hashRows(r, side, l.by, 0) {
		p := &l.pieces[hash%uint64(len(l.pieces))]
		p.cost += int64(len(r.at(i))) + recordOverhead
		lines := append(append(p.pending[side], r.at(i)...), r.newline)
		if len(lines) >= fullBuffer {
			if p.extents[side], err = l.put(p.extents[side], lines); err != nil {
				return err
			}
			if lines = lines[:0]; cap(lines) > 2*fullBuffer {
				lines = nil // grown for one long record
			}
		}
		p.pending[side] = lines
	}
	return nil
}

// matchPieces shelves each piece's edits, so that the counts are known before any is written.
func (c *comparison) matchPieces(ctx context.Context, rest *leftovers) (err error) {
	results := &results{dialects: [2]dialect{c.tables[Old].dialect, c.tables[New].dialect}}
	*c.held = append(*c.held, results.Close)
	var buffers [2][]byte
	for _, p := range rest.pieces {
		if p.cost > max(memoryBudget, 4*maxRecordSize) {
			return keyTooCommon.at(New, 0)
		}
		var versions [2]rows
		for side, d := range results.dialects {
			extents, err := rest.put(p.extents[side], p.pending[side])
			if err == nil {
				versions[side], err = rest.get(d, extents, &buffers[side])
			}
			if err != nil {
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
