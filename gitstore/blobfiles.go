package gitstore

import (
	"bytes"
	"errors"
	"io"
	"os"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/zeebo/xxh3"

	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/gitstore/pack"
)

// QuickSum is the XXH3-128 of a blob's content. It shows that a work-tree file
// is intact ten times faster than its id does. The zero value means "not known".
type QuickSum [16]byte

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
