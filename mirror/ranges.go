package mirror

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/datamirror/datamirror/mirror/state"
)

const (
	// A download that has waited this long on the network, at less than slowRate, is split into ranges.
	splitAfter = 60 * time.Millisecond
	slowRate   = 100 << 20
	minRange   = 1 << 20
	maxRanges  = 64

	// A file of resumeFrom bytes or more is noted piece by piece, so that its download can be resumed.
	resumeFrom = 4 << 20
	pieceSize  = 1 << 20
)

var errReplaced = errors.New("the file was replaced while it was being downloaded")

// joinable reports whether parts from several requests may make one file:
// only if a replacement between them would show in the stamp.
func joinable(stamp state.Stamp) bool {
	return stamp.Checksum != "" || time.Since(stamp.Time()).Abs() >= time.Minute
}

// partWriter writes one stream's bytes to the staged file, and notes each piece.
type partWriter struct {
	*transfer
	piece state.Piece
	sum   *xxh3.Hasher // nil if pieces are not noted
}

func (t *transfer) writerAt(start int64) *partWriter {
	w := &partWriter{transfer: t, piece: state.Piece{Path: t.path, Stamp: t.stamp, Start: start}}
	if t.stamp.Size >= resumeFrom && joinable(t.stamp) {
		w.sum = xxh3.New()
	}
	return w
}

func (w *partWriter) Write(p []byte) (int, error) {
	if n, err := w.file.WriteAt(p, w.piece.Start+w.piece.Length); err != nil {
		return n, localError{err}
	}
	if w.piece.Length += int64(len(p)); w.sum != nil {
		if _, _ = w.sum.Write(p); w.piece.Length >= pieceSize {
			w.endPiece()
		}
	}
	return len(p), nil
}

func (w *partWriter) endPiece() {
	if w.sum != nil && w.piece.Length > 0 {
		w.piece.Sum = w.sum.Sum64()
		w.staging.RecordPiece(w.piece)
		w.piece.Start, w.piece.Length = w.piece.Start+w.piece.Length, 0
		w.sum.Reset()
	}
}

// reserveStreams returns how many more connections the rest of the file gets.
// While many files are in flight, the link is full without them.
func (t *transfer) reserveStreams(rest int64) (streams int) {
	for t.mayRange && joinable(t.stamp) && int64(streams+2) <= min(rest/minRange, maxRanges) {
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
	defer t.streams.Add(-int64(streams))
	length := (t.stamp.Size - t.done) / int64(streams+1)
	firstEnd := t.stamp.Size - int64(streams)*length
	group, ctx := errgroup.WithContext(ctx)
	for start := firstEnd; start < t.stamp.Size; start += length {
		group.Go(func() error { return t.receivePart(ctx, Part{start, length}) })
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
	return t.hashRest()
}

func (t *transfer) receivePart(ctx context.Context, part Part) error {
	body, stamp, err := t.remote.Open(ctx, Object{Path: t.path}, part)
	if err != nil {
		return err
	}
	defer body.Close()
	if stamp != t.stamp {
		return errReplaced
	}
	w := t.writerAt(part.Start)
	defer w.endPiece()
	n, err := io.Copy(w, io.LimitReader(t.progress.counting(body), part.Length+1))
	if err == nil && n != part.Length {
		t.staging.ForgetPieces(t.path)
		w.sum, err = nil, errors.New("the remote did not send the range that was asked for")
	}
	return err
}

// hashRest hashes the part of the staged file that did not arrive in order.
func (t *transfer) hashRest() error {
	for rest := io.NewSectionReader(t.file, t.done, t.stamp.Size-t.done); ; {
		chunk, ended, err := fill(rest, t.buffer(t.chunks%2, chunkSize))
		if err != nil {
			return localError{err}
		}
		if t.hash(chunk, ended); ended {
			return nil
		}
	}
}

// missingParts returns what the staged file lacks of a version of which pieces were
// noted, by this run or by one that was cut short. It is not resumable if it lacks everything.
func (t *transfer) missingParts(file string, stamp state.Stamp) (missing []Part, resumable bool) {
	pieces := t.staging.Pieces(t.path, stamp)
	staged, err := os.Open(file)
	if err != nil {
		return nil, false
	}
	defer staged.Close()
	slices.SortFunc(pieces, func(a, b state.Piece) int { return cmp.Compare(a.Start, b.Start) })
	var have int64
	for _, piece := range append(pieces, state.Piece{Start: stamp.Size, Sum: xxh3.Hash(nil)}) {
		t.quick.Reset()
		_, err := io.CopyBuffer(&t.quick, io.NewSectionReader(staged, piece.Start, piece.Length), t.buffer(0, chunkSize))
		if err != nil || t.quick.Sum64() != piece.Sum || piece.Start+piece.Length > stamp.Size {
			continue
		}
		if piece.Start > have {
			missing = append(missing, Part{have, piece.Start - have})
		}
		have, resumable = max(have, piece.Start+piece.Length), resumable || piece.Length > 0
	}
	return missing, resumable
}

// resume fetches the missing parts, on as many connections as are free.
func (t *transfer) resume(ctx context.Context, missing []Part) error {
	var rest int64
	for _, part := range missing {
		rest += part.Length
	}
	streams := t.reserveStreams(rest)
	defer t.streams.Add(-int64(streams))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(streams + 1)
	share := rest/int64(streams+1) + 1
	for _, part := range missing {
		for start, end := part.Start, part.Start+part.Length; start < end; start += share {
			group.Go(func() error { return t.receivePart(ctx, Part{start, min(share, end-start)}) })
		}
	}
	if err := cmp.Or(group.Wait(), t.file.Truncate(t.stamp.Size)); err != nil {
		return err
	}
	return t.hashRest()
}
