package gitstore

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/gitstore/pack"
)

const (
	// maxDepth is git's own default, so its gc keeps our deltas as they are.
	maxDepth = 50
	// A pack is published at this size, so that a long sync keeps its work and no rewrite is huge.
	fullPack = 256 << 20
)

// Batch writes new objects into packs. It is safe for concurrent use. Its
// objects can be read, and are durable, after Publish.
type Batch struct {
	repo *Repo
	// A large object holds its lane while it is deflated, so small ones have their own.
	small, large lane
	protected    bool

	mu      sync.Mutex
	carried map[*pack.Pack]int64
	written []*pack.Pack
}

type lane struct {
	mu     sync.Mutex
	writer *pack.Writer
}

// NewBatch starts a batch. End it with Publish or Discard.
func (r *Repo) NewBatch() *Batch { return &Batch{repo: r, carried: map[*pack.Pack]int64{}} }

// write gives add the lane's pack, and publishes that once it is full.
func (b *Batch) write(l *lane, add func(*pack.Writer) error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	writer, err := b.writerOf(l)
	if err != nil {
		return err
	}
	if err := add(writer); err != nil || writer.Size() < fullPack {
		return err
	}
	return b.publishLane(l)
}

func (b *Batch) writerOf(l *lane) (_ *pack.Writer, err error) {
	if l.writer == nil {
		l.writer, err = pack.NewWriter(b.repo.Sharing, b.repo.packs.dir)
	}
	return l.writer, err
}

func (b *Batch) publishLane(l *lane) error {
	writer := l.writer
	if l.writer = nil; writer == nil {
		return nil
	}
	if writer.Empty() {
		writer.Discard()
		return nil
	}
	published, err := writer.Publish(b.keep)
	if err != nil {
		return err
	}
	b.repo.packs.add(published)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.written = append(b.written, published)
	return nil
}

// Publish makes all that was added durable. The batch can be added to again.
// After any error from a batch, objects may be missing: discard it.
func (b *Batch) Publish() error {
	var largeErr error
	var both sync.WaitGroup
	both.Go(func() { largeErr = b.publishLane(&b.large) })
	err := b.publishLane(&b.small)
	both.Wait()
	return errors.Join(err, largeErr)
}

// Discard drops what was not published.
func (b *Batch) Discard() {
	for _, l := range []*lane{&b.small, &b.large} {
		if l.writer != nil {
			l.writer.Discard()
			l.writer = nil
		}
	}
}

// add stores an object as changes to the object base where that pays, and else whole.
func (b *Batch) add(object pack.Object, whole io.Reader, base ID, changes *disk.Spool) error {
	if b.repo.Has(object.ID) {
		return nil
	}
	if changes.Size() > 0 && worthwhile(changes.Size(), object.Size) {
		if added, err := b.addDelta(object, base, changes); added || err != nil {
			return err
		}
	}
	return b.addWhole(object, whole)
}

// worthwhile allows for a delta deflating less well than the text that it stands for.
func worthwhile(deltaSize, objectSize int64) bool { return deltaSize < objectSize/2 }

func (b *Batch) addWhole(object pack.Object, data io.Reader) error {
	return b.addEntry(object, object.Size, data, func(*pack.Writer) error { return nil })
}

var deflated = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// addEntry runs prepare on the pack that an object of fullSize belongs in, then adds the entry.
func (b *Batch) addEntry(entry pack.Object, fullSize int64, data io.Reader, prepare func(*pack.Writer) error) error {
	l, deflate := &b.large, func(w io.Writer) error { return pack.Deflate(w, data, entry.Size) }
	if fullSize <= pack.BlockSize {
		l = &b.small
	}
	if entry.Size <= pack.BlockSize {
		buffer := deflated.Get().(*bytes.Buffer)
		defer deflated.Put(buffer)
		buffer.Reset()
		if err := deflate(buffer); err != nil {
			return err
		}
		deflate = writing(buffer)
	}
	return b.write(l, func(w *pack.Writer) error {
		if w.Has(entry.ID) {
			return nil
		}
		if err := prepare(w); err != nil {
			return err
		}
		return w.Add(entry, deflate)
	})
}

// addDelta declines when the base's chain is long enough, not in a pack, or damaged.
func (b *Batch) addDelta(object pack.Object, base ID, changes *disk.Spool) (added bool, err error) {
	source, offset := b.repo.packs.find(base)
	if source == nil {
		return false, nil
	}
	reader := source.Reader()
	defer reader.Close()
	if !hasRoom(reader, offset) {
		return false, nil
	}
	entry := pack.Object{ID: object.ID, Size: changes.Size(), Base: base}
	err = b.addEntry(entry, object.Size, changes.Reader(), func(w *pack.Writer) error {
		copied, err := w.Carry(reader, offset)
		b.mu.Lock()
		defer b.mu.Unlock()
		b.carried[source] += copied
		return err
	})
	if _, damaged := errors.AsType[pack.DamageError](err); damaged {
		return false, nil
	}
	return err == nil, err
}

// hasRoom caps a chain's depth, and its deltas' bytes at its base's, to bound the cost of reading and carrying it.
func hasRoom(reader *pack.Reader, tip int64) bool {
	chain, err := reader.Chain(tip)
	if err != nil || len(chain) > maxDepth {
		return false
	}
	whole, deltas, err := reader.Weigh(chain)
	return err == nil && deltas <= whole
}
