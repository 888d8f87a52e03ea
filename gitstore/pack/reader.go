package pack

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/zlib"

	"github.com/datamirror/datamirror/gitstore/delta"
)

const (
	// A chain lies just before its tip, so one read around an entry serves the walk back and the copy.
	readBehind = 8 << 10
	readAhead  = 8 << 10
	bufferSize = 256 << 10
)

// Reader reads one pack for one goroutine. Close it for reuse.
type Reader struct {
	pack     *Pack
	buffer   []byte
	bufferAt int64

	stream   stream
	deflated *bufio.Reader
	inflater io.ReadCloser
	inflated *bufio.Reader
}

var readers = sync.Pool{New: func() any {
	return &Reader{buffer: make([]byte, 0, bufferSize), deflated: bufio.NewReaderSize(nil, bufferSize), inflated: bufio.NewReaderSize(nil, 32<<10)}
}}

// Reader returns a reader of the pack.
func (p *Pack) Reader() *Reader {
	r := readers.Get().(*Reader)
	r.pack, r.buffer = p, r.buffer[:0]
	return r
}

// Close ends the use of the reader.
func (r *Reader) Close() {
	r.pack = nil
	readers.Put(r)
}

// bytesAt returns up to want bytes from offset: at least a header's worth, unless the pack ends.
func (r *Reader) bytesAt(offset, want int64) ([]byte, error) {
	if offset < packHeaderSize || offset >= r.pack.Size {
		return nil, r.pack.damaged(offset, "outside the file")
	}
	bufferEnd := r.bufferAt + int64(len(r.buffer))
	if offset < r.bufferAt || bufferEnd < min(offset+int64(maxEntryHeader), r.pack.Size) {
		r.bufferAt = max(0, offset-readBehind)
		r.buffer = r.buffer[:min(offset-r.bufferAt+max(want, readAhead), bufferSize, r.pack.Size-r.bufferAt)]
		if _, err := r.pack.file.ReadAt(r.buffer, r.bufferAt); err != nil {
			r.buffer = r.buffer[:0]
			return nil, r.pack.damaged(offset, err)
		}
	}
	rest := r.buffer[offset-r.bufferAt:]
	return rest[:min(int64(len(rest)), want)], nil
}

func (r *Reader) link(offset int64) (Link, error) {
	raw, err := r.bytesAt(offset, int64(maxEntryHeader))
	if err != nil {
		return Link{}, err
	}
	link, baseID, err := parseLink(raw, offset)
	if err != nil {
		return link, r.pack.damaged(offset, err)
	}
	if !baseID.IsZero() {
		link.base, _ = r.pack.Find(baseID) // a missing base fails when it is read
	}
	return link, nil
}

// Chain returns the entries that make the object at offset: a whole object, then each delta in order.
func (r *Reader) Chain(offset int64) ([]Link, error) {
	return r.chainUntil(offset, func(int64) bool { return false })
}

// chainUntil is Chain, cut short before the first base for which have is true.
func (r *Reader) chainUntil(offset int64, have func(offset int64) bool) (chain []Link, err error) {
	for {
		link, err := r.link(offset)
		if err != nil {
			return nil, err
		}
		if chain = append(chain, link); len(chain) > r.pack.index.count {
			return nil, r.pack.damaged(offset, "deltas form a loop")
		}
		if offset = link.base; !link.Type.IsDelta() || have(offset) {
			slices.Reverse(chain)
			return chain, nil
		}
	}
}

// StartsChain reports whether the entry at offset is a whole object.
func (r *Reader) StartsChain(offset int64) bool {
	link, err := r.link(offset)
	return err == nil && !link.Type.IsDelta()
}

// Weigh returns the stored bytes of a chain's whole object, and of its deltas together.
func (r *Reader) Weigh(chain []Link) (whole, deltas int64, err error) {
	for _, link := range chain {
		_, end, err := r.pack.EntryAt(link.Offset)
		if err != nil {
			return 0, 0, err
		}
		if link.Type.IsDelta() {
			deltas += end - link.Offset
		} else {
			whole = end - link.Offset
		}
	}
	return whole, deltas, nil
}

// stream reads the pack onward from an offset, in steps that suit the entry's size.
type stream struct {
	reader       *Reader
	offset, step int64
}

func (s *stream) Read(p []byte) (int, error) {
	raw, err := s.reader.bytesAt(s.offset, min(int64(len(p)), s.step))
	s.offset += int64(len(raw))
	return copy(p, raw), err
}

// inflate returns an entry's data. The result lasts until the next call.
func (r *Reader) inflate(link Link) (_ *bufio.Reader, err error) {
	r.stream = stream{r, link.data, link.Size/2 + 64}
	r.deflated.Reset(&r.stream)
	if r.inflater == nil {
		r.inflater, err = zlib.NewReader(r.deflated)
	} else {
		err = r.inflater.(zlib.Resetter).Reset(r.deflated, nil)
	}
	if err != nil {
		r.inflater = nil
		return nil, r.pack.damaged(link.Offset, err)
	}
	r.inflated.Reset(r.inflater)
	return r.inflated, nil
}

// WriteWhole streams an entry that is no delta to w.
func (r *Reader) WriteWhole(w io.Writer, link Link) (err error) {
	var written int64
	if link.Size > BlockSize {
		stream := io.NewSectionReader(r.pack.file, link.data, r.pack.Size-link.data)
		if written, err = inflateBlocks(w, stream, link.Size); err != nil || written == link.Size {
			return err
		}
	}
	data, err := r.inflate(link)
	if err == nil {
		if _, err := io.CopyN(io.Discard, data, written); err != nil {
			return r.pack.damaged(link.Offset, err)
		}
	}
	for left := link.Size - written; err == nil; {
		chunk, readErr := data.Peek(data.Size())
		ended := errors.Is(readErr, io.EOF)
		if left -= int64(len(chunk)); left < 0 || ended && left > 0 {
			return r.pack.damaged(link.Offset, "the object has the wrong length")
		} else if readErr != nil && !ended {
			return r.pack.damaged(link.Offset, readErr)
		}
		if _, err = w.Write(chunk); ended {
			break
		}
		_, _ = data.Discard(len(chunk)) // what was peeked can be discarded
	}
	return err
}

// Whole reads an entry that is no delta.
func (r *Reader) Whole(link Link) (*delta.Content, error) {
	return delta.Whole(link.Size, func(w io.Writer) error { return r.WriteWhole(w, link) })
}

// Apply applies deltas to content in order.
func (r *Reader) Apply(content *delta.Content, deltas []Link) (*delta.Content, error) {
	for _, link := range deltas {
		data, err := r.inflate(link)
		if err != nil {
			return nil, err
		}
		if content, err = content.Apply(data, link.Size); err != nil {
			return nil, r.pack.damaged(link.Offset, err)
		}
	}
	return content, nil
}

// ObjectSize returns the length of the object at offset without reading it.
func (r *Reader) ObjectSize(offset int64) (int64, error) {
	link, err := r.link(offset)
	if err != nil || !link.Type.IsDelta() {
		return link.Size, err
	}
	data, err := r.inflate(link)
	if err != nil {
		return 0, err
	}
	_, size, err := delta.Sizes(data)
	return size, err
}
