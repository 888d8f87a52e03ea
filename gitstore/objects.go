package gitstore

import (
	"crypto/sha1"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"

	"github.com/datamirror/datamirror/gitstore/delta"
	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/gitstore/pack"
)

// Blob is a file's content, checked against its id. It has Size, ReadAt and
// WriteTo, is safe for concurrent use, and needs no closing.
type Blob = delta.Content

// ErrMissing says that the repository lacks an object.
var ErrMissing = errors.New("missing from the repository")

// NewBlobHash returns the hash that gives content of the given size its id.
func NewBlobHash(size int64) hash.Hash { return newCheck(plumbing.BlobObject, size) }

// newCheck is plain SHA-1. Looking for crafted collisions as well takes half as long
// again; `git fsck` does that for an auditor, and a sync has the QuickSum to tell twins apart.
func newCheck(kind plumbing.ObjectType, size int64) hash.Hash {
	h := sha1.New()
	_, _ = fmt.Fprintf(h, "%s %d\x00", kind, size)
	return h
}

func idOf(kind plumbing.ObjectType, data []byte) ID {
	h := newCheck(kind, int64(len(data)))
	_, _ = h.Write(data)
	return ID(h.Sum(nil))
}

// Has reports whether an object is stored.
func (r *Repo) Has(id ID) bool {
	p, _ := r.packs.find(id)
	return p != nil || disk.Exists(r.loosePath(id))
}

func (r *Repo) loosePath(id ID) string {
	name := id.String()
	return r.path("objects/" + name[:2] + "/" + name[2:])
}

// stored is an object that was found but not read yet: in a pack, or loose.
type stored struct {
	kind plumbing.ObjectType

	pack   *pack.Pack
	reader *pack.Reader
	chain  []pack.Link

	file      *os.File
	loose     *objfile.Reader
	looseSize int64
}

// locate looks again after a miss, since a gc or a compaction may be moving the object.
func (r *Repo) locate(id ID) (*stored, error) {
	for range 3 {
		if p, offset := r.packs.find(id); p != nil {
			return openPacked(p, offset)
		}
		if object, err := openLoose(r.loosePath(id)); !errors.Is(err, fs.ErrNotExist) {
			return object, err
		}
		if err := r.packs.refresh(); err != nil {
			return nil, err
		}
	}
	return nil, ErrMissing
}

func openPacked(p *pack.Pack, offset int64) (_ *stored, err error) {
	object := &stored{pack: p, reader: p.Reader()}
	if object.chain, err = object.reader.Chain(offset); err != nil {
		object.close()
		return nil, err
	}
	object.kind = object.chain[0].Type
	return object, nil
}

func openLoose(path string) (_ *stored, err error) {
	object := &stored{}
	if object.file, err = os.Open(path); err != nil {
		return nil, err
	}
	if object.loose, err = objfile.NewReader(object.file); err == nil {
		object.kind, object.looseSize, err = object.loose.Header()
	}
	if err != nil {
		object.close()
		return nil, err
	}
	return object, nil
}

func (s *stored) close() {
	if s.reader != nil {
		s.reader.Close()
	} else {
		_ = s.file.Close()
	}
}

func (s *stored) size() (int64, error) {
	if s.reader == nil {
		return s.looseSize, nil
	}
	return s.reader.ObjectSize(s.chain[len(s.chain)-1].Offset)
}

func (s *stored) writeLoose(w io.Writer) error {
	_, err := io.Copy(w, s.loose)
	return err
}

// withObject calls use with the object, which must be of the given kind unless that is AnyObject.
func (r *Repo) withObject(id ID, kind plumbing.ObjectType, use func(*stored) error) error {
	object, err := r.locate(id)
	if err == nil {
		defer object.close()
		if kind != plumbing.AnyObject && object.kind != kind {
			return fmt.Errorf("object %s is a %s, not a %s", id, object.kind, kind)
		}
		err = use(object)
	}
	if err != nil {
		return fmt.Errorf("object %s: %w", id, err)
	}
	return nil
}

