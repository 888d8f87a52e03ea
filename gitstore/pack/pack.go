// Package pack reads and writes git's pack files by streaming, which go-git
// cannot. Open reads one; a Writer makes one, and can carry entries over from
// others without inflating them.
package pack

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/datamirror/datamirror/gitstore/disk"
)

// ID is an object's hash.
type ID = plumbing.Hash

// Pack is an open pack with its index. It is safe for concurrent use, and
// stays readable when git deletes its files.
type Pack struct {
	// Path is the path of its files, less the extension.
	Path    string
	Size    int64
	ModTime time.Time

	file  *os.File
	view  *disk.View
	index index

	sortOnce sync.Once
	byOffset []located
}

// located ties an offset in the pack to a position in its index.
type located struct {
	offset   int64
	position int
}

// Open opens path.pack and path.idx.
func Open(path string) (*Pack, error) {
	file, err := os.Open(path + ".pack")
	if err != nil {
		return nil, err
	}
	p := &Pack{Path: path, file: file, view: &disk.View{}}
	if err := p.load(); err != nil {
		p.Close()
		return nil, fmt.Errorf("%s.idx: %w", path, err)
	}
	return p, nil
}

func (p *Pack) load() error {
	info, err := p.file.Stat()
	if err != nil {
		return err
	}
	p.Size, p.ModTime = info.Size(), info.ModTime()
	view, err := disk.OpenView(p.Path + ".idx")
	if err != nil {
		return err
	}
	p.view = view.Trimmed()
	p.index, err = parseIndex(p.view.Data)
	return err
}

// Close releases the files.
func (p *Pack) Close() {
	_ = p.file.Close()
	p.view.Close()
}

// Find returns the offset of an object.
func (p *Pack) Find(id ID) (offset int64, found bool) {
	i, found := p.index.search(id)
	if !found {
		return 0, false
	}
	return p.index.offset(i), true
}

// WithPrefix returns the ids that start with prefix.
func (p *Pack) WithPrefix(prefix []byte) (ids []ID) {
	var lowest ID
	copy(lowest[:], prefix)
	for i, _ := p.index.search(lowest); i < p.index.count; i++ {
		id := p.index.id(i)
		if !bytes.HasPrefix(id[:], prefix) {
			break
		}
		ids = append(ids, id)
	}
	return ids
}

// Entries yields every entry, in no useful order.
func (p *Pack) Entries() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for i := range p.index.count {
			if !yield(p.entry(i)) {
				return
			}
		}
	}
}

func (p *Pack) entry(position int) Entry {
	return Entry{ID: p.index.id(position), crc: p.index.crc(position), Offset: p.index.offset(position)}
}

// EntryAt returns the entry that starts at offset, and the offset of its end.
func (p *Pack) EntryAt(offset int64) (entry Entry, end int64, err error) {
	p.sortOnce.Do(func() {
		p.byOffset = make([]located, p.index.count)
		for i := range p.byOffset {
			p.byOffset[i] = located{p.index.offset(i), i}
		}
		slices.SortFunc(p.byOffset, func(a, b located) int { return cmp.Compare(a.offset, b.offset) })
	})
	i, found := slices.BinarySearchFunc(p.byOffset, offset, func(l located, offset int64) int { return cmp.Compare(l.offset, offset) })
	if !found {
		return Entry{}, 0, p.damaged(offset, "no object starts here")
	}
	end = p.Size - int64(idSize)
	if i+1 < len(p.byOffset) {
		end = p.byOffset[i+1].offset
	}
	return p.entry(p.byOffset[i].position), end, nil
}

// DamageError says that a pack does not hold what it should.
type DamageError struct {
	Path   string
	Offset int64
	Cause  any
}

func (e DamageError) Error() string {
	return fmt.Sprintf("%s.pack is damaged at byte %d: %v", e.Path, e.Offset, e.Cause)
}

func (p *Pack) damaged(offset int64, cause any) error { return DamageError{p.Path, offset, cause} }
