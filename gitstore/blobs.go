package gitstore

import (
	"bytes"
	"errors"
	"io"
	"os"
	"runtime"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/zeebo/xxh3"

	"github.com/datamirror/datamirror/gitstore/delta"
	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/gitstore/pack"
)

const largeBlob = 4 << 20

// Storing is bound by the processor, so downloads take turns at it; that keeps
// memory level however many run. A large file can touch 200 MB while it is matched.
var (
	smallTurns = make(chan struct{}, 2*runtime.GOMAXPROCS(0))
	largeTurns = make(chan struct{}, 2)
)

// QuickSum is the XXH3-128 of a blob's content. It shows that a work-tree file
// is intact ten times faster than its id does. The zero value means "not known".
type QuickSum [16]byte

// Version is a file's new content.
type Version struct {
	// Path is where the file lies in the tree, and Old is its blob there now, if any.
	Path string
	Old  ID
	// OldSum is the old content's QuickSum, if known.
	OldSum QuickSum

	ID ID
	// File holds the content. Data is the same, if that is in memory.
	File string
	Data []byte
}

// AddBlob stores a version, as a delta on the old one where that pays, and counts the lines that differ.
func (b *Batch) AddBlob(v Version) (counts delta.Counts, err error) {
	target := &disk.View{Data: v.Data}
	var whole io.Reader = bytes.NewReader(v.Data)
	if v.Data == nil {
		if target, err = disk.OpenView(v.File); err != nil {
			return counts, err
		}
		defer target.Close()
		file, err := os.Open(v.File)
		if err != nil {
			return counts, err
		}
		defer file.Close()
		whole = file
	}
	object := pack.Object{ID: v.ID, Type: plumbing.BlobObject, Size: int64(len(target.Data))}
	oldSize, _ := b.repo.BlobSize(v.Old) // a damaged old version is dealt with below
	turns := smallTurns
	if max(object.Size, oldSize) >= largeBlob {
		turns = largeTurns
	}
	turns <- struct{}{}
	defer func() { <-turns }()

	changes := &disk.Spool{Dir: b.repo.packs.dir}
	defer changes.Close()
	matched := !v.Old.IsZero() && b.repo.withContent(v.Path, v.Old, v.OldSum, func(base *disk.View) (err error) {
		changes.Close() // an earlier try may have left part of a delta
		var out io.Writer = untilPointless{changes, object.Size}
		if len(base.Data) > delta.MaxSize || object.Size > delta.MaxSize {
			out = io.Discard
		}
		counts, err = delta.Lines(out, base, target)
		return err
	}) == nil
	if !matched {
		// Nothing about the old version may keep the new one from being stored.
		var lines delta.LineCounter
		_, _ = target.WriteTo(&lines)
		counts = delta.Counts{Added: lines.Lines()}
		return counts, b.add(object, whole, ID{}, &disk.Spool{})
	}
	return counts, b.add(object, whole, v.Old, changes)
}

// untilPointless stops keeping a delta once it is too large to be used.
type untilPointless struct {
	delta      *disk.Spool
	objectSize int64
}

func (u untilPointless) Write(p []byte) (int, error) {
	if !worthwhile(u.delta.Size(), u.objectSize) {
		return len(p), nil
	}
	return u.delta.Write(p)
}

// ReadFile writes the blob id, which lies at path in the tree, to w, and may
// call start again to begin anew. It prefers the work tree, which is not deflated.
func (r *Repo) ReadFile(path string, id ID, start func() io.Writer) error {
	smallTurns <- struct{}{}
	defer func() { <-smallTurns }()
	if r.withWorkFile(path, id, QuickSum{}, func(view *disk.View) error { return writing(view)(start()) }) == nil {
		return nil
	}
	return r.CopyBlob(start(), id)
}

func (r *Repo) withWorkFile(path string, id ID, sum QuickSum, use func(*disk.View) error) error {
	return withFile(r.WorkPath(path), func(view *disk.View) error {
		if known := sum != (QuickSum{}); known && quickSum(view) != sum || !known && viewID(view) != id {
			return disk.ErrChanged
		}
		return use(view)
	})
}

// CountLines returns the lines of the blob id at path, or zero if it cannot be read.
func (r *Repo) CountLines(path string, id ID) int64 {
	var counter delta.LineCounter
	if r.ReadFile(path, id, func() io.Writer { counter = delta.LineCounter{}; return &counter }) != nil {
		return 0
	}
	return counter.Lines()
}

// withContent calls use with a blob's bytes: from the work tree if the file
// there is intact, else from the store. So use may be called twice.
func (r *Repo) withContent(path string, id ID, sum QuickSum, use func(*disk.View) error) error {
	if r.withWorkFile(path, id, sum, use) == nil {
		return nil
	}
	return r.withCopy(r.packs.dir, id, use)
}

// withCopy calls use with a blob's bytes, which for a large one lie in a file in dir meanwhile.
func (r *Repo) withCopy(dir string, id ID, use func(*disk.View) error) error {
	size, err := r.BlobSize(id)
	if err != nil {
		return err
	}
	if size < largeBlob {
		content := bytes.NewBuffer(make([]byte, 0, size))
		if err := r.CopyBlob(content, id); err != nil {
			return err
		}
		return use(&disk.View{Data: content.Bytes()})
	}
	temp, err := os.CreateTemp(dir, pack.TempPrefix)
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	if err := errors.Join(r.CopyBlob(temp, id), temp.Close()); err != nil {
		return err
	}
	return withFile(temp.Name(), use)
}

func withFile(path string, use func(*disk.View) error) error {
	view, err := disk.OpenView(path)
	if err != nil {
		return err
	}
	defer view.Close()
	return view.Steady(func() error { return use(view) })
}

func quickSum(view *disk.View) QuickSum {
	hash := xxh3.New()
	_, _ = view.WriteTo(hash) // a hash takes every write
	return hash.Sum128().Bytes()
}

func viewID(view *disk.View) ID {
	check := newCheck(plumbing.BlobObject, int64(len(view.Data)))
	_, _ = view.WriteTo(check) // a hash takes every write
	return ID(check.Sum(nil))
}

// HashFile returns the id that the file at path would have as a blob.
func HashFile(path string) (id ID, err error) {
	err = withFile(path, func(view *disk.View) error {
		id = viewID(view)
		return nil
	})
	return id, err
}

// WriteBlob writes a blob to a file at path.
func (r *Repo) WriteBlob(path string, id ID) error {
	file, err := r.Sharing.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(r.CopyBlob(file, id), file.CloseBackdated())
}