func (r *Repo) content(object *stored) (*delta.Content, error) {
	if object.reader == nil {
		return delta.Whole(object.looseSize, object.writeLoose)
	}
	return r.cache.build(object)
}

// checked passes what write produces to w, and fails at the end unless it is the object id.
func checked(w io.Writer, id ID, kind plumbing.ObjectType, size int64, write func(io.Writer) error) error {
	check := newCheck(kind, size)
	if err := write(io.MultiWriter(w, check)); err != nil {
		return err
	}
	if ID(check.Sum(nil)) != id {
		return errors.New("the stored content does not match its id")
	}
	return nil
}

func writing(source io.WriterTo) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := source.WriteTo(w)
		return err
	}
}

// OpenBlob returns a blob for random access. Versions of one file that are
// opened one after another, oldest first, share most of the work.
func (r *Repo) OpenBlob(id ID) (*Blob, error) {
	blob, err := r.SkimBlob(id)
	if err == nil {
		err = CheckBlob(id, blob)
	}
	return blob, err
}

// SkimBlob is OpenBlob without the hash, which costs more than building a version from
// its neighbour. Only zlib's checksums guard the content, so pass CheckBlob what you report.
func (r *Repo) SkimBlob(id ID) (blob *Blob, err error) {
	err = r.withObject(id, plumbing.BlobObject, func(object *stored) error {
		blob, err = r.content(object)
		return err
	})
	return blob, err
}

// CheckBlob fails unless blob is the content that id names.
func CheckBlob(id ID, blob *Blob) error {
	if err := checked(io.Discard, id, plumbing.BlobObject, blob.Size(), writing(blob)); err != nil {
		return fmt.Errorf("object %s: %w", id, err)
	}
	return nil
}

// CopyBlob streams a blob to w. If the content turns out damaged, the error comes after the bytes.
func (r *Repo) CopyBlob(w io.Writer, id ID) error {
	return r.withObject(id, plumbing.BlobObject, func(object *stored) error { return r.copyObject(w, id, object) })
}

func (r *Repo) copyObject(w io.Writer, id ID, object *stored) error {
	switch len(object.chain) {
	case 0:
		return checked(w, id, object.kind, object.looseSize, object.writeLoose)
	case 1:
		whole := object.chain[0]
		return checked(w, id, object.kind, whole.Size, func(w io.Writer) error { return object.reader.WriteWhole(w, whole) })
	}
	content, err := r.content(object)
	if err != nil {
		return err
	}
	return checked(w, id, object.kind, content.Size(), writing(content))
}

// BlobSize returns a blob's length without reading it.
func (r *Repo) BlobSize(id ID) (int64, error) { return r.objectSize(id, plumbing.BlobObject) }

// objectSize is zero for the zero id.
func (r *Repo) objectSize(id ID, kind plumbing.ObjectType) (size int64, err error) {
	if id.IsZero() {
		return 0, nil
	}
	err = r.withObject(id, kind, func(object *stored) error {
		size, err = object.size()
		return err
	})
	return size, err
}

// readText reads a whole commit or tree.
func (r *Repo) readText(id ID, kind plumbing.ObjectType) (string, error) {
	var text strings.Builder
	err := r.withObject(id, kind, func(object *stored) error {
		text.Grow(int(min(object.sizeHint(), 64<<20)))
		return r.copyObject(&text, id, object)
	})
	return text.String(), err
}

func (s *stored) sizeHint() int64 {
	if s.reader == nil {
		return max(s.looseSize, 0)
	}
	return s.chain[0].Size + s.chain[0].Size/16
}

func (r *Repo) looseObjects() (ids []ID) {
	for _, file := range r.glob("objects/??/*") {
		if id, ok := ParseID(filepath.Base(filepath.Dir(file)) + filepath.Base(file)); ok {
			ids = append(ids, id)
		}
	}
	return ids
}
