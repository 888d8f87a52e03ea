package delta

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"sort"
	"sync"

	"github.com/datamirror/datamirror/gitstore/disk"
)

const (
	// Larger contents go to a temporary file.
	memoryLimit = 128 << 20
	// Beyond these a version is written out, since its pieces would cost more than its bytes.
	maxComposedDelta = 4 << 20
	maxPieces        = 1 << 20
)

// Content is one version of an object, as pieces of a base and of the deltas
// applied to it. It is immutable and safe for concurrent use.
type Content struct {
	stores []store
	pieces []piece
}

// store holds bytes in memory or, if file is set, there.
type store struct {
	memory []byte
	file   io.ReaderAt
}

// piece is the part of a content that ends at end; its first byte is at from in a store.
type piece struct {
	end, from int64
	store     int
}

// Whole returns the content that fill writes, which must be size bytes.
func Whole(size int64, fill func(io.Writer) error) (*Content, error) {
	spool := &disk.Spool{Limit: memoryLimit}
	spool.Expect(size)
	if err := fill(spool); err != nil {
		return nil, err
	}
	if spool.Size() != size {
		return nil, io.ErrUnexpectedEOF
	}
	kept := store{memory: spool.Memory()}
	if kept.memory == nil {
		kept.file = spool
	}
	return &Content{stores: []store{kept}, pieces: []piece{{end: size}}}, nil
}

// Size is the content's length in bytes.
func (c *Content) Size() int64 { return c.start(len(c.pieces)) }

// Footprint estimates the memory that the content keeps alive.
func (c *Content) Footprint() (bytes int64) {
	for _, s := range c.stores {
		bytes += int64(cap(s.memory))
	}
	return bytes + 24*int64(cap(c.pieces))
}

func (c *Content) start(i int) int64 {
	if i == 0 {
		return 0
	}
	return c.pieces[i-1].end
}

// eachPiece visits the parts of stores that make up a range within the content.
func (c *Content) eachPiece(off, length int64, visit func(store int, from, length int64) error) error {
	i := sort.Search(len(c.pieces), func(i int) bool { return c.pieces[i].end > off })
	for ; length > 0; i++ {
		p := c.pieces[i]
		n := min(length, p.end-off)
		if err := visit(p.store, p.from+off-c.start(i), n); err != nil {
			return err
		}
		off, length = off+n, length-n
	}
	return nil
}

// ReadAt implements io.ReaderAt.
func (c *Content) ReadAt(p []byte, off int64) (n int, err error) {
	if off < 0 {
		return 0, errors.New("read at a negative offset")
	}
	err = c.eachPiece(off, min(int64(len(p)), c.Size()-off), func(i int, from, length int64) (err error) {
		if s, dst := c.stores[i], p[n:n+int(length)]; s.file != nil {
			_, err = s.file.ReadAt(dst, from)
		} else {
			copy(dst, s.memory[from:])
		}
		n += int(length)
		return err
	})
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

var copyBuffers = sync.Pool{New: func() any { return new([256 << 10]byte) }}

// WriteTo implements io.WriterTo.
func (c *Content) WriteTo(w io.Writer) (int64, error) {
	buffer := copyBuffers.Get().(*[256 << 10]byte)
	defer copyBuffers.Put(buffer)
	return c.Size(), c.writeRange(w, 0, c.Size(), buffer[:])
}

func (c *Content) writeRange(w io.Writer, off, length int64, buffer []byte) error {
	for end := off + length; off < end; off += int64(len(buffer)) {
		chunk := buffer[:min(int64(len(buffer)), end-off)]
		if _, err := c.ReadAt(chunk, off); err != nil {
			return err
		}
		if _, err := w.Write(chunk); err != nil {
			return err
		}
	}
	return nil
}

// Apply returns the content that a delta of deltaSize bytes makes of c.
func (c *Content) Apply(delta *bufio.Reader, deltaSize int64) (*Content, error) {
	baseSize, size, err := Sizes(delta)
	if err != nil || baseSize != c.Size() {
		return nil, errors.Join(ErrMalformed, err)
	}
	if deltaSize <= maxComposedDelta && len(c.pieces) <= maxPieces {
		return c.compose(delta, size)
	}
	buffer := make([]byte, 256<<10)
	return Whole(size, func(w io.Writer) error {
		return c.eachInstruction(delta, size, func(in instruction) error {
			if in.literal == nil {
				return c.writeRange(w, in.from, in.length, buffer)
			}
			_, err := w.Write(in.literal)
			return err
		})
	})
}

func (c *Content) compose(delta *bufio.Reader, size int64) (*Content, error) {
	next := &Content{pieces: make([]piece, 0, len(c.pieces)+len(c.pieces)/8+2)}
	add := func(store int, from, length int64) error {
		end := next.Size() + length
		if last := len(next.pieces) - 1; last >= 0 && next.pieces[last].store == store &&
			next.pieces[last].from+next.Size()-next.start(last) == from {
			next.pieces[last].end = end
		} else {
			next.pieces = append(next.pieces, piece{end, from, store})
		}
		return nil
	}
	var literals []byte
	err := c.eachInstruction(delta, size, func(in instruction) error {
		if in.literal == nil {
			return c.eachPiece(in.from, in.length, add)
		}
		literals = append(literals, in.literal...)
		return add(len(c.stores), int64(len(literals))-in.length, in.length)
	})
	next.stores = append(slices.Clip(c.stores), store{memory: literals})
	return next, err
}

// eachInstruction visits a delta's instructions, having checked that they stay within c and add up to size.
func (c *Content) eachInstruction(delta *bufio.Reader, size int64, visit func(instruction) error) error {
	for {
		in, err := readInstruction(delta)
		size -= in.length
		switch {
		case errors.Is(err, io.EOF) && size == 0:
			return nil
		case errors.Is(err, io.EOF) || size < 0 || in.literal == nil && in.from+in.length > c.Size():
			return ErrMalformed
		case err == nil:
			err = visit(in)
		}
		if err != nil {
			return err
		}
	}
}
