package pack

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/adler32"
	"io"
	"runtime"
	"sync"

	"github.com/klauspost/compress/flate"
)

// blockEnd is how Deflate ends each block but the last: with an empty stored one.
var blockEnd = []byte{0, 0, 0xff, 0xff}

// streamEnd is an empty last block, which makes any other a stream of its own.
var streamEnd = []byte{1, 0, 0, 0xff, 0xff}

// Deflate never makes more of a block than this.
const maxDeflatedBlock = BlockSize + BlockSize/16

var inflaters = sync.Pool{New: func() any { return flate.NewReader(nil) }}

// inflate fills plain from the block's deflated bytes, and returns those that follow the stream.
// It fails unless they make exactly that much, without referring to an earlier block.
func (b *block) inflate(plain []byte) (rest []byte, ok bool) {
	r := inflaters.Get().(io.Reader)
	defer inflaters.Put(r)
	if r.(flate.Resetter).Reset(&b.deflated, nil) != nil {
		return nil, false
	}
	_, err := io.ReadFull(r, plain)
	n, end := r.Read(make([]byte, 1))
	return b.deflated.Bytes(), err == nil && n == 0 && errors.Is(end, io.EOF)
}

// inflateBlocks is the inverse of Deflate, on every core. It finds the blocks by their ends, which
// is a guess: another program's stream has none, and data may hold the same bytes. At the first that
// does not fit, it stops short of size with no error. What it has written by then is right.
func inflateBlocks(w io.Writer, stream io.Reader, size int64) (written int64, err error) {
	in := bufio.NewReaderSize(stream, 4*maxDeflatedBlock)
	if header, _ := in.Peek(len(zlibHeader)); !bytes.Equal(header, zlibHeader) {
		return 0, nil
	}
	_, _ = in.Discard(len(zlibHeader))
	var queue []*block
	sum := adler32.New()
	for queued := int64(0); written < size; {
		for ; queued < size && len(queue) <= min(2*runtime.GOMAXPROCS(0), 32); queued += BlockSize {
			queue = append(queue, startInflating(in, min(size-queued, BlockSize), size-queued <= BlockSize))
		}
		b, plain := queue[0], queue[0].plain[:min(size-written, BlockSize)]
		queue = queue[1:]
		b.done.Wait()
		_, _ = sum.Write(plain)
		if isLast := written+int64(len(plain)) == size; !b.fits || isLast && (len(b.rest) < 4 || binary.BigEndian.Uint32(b.rest) != sum.Sum32()) {
			return written, nil
		}
		if _, err := w.Write(plain); err != nil {
			return written, err
		}
		written += int64(len(plain))
		blocks.Put(b)
	}
	return written, nil
}

func startInflating(in *bufio.Reader, size int64, isLast bool) *block {
	b := blocks.Get().(*block)
	b.deflated.Reset()
	deflated, _ := in.Peek(maxDeflatedBlock) // less, at the pack's end
	if isLast {
		b.deflated.Write(deflated)
	} else if end := bytes.Index(deflated, blockEnd); end >= 0 {
		b.deflated.Write(deflated[:end+len(blockEnd)])
		b.deflated.Write(streamEnd)
		_, _ = in.Discard(end + len(blockEnd))
	}
	b.done.Go(func() {
		b.rest, b.fits = b.inflate(b.plain[:size])
		b.fits = b.fits && (isLast || len(b.rest) == 0)
	})
	return b
}
