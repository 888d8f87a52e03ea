package backend

import (
	"context"
	"io"
	"time"

	"github.com/rclone/rclone/fs"
	"github.com/rclone/rclone/fs/hash"

	"github.com/datamirror/datamirror/gitstore"
)

// A larger file that is read whole is streamed, since random access would first copy it to a temporary file.
const streamFrom = 128 << 20

// object is one version of a file.
type object struct {
	fs     *Fs
	remote string
	size   int64
	place
}

func (f *Fs) newObject(remote string, file place) (fs.Object, error) {
	size, err := f.past.repo.BlobSize(file.entry.ID)
	if err != nil {
		return nil, err
	}
	return &object{f, remote, size, file}, nil
}

func (o *object) Fs() fs.Info    { return o.fs }
func (o *object) String() string { return o.remote }
func (o *object) Remote() string { return o.remote }
func (o *object) Size() int64    { return o.size }
func (o *object) Storable() bool { return true }

// ModTime is when this version was committed, so it is the same on every day that has the version.
func (o *object) ModTime(context.Context) time.Time {
	history, err := o.fs.past.timeline(o.tip)
	var when time.Time
	if err == nil {
		when, err = history.captured(o.place)
	}
	if err != nil {
		fs.Errorf(o, "cannot tell when it changed: %v", err)
		return o.moment()
	}
	return when
}

type sumKey struct {
	blob gitstore.ID
	kind hash.Type
}

func (o *object) Hash(_ context.Context, kind hash.Type) (string, error) {
	return o.fs.past.sums.get(sumKey{o.entry.ID, kind}, func() (string, error) {
		hasher, err := hash.NewMultiHasherTypes(hash.NewHashSet(kind))
		if err == nil {
			err = o.fs.past.repo.CopyBlob(hasher, o.entry.ID)
		}
		if err != nil {
			return "", err
		}
		return hasher.SumString(kind, false)
	})
}

func (o *object) Open(_ context.Context, options ...fs.OpenOption) (io.ReadCloser, error) {
	offset, limit := int64(0), int64(-1)
	for _, option := range options {
		switch option := option.(type) {
		case *fs.SeekOption:
			offset, limit = option.Offset, -1
		case *fs.RangeOption:
			offset, limit = option.Decode(o.size)
		default:
			if option.Mandatory() {
				fs.Logf(o, "unsupported mandatory option: %v", option)
			}
		}
	}
	if offset = max(offset, 0); limit < 0 {
		limit = o.size
	}
	p := o.fs.past
	if o.size > streamFrom && offset == 0 && limit >= o.size {
		reader, writer := io.Pipe()
		go func() { writer.CloseWithError(p.repo.CopyBlob(writer, o.entry.ID)) }()
		return reader, nil
	}
	// Opening checks the whole blob, which the ranges of one file should pay for once.
	blob, err := p.blobs.get(o.entry.ID, func() (*gitstore.Blob, error) { return p.repo.OpenBlob(o.entry.ID) })
	if err != nil {
		return nil, err
	}
	return io.NopCloser(io.NewSectionReader(blob, offset, max(min(limit, o.size-offset), 0))), nil
}

func (o *object) SetModTime(context.Context, time.Time) error { return errReadOnly }
func (o *object) Remove(context.Context) error                { return errReadOnly }

func (o *object) Update(context.Context, io.Reader, fs.ObjectInfo, ...fs.OpenOption) error {
	return errReadOnly
}
