package mirror

import (
	"context"
	"hash"
	"io"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/mirror/state"
)

// transfer is one attempt at one file: each chunk goes to the staged file and through the hashes.
type transfer struct {
	*downloader
	*workspace
	path  string
	stamp state.Stamp
	file  *disk.File
	// mayRange is false on a retry, in case it was the ranges that failed.
	mayRange bool

	inOrder  *partWriter
	blob     hash.Hash
	checksum Checksum
	summing  sync.WaitGroup
	// done is how many bytes from the start are written and hashed.
	done   int64
	chunks int
	last   []byte
}

func (t *transfer) attempt(ctx context.Context, object Object, have func(state.Stamp) bool) (_ download, err error) {
	t.streams.Add(1)
	defer t.streams.Add(-1)
	file := t.staging.File(t.path)
	if object.Size >= resumeFrom {
		if missing, resumable := t.missingParts(file, object.Stamp); resumable {
			if t.file, err = t.sharing.Open(file, os.O_RDWR, 0o666); err != nil {
				return download{}, localError{err}
			}
			return t.run(object.Stamp, func() error { return t.resume(ctx, missing) })
		}
	}
	body, stamp, err := t.remote.Open(ctx, object, Part{})
	if err != nil {
		return download{}, err
	}
	defer body.Close()
	if have(stamp) {
		if stamp.Size <= drainUpTo {
			_, _ = io.CopyN(io.Discard, t.progress.counting(body), drainUpTo+1)
		}
		return download{stamp: stamp}, errEnough
	}
	if object.Handle == nil {
		t.progress.BytesExpected.Add(max(stamp.Size, 0))
	}
	if t.file, err = t.sharing.CreateWithFolder(file); err != nil {
		return download{}, localError{err}
	}
	return t.run(stamp, func() error { return t.receive(ctx, t.progress.counting(body)) })
}

// run has receive fill the staged file with a version, and closes it.
func (t *transfer) run(stamp state.Stamp, receive func() error) (download, error) {
	if t.stamp, t.blob = stamp, gitstore.NewBlobHash(stamp.Size); stamp.Checksum != "" {
		t.checksum = t.remote.traits.NewChecksum()
	}
	t.quick.Reset()
	t.inOrder = t.writerAt(0)
	err := receive()
	t.inOrder.endPiece()
	t.summing.Wait()
	if err == nil && t.done != t.stamp.Size {
		// A blob's hash starts with its size, which was not known.
		t.blob = gitstore.NewBlobHash(t.done)
		if _, err = io.Copy(t.blob, io.NewSectionReader(t.file, 0, t.done)); err != nil {
			err = localError{err}
		}
	}
	if closeErr := t.file.CloseBackdated(); err == nil && closeErr != nil {
		err = localError{closeErr}
	}
	got := download{stamp: t.stamp, size: t.done, blob: gitstore.ID(t.blob.Sum(nil)), verified: t.checksum != nil && t.checksum.Hex() == t.stamp.Checksum}
	if got.sum = t.quick.Sum128().Bytes(); t.chunks == 1 {
		got.data = t.last
	}
	return got, err
}

func (t *transfer) receive(ctx context.Context, body io.Reader) error {
	var waited time.Duration
	started, before := time.Now(), t.progress.BytesDone.Load()
	for {
		began := time.Now()
		ended, err := t.receiveChunk(body, func() { waited += time.Since(began) })
		if ended || err != nil {
			return err
		}
		// Waiting for a busy processor looks like waiting for the network, so all transfers together must be slow too.
		if waited > splitAfter && float64(t.done) < slowRate*waited.Seconds() &&
			float64(t.progress.BytesDone.Load()-before) < slowRate/2*float64(runtime.GOMAXPROCS(0))*time.Since(started).Seconds() {
			if streams := t.reserveStreams(t.stamp.Size - t.done); streams > 0 {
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
	_, err = t.inOrder.Write(chunk)
	return ended, err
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
