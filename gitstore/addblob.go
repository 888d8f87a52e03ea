package gitstore

import (
	"bytes"
	"io"
	"os"
	"runtime"

	"github.com/go-git/go-git/v5/plumbing"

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
