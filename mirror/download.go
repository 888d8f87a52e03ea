package mirror

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/mirror/state"
)

const (
	// A smaller file arrives in one read and is stored from memory.
	chunkSize = 256 << 10
	// Reading a body this small to its end is cheaper than losing the connection.
	drainUpTo = 128 << 10
	// Once this many files have shown that the remote's checksums are not of
	// their content, and none the opposite, files are no longer fetched twice.
	distrustAfter = 8
)

var errUnconfirmed = errors.New("the download does not match the size or checksum that the remote gives")

// downloader fetches whole, checked versions of files.
type downloader struct {
	remote   *remote
	sharing  disk.Sharing
	staging  *state.Staging
	progress *Progress

	matched, mismatched atomic.Int64
	// streams counts the bodies being read, ranges included.
	streams atomic.Int64
}

// download is one version of a file, as it arrived.
type download struct {
	stamp    state.Stamp
	size     int64
	blob     gitstore.ID
	sum      gitstore.QuickSum
	verified bool
	// data is the content of a small file, in the worker's buffer.
	data []byte
}

// workspace is the memory that one worker reuses from file to file.
type workspace struct {
	buffers [2][]byte
	quick   xxh3.Hasher
}

func (w *workspace) buffer(i int, size int64) []byte {
	if size < 0 || size >= chunkSize {
		size = chunkSize - 1
	}
	// One byte more than expected shows whether the file ends where it should.
	if int64(cap(w.buffers[i])) <= size {
		w.buffers[i] = make([]byte, min(max(2*size, 32<<10), chunkSize))
	}
	return w.buffers[i]
}

// fetch downloads an object into its staged file. It ends with errEnough if have says that
// the version on offer is not needed. An attempt builds on an earlier one only for the very same version.
func (d *downloader) fetch(ctx context.Context, w *workspace, object Object, have func(state.Stamp) bool) (got download, err error) {
	var doubted download
	first := true
	err = d.remote.retry(ctx, func() error {
		if !first {
			current, err := d.remote.Stat(ctx, object.Path)
			if err != nil {
				return err
			}
			object = current
		}
		t := transfer{downloader: d, workspace: w, path: object.Path, mayRange: first && d.remote.traits.Ranges}
		first = false
		if got, err = t.attempt(ctx, object, have); err != nil {
			return err
		}
		// Whether the download is accepted or doubted, no later one may build on it.
		d.staging.ForgetPieces(object.Path)
		return d.judge(got, &doubted)
	})
	if err != nil && !errors.Is(err, errEnough) && ctx.Err() == nil {
		_ = disk.Remove(d.staging.File(object.Path)) // part of a file may fill the disk
	}
	return got, err
}

// judge accepts a download that matches its description. One that does not is
// accepted when the same bytes come twice: the ETag of an encrypted object is no
// MD5, and a gzip-encoded one may be listed by its stored size. A short one never is.
func (d *downloader) judge(got download, doubted *download) error {
	sizeFits := got.stamp.Size < 0 || got.size == got.stamp.Size
	switch {
	case got.verified:
		d.matched.Add(1)
	case got.size < got.stamp.Size:
		return fmt.Errorf("the download ended after %d of %d bytes", got.size, got.stamp.Size)
	case sizeFits && (got.stamp.Checksum == "" || d.mismatched.Load() >= distrustAfter && d.matched.Load() == 0):
	case got.blob == doubted.blob && got.stamp.Checksum == doubted.stamp.Checksum:
		d.mismatched.Add(1)
	default:
		*doubted = got
		return errUnconfirmed
	}
	return nil
}
