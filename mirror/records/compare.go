package records

import (
	"bytes"
	"context"
	"slices"
	"sync"
)

// comparison is the work of comparing two opened tables.
type comparison struct {
	*layout
	diff     *Diff
	tables   [2]*table
	settings Settings
	held     *resources
}

func compareTables(ctx context.Context, d *Diff, tables [2]*table, s Settings, held *resources) error {
	c := &comparison{diff: d, tables: tables, settings: s, held: held}
	fits := tables[Old].cost()+tables[New].cost() <= memoryBudget
	var first [2]chunk
	for side, t := range tables {
		var err error
		size := t.windowSize()
		if fits {
			size = t.Size
			if t.File, err = t.load(held); err != nil {
				return err
			}
		}
		if first[side], err = (&reader{body: t.body}).next(size); err != nil {
			return err
		}
	}
	if err := c.arrange(ctx, first); err != nil {
		return err
	}
	var err error
	if fits {
		err = c.inMemory(first)
	} else {
		c.guessKey(first)
		err = c.onDisk(ctx)
	}
	if err == nil {
		c.describe()
	}
	return err
}

// arrange works out the layout, given the first chunk of each version.
func (c *comparison) arrange(ctx context.Context, first [2]chunk) error {
	old, current := c.tables[Old], c.tables[New]
	comparable := len(old.columns) > 0 && len(current.columns) > 0
	switch {
	case !comparable:
	case old.form.headerLine == 0 && old.form.narrowest == current.form.narrowest:
		old.widen(len(current.columns))
		current.widen(len(old.columns))
	case !slices.Equal(old.columns, current.columns):
		for _, t := range c.tables {
			if err := t.each(ctx, t.windowSize(), t.coverSurplus); err != nil {
				return err
			}
		}
	}
	c.layout = newLayout(old.columns, current.columns)
	if comparable && len(c.added()) > 0 && len(c.removed()) > 0 {
		var samples [2]rows
		for side, t := range c.tables {
			var err error
			if samples[side], err = t.decode(chunk{first[side].head(renameSample[side]), first[side].offset}); err != nil {
				return err
			}
		}
		c.findRenames(samples, c.settings.Key)
	}
	if err := c.setKey(c.settings.Key, c.tables); err != nil {
		return err
	}
	c.setIgnored(c.settings.Ignore)
	return nil
}

// coverSurplus gives the table a column for every cell of the chunk that has a value.
func (t *table) coverSurplus(c chunk) error {
	var widening sync.Mutex
	known := len(t.columns)
	overRanges(c.len(), func(from, to int) {
		s, width := c.splitter(), known
		for i := from; i < to; i++ {
			if bytes.Count(c.at(i), []byte{c.delimiter}) >= width {
				width = len(s.split(c.at(i)).fitted(width))
			}
		}
		widening.Lock()
		defer widening.Unlock()
		t.widen(width)
	})
	return nil
}

func (c *comparison) guessKey(first [2]chunk) {
	if len(c.settings.Key) == 0 && !c.settings.NoGuess && first[Old].len() > 0 && first[New].len() > 0 {
		c.key = c.inferKey([2]rows{first[Old].rows, first[New].rows})
		c.diff.KeyInferred = len(c.key) > 0
	}
}

// differing returns, in UTF-8, the records of two chunks that have no twin in
// the other. When the encodings agree, only those are decoded.
func (c *comparison) differing(chunks [2]chunk) (versions [2]rows, err error) {
	versions = [2]rows{chunks[Old].rows, chunks[New].rows}
	old, current := c.tables[Old].charset, c.tables[New].charset
	sameCharset := old == current || old != nil && current != nil && old.name == current.name
	if sameCharset {
		if versions, err = c.dropIdentical(versions); err != nil {
			return versions, err
		}
	}
	for side, t := range c.tables {
		if versions[side], err = t.decode(chunk{versions[side], chunks[side].offset}); err != nil {
			return versions, err
		}
	}
	if sameCharset {
		return versions, nil
	}
	return c.dropIdentical(versions)
}

func (c *comparison) inMemory(whole [2]chunk) error {
	versions, err := c.differing(whole)
	if err != nil {
		return err
	}
	if versions[Old].len()+versions[New].len() > 0 {
		c.guessKey(whole)
	}
	return c.finishInMemory(versions)
}

func (c *comparison) finishInMemory(versions [2]rows) error {
	b, err := c.matchAndCount(versions)
	c.diff.batches = append(c.diff.batches, func() (batch, error) { return b, nil })
	return err
}

func (c *comparison) matchAndCount(versions [2]rows) (batch, error) {
	b, repeats, err := c.match(versions)
	c.diff.KeyRepeats = c.diff.KeyRepeats || repeats
	var counts [Fill + 1]int64
	for _, e := range b.edits {
		counts[e.op]++
	}
	c.diff.Counts.Add(Counts{counts[Add], counts[Remove], counts[Change], counts[Fill]})
	return b, err
}
