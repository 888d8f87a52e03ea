package pack

import (
	"bytes"
	"cmp"
	"crypto/sha1"
	"errors"
	"io"
	"slices"
)

// Linked is an entry's header with its id.
type Linked struct {
	Link
	ID ID
	// Base is the position of a delta's base among the pack's links, and else -1.
	Base int
}

// Links returns every entry in the pack's own order. Following bases always ends at a whole object.
// With an error, the entries for which that is not so have no type and no base.
func (r *Reader) Links() (links []Linked, err error) {
	links = make([]Linked, 0, r.pack.index.count)
	for entry := range r.pack.Entries() {
		links = append(links, Linked{Link{Offset: entry.Offset}, entry.ID, -1})
	}
	slices.SortFunc(links, func(a, b Linked) int { return cmp.Compare(a.Offset, b.Offset) })
	for i := range links {
		link, linkErr := r.link(links[i].Offset)
		base, found := -1, true
		if linkErr == nil && link.Type.IsDelta() {
			base, found = slices.BinarySearchFunc(links, link.base, func(l Linked, offset int64) int { return cmp.Compare(l.Offset, offset) })
		}
		if !found {
			linkErr = r.pack.damaged(link.Offset, "the base of a delta is missing")
		} else if base >= i { // only a base that does not come first can close a loop
			_, linkErr = r.Chain(link.Offset)
		}
		if err = cmp.Or(err, linkErr); linkErr == nil {
			links[i].Link, links[i].Base = link, base
		}
	}
	return links, err
}

// ErrIndexDamaged says that a pack's index must be made again.
var ErrIndexDamaged = errors.New("not a version 2 index of this pack, or a damaged one")

// CheckSums reads the pack and its index through, and compares them with their trailers.
func (p *Pack) CheckSums() error {
	end := p.Size - int64(idSize)
	hash, trailer := sha1.New(), make([]byte, idSize)
	_, err := io.CopyBuffer(hash, io.NewSectionReader(p.file, 0, max(end, 0)), make([]byte, bufferSize))
	if err == nil {
		_, err = p.file.ReadAt(trailer, end)
	}
	if err != nil {
		return err
	}
	if !bytes.Equal(hash.Sum(nil), trailer) {
		return errors.New("the pack does not match its checksum")
	}
	body := p.index.data[:len(p.index.data)-idSize]
	if sum := sha1.Sum(body); !bytes.HasSuffix(p.index.data, sum[:]) || !bytes.HasSuffix(body, trailer) {
		return ErrIndexDamaged
	}
	return nil
}
