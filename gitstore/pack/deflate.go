package pack

import (
	"bytes"
	"hash/adler32"
	"io"
	"runtime"
	"sync"

	"github.com/klauspost/compress/flate"
)

// BlockSize is how much one core deflates at a time.
const BlockSize = 1 << 20

var zlibHeader = []byte{0x78, 0x01}

// The fastest level: deltas, not deflate, keep a mirror small.
var deflaters = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, flate.BestSpeed) // fails only for an unknown level
	return w
}}

// deflateBlock appends the deflated block to out. Unless it is the last, it
// ends on a byte boundary, so that another block can follow.
func deflateBlock(out *bytes.Buffer, block []byte, last bool) {
	w := deflaters.Get().(*flate.Writer)
	defer deflaters.Put(w)
	w.Reset(out)
	_, _ = w.Write(block) // writing to a bytes.Buffer cannot fail
	if last {
		_ = w.Close()
	} else {
		_ = w.Flush()
	}
}

type block struct {
	plain    [BlockSize]byte
	deflated bytes.Buffer
	done     sync.WaitGroup
	// After inflating, fits says whether that worked, and rest is what followed the stream.
	fits bool
	rest []byte
}

var blocks = sync.Pool{New: func() any { return new(block) }}

// Deflate writes the zlib stream of the size bytes in r to w, using every core.
func Deflate(w io.Writer, r io.Reader, size int64) error {
	var queue []*block
	writeOldest := func() error {
		oldest := queue[0]
		queue = queue[1:]
		oldest.done.Wait()
		defer blocks.Put(oldest)
		_, err := oldest.deflated.WriteTo(w)
		return err
	}
	sum := adler32.New()
	_, err := w.Write(zlibHeader)
	for last := false; !last && err == nil; {
		b := blocks.Get().(*block)
		plain := b.plain[:min(size, BlockSize)]
		if _, err := io.ReadFull(r, plain); err != nil {
			return err
		}
		_, _ = sum.Write(plain)
		size -= int64(len(plain))
		b.deflated.Reset()
		if last = size == 0; last {
			deflateBlock(&b.deflated, plain, true)
		} else {
			b.done.Go(func() { deflateBlock(&b.deflated, plain, false) })
		}
		if queue = append(queue, b); len(queue) > min(2*runtime.GOMAXPROCS(0), 32) {
			err = writeOldest()
		}
	}
	for len(queue) > 0 && err == nil {
		err = writeOldest()
	}
	if err == nil {
		_, err = w.Write(sum.Sum(nil))
	}
	return err
}
