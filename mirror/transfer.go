package mirror

import (
	"context"
	"errors"
	"hash"
	"io"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/mirror/state"
)

const (
	// A download that has waited this long on the network, at less than slowRate, is split into ranges.
	splitAfter = 60 * time.Millisecond
	slowRate   = 100 << 20
	minRange   = 1 << 20
	maxRanges  = 64
)

var errReplaced = errors.New("the file was replaced while it was being downloaded")

// transfer is one attempt at one file: each chunk goes to the staged file and through both hashes.
type transfer struct {
	*downloader
	*workspace
	path  string
	stamp state.Stamp
	file  *disk.File
	// mayRange is false on a retry, in case it was the ranges that failed.
	mayRange bool

	blob     hash.Hash
	checksum Checksum
	summing  sync.WaitGroup
	// done is how many bytes from the start are written and hashed.
	done   int64
	chunks int
	last   []byte
}

func (t *transfer) run(ctx context.Context, body io.Reader) (download, error) {
	t.quick.Reset()
	err := t.receive(ctx, body)
	t.summing.Wait()
	if err == nil && t.done != t.stamp.Size {
		// A blob's hash starts with its size, which was not known.
		t.blob = gitstore.NewBlobHash(t.done)
		if _, err = io.Copy(t.blob, io.NewSectionReader(t.file, 0, t.done)); err != nil {
			err = localError{err}
		}
	}
	got := download{stamp: t.stamp, size: t.done, blob: gitstore.ID(t.blob.Sum(nil)), verified: t.checksum != nil && t.checksum.Hex() == t.stamp.Checksum}
	if got.sum = t.quick.Sum128().Bytes(); t.chunks == 1 {
		got.data = t.last
	}
	return got, err
}

func (t *transfer) receive(ctx context.Context, body io.Reader) error {
	var waited time.Duration
	for {
		began := time.Now()
		ended, err := t.receiveChunk(body, func() { waited += time.Since(began) })
		if ended || err != nil {
			return err
		}
		if waited > splitAfter && float64(t.done) < slowRate*waited.Seconds() {
			if streams := t.reserveStreams(); streams > 0 {
				return t.receiveRanges(ctx, body, streams)
			}
		}
	}
}

// receiveChunk calls arrived between reading a chunk and working on it.
func (t *transfer) receiveChunk(body io.Reader, arrived func()) (ended bool, err error) {
	size := t.stamp.Size
	if t.chunks > 0 {
		size = chunkSize
	}
	chunk, ended, err := fill(body, t.buffer(t.chunks%2, size))
	if arrived(); err != nil {
		return false, err
	}
	t.hash(chunk, ended)
	if _, err := t.file.WriteAt(chunk, t.done-int64(len(chunk))); err != nil {
		return false, localError{err}
	}
	return ended, nil
}

// fill differs from io.ReadFull in telling a clean end from a connection that broke off.
func fill(r io.Reader, buffer []byte) (chunk []byte, ended bool, err error) {
	n := 0
	for n < len(buffer) && err == nil {
		var read int
		read, err = r.Read(buffer[n:])
		n += read
	}
	if err == io.EOF {
		return buffer[:n], true, nil
	}
	return buffer[:n], false, err
}

// hash runs the slower checksum on another core while the next chunk arrives in the other buffer.
func (t *transfer) hash(chunk []byte, isLast bool) {
	t.summing.Wait()
	if t.checksum != nil && isLast {
		_, _ = t.checksum.Write(chunk)
	} else if t.checksum != nil {
		t.summing.Go(func() { _, _ = t.checksum.Write(chunk) })
	}
	_, _ = t.blob.Write(chunk)
	_, _ = t.quick.Write(chunk)
	t.done, t.chunks, t.last = t.done+int64(len(chunk)), t.chunks+1, chunk
}

// reserveStreams returns how many more connections the rest of the file gets.
// Ranges are joined only if a replacement between them would show in the stamp.
func (t *transfer) reserveStreams() (streams int) {
	if !t.mayRange || time.Since(t.stamp.Time()).Abs() < time.Minute && t.checksum == nil {
		return 0
	}
	// While many files are in flight, the link is full without ranges.
	for int64(streams+2) <= min((t.stamp.Size-t.done)/minRange, maxRanges) {
		if t.streams.Add(1) > int64(t.remote.traits.Transfers/2) {
			t.streams.Add(-1)
			break
		}
		streams++
	}
	return streams
}

// receiveRanges reads on in body while further streams fetch the later parts of the file.
func (t *transfer) receiveRanges(ctx context.Context, body io.Reader, streams int) error {
	length := (t.stamp.Size - t.done) / int64(streams+1)
	firstEnd := t.stamp.Size - int64(streams)*length
	group, ctx := errgroup.WithContext(ctx)
	for start := firstEnd; start < t.stamp.Size; start += length {
		group.Go(func() error {
			defer t.streams.Add(-1)
			return t.receiveRange(ctx, start, length)
		})
	}
	group.Go(func() (err error) {
		first := io.LimitReader(body, firstEnd-t.done)
		for ended := false; !ended && err == nil; {
			if ended, err = t.receiveChunk(first, func() {}); err == nil {
				err = ctx.Err()
			}
		}
		if err == nil && t.done < firstEnd {
			return io.ErrUnexpectedEOF
		}
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	for rest := io.NewSectionReader(t.file, firstEnd, t.stamp.Size-firstEnd); ; {
		chunk, ended, err := fill(rest, t.buffer(t.chunks%2, chunkSize))
		if err != nil {
			return localError{err}
		}
		if t.hash(chunk, ended); ended {
			return nil
		}
	}
}

func (t *transfer) receiveRange(ctx context.Context, start, length int64) error {
	body, stamp, err := t.remote.Open(ctx, Object{Path: t.path}, Part{start, length})
	if err != nil {
		return err
	}
	defer body.Close()
	if stamp != t.stamp {
		return errReplaced
	}
	_, err = io.CopyN(io.NewOffsetWriter(t.file, start), t.progress.counting(body), length)
	return err
}
