package remotes

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/rclone/rclone/fs"
	rclonehash "github.com/rclone/rclone/fs/hash"
	"github.com/rclone/rclone/lib/encoder"

	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/secrets"
	"github.com/datamirror/datamirror/mirror/state"
)

// Remote is an open rclone remote. It implements mirror.Source, and never writes.
type Remote struct {
	backend
	fs       fs.Fs
	traits   mirror.Traits
	scrubber secrets.Scrubber
	checksum rclonehash.Type
	// prefix leads from the root of fs to that of the remote, in rclone's spelling.
	prefix string

	localRoot    string
	localListing sync.Mutex
	turns        *turns
}

// Traits implements mirror.Source.
func (r *Remote) Traits() mirror.Traits { return r.traits }

// Close ends the connections.
func (r *Remote) Close() {
	if shutdown := r.fs.Features().Shutdown; shutdown != nil {
		_ = shutdown(context.Background()) // nothing was written
	}
}

// Rclone spells some characters differently within a name; a full-width slash would otherwise become a real one.
func (r *Remote) toRclone(path string) string {
	if r.rawNames && !isPlain(path) {
		path = encoder.EncodeRaw.ToStandardPath(path)
	}
	return strings.TrimSuffix(r.prefix+path, "/")
}

func (r *Remote) fromRclone(path string) string {
	if path = strings.TrimPrefix(path, r.prefix); r.rawNames && !isPlain(path) {
		return encoder.EncodeRaw.FromStandardPath(path)
	}
	return path
}

// isPlain spares the usual name the translation.
func isPlain(path string) bool {
	return !strings.ContainsFunc(path, func(r rune) bool { return r < ' ' || r > '~' })
}

// List implements mirror.Source.
func (r *Remote) List(ctx context.Context, dir string, flat bool, visit func(mirror.Object) error) error {
	answered := r.turns.take()
	defer answered()
	var visitErr error
	page := func(entries fs.DirEntries) error {
		answered()
		for _, entry := range entries {
			listed := mirror.Object{Path: r.fromRclone(entry.Remote()), IsDir: true}
			if object, isFile := entry.(fs.Object); isFile {
				listed.IsDir, listed.Stamp, listed.Handle = false, r.stamp(ctx, object), object
			}
			if listed.Path == dir || strings.HasSuffix(listed.Path, "/") && !listed.IsDir {
				continue // a folder's marker
			}
			if visitErr = visit(listed); visitErr != nil {
				return visitErr
			}
		}
		return nil
	}
	err := r.listPages(ctx, dir, flat, page)
	if visitErr != nil {
		return visitErr
	}
	return r.translate(err)
}

func (r *Remote) listPages(ctx context.Context, dir string, flat bool, page fs.ListRCallback) (err error) {
	var entries fs.DirEntries
	switch features := r.fs.Features(); {
	case flat:
		return features.ListR(ctx, r.toRclone(dir), page)
	case r.localRoot != "":
		entries, err = r.listLocal(ctx, dir)
	case features.ListP != nil:
		return features.ListP(ctx, r.toRclone(dir), page)
	default:
		entries, err = r.fs.List(ctx, r.toRclone(dir))
	}
	if err != nil {
		return err
	}
	return page(entries)
}

// offline is a context in which no request can be made.
var offline = func() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}()

func (r *Remote) stamp(ctx context.Context, object fs.Object) state.Stamp {
	stamp := state.Stamp{Size: object.Size(), ModTime: object.ModTime(ctx).Truncate(r.timeGrain).UnixNano()}
	if r.checksum != rclonehash.None {
		// S3 would make a request for each listed object whose ETag is no MD5. No checksum is an answer too.
		stamp.Checksum, _ = object.Hash(offline, r.checksum)
	}
	return stamp
}

// Stat implements mirror.Source.
func (r *Remote) Stat(ctx context.Context, path string) (mirror.Object, error) {
	defer r.turns.take()()
	object, err := r.fs.NewObject(ctx, r.toRclone(path))
	if err == nil && r.lazyObjects {
		_, err = fs.GetMetadata(ctx, object)
	}
	if err != nil {
		return mirror.Object{}, r.translate(err)
	}
	return mirror.Object{Path: path, Stamp: r.stamp(ctx, object), Handle: object}, nil
}

// Open implements mirror.Source.
func (r *Remote) Open(ctx context.Context, wanted mirror.Object, part mirror.Part) (_ io.ReadCloser, _ state.Stamp, err error) {
	var options []fs.OpenOption
	if part != (mirror.Part{}) {
		// Rclone drops the range of an object whose size it does not know.
		if wanted, err = r.Stat(ctx, wanted.Path); err != nil {
			return nil, state.Stamp{}, err
		}
		options = append(options, &fs.RangeOption{Start: part.Start, End: part.Start + part.Length - 1})
	}
	defer r.turns.take()()
	object, described := wanted.Handle.(fs.Object)
	if !described {
		if object, err = r.fs.NewObject(ctx, r.toRclone(wanted.Path)); err != nil {
			return nil, state.Stamp{}, r.translate(err)
		}
	}
	content, err := object.Open(ctx, options...)
	if err != nil {
		if err = r.translate(err); errors.Is(err, mirror.ErrAbsent) && !r.lazyObjects {
			// On GCS this is what opening a replaced version gives. The retry asks for the name.
			err = errChanged
		}
		return nil, state.Stamp{}, err
	}
	b := &body{ReadCloser: content, remote: r, ctx: ctx, path: wanted.Path, stamp: r.stamp(ctx, object)}
	return b, b.stamp, nil
}
