// Package index reads and writes git's index file. go-git's version cannot
// read an index without a checksum, drops flags, and writes no cached trees.
package index

import (
	"bytes"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/gitstore/pack"
)

const (
	headerSize = 12
	// An entry starts with ten 32-bit numbers, an id and 16 bits of flags.
	fixedSize = 40 + sha1.Size + 2

	nameMask     = 0x0fff
	stageMask    = 0x3000
	extendedFlag = 0x4000

	skipWorkTreeFlag = 0x4000
	intentToAddFlag  = 0x2000
)

// ErrUnreadable covers a damaged index and the kinds that we do not read: split and sparse.
var ErrUnreadable = errors.New("unreadable index")

// Entry is one staged file.
type Entry struct {
	Path string
	ID   plumbing.Hash
	Mode uint32
	Stat disk.Stat

	flags, extended uint16
}

// Skipped reports whether the file is deliberately absent from the work tree.
func (e *Entry) Skipped() bool { return e.extended&skipWorkTreeFlag != 0 }

// Skip marks the file as deliberately absent from the work tree.
func (e *Entry) Skip() { e.extended |= skipWorkTreeFlag }

// Committable is false for one side of a conflict, and for a file that is only announced.
func (e *Entry) Committable() bool { return e.flags&stageMask == 0 && e.extended&intentToAddFlag == 0 }

func (e *Entry) numbers() [10]*uint32 {
	s := &e.Stat
	return [...]*uint32{&s.ChangeSec, &s.ChangeNano, &s.ModSec, &s.ModNano, &s.Device, &s.Inode, &e.Mode, &s.UID, &s.GID, &s.Size}
}

// Decode reads an index of version 2, 3 or 4. Its extensions are caches, and are dropped.
func Decode(data []byte) ([]Entry, error) {
	if len(data) < headerSize+sha1.Size || string(data[:7]) != "DIRC\x00\x00\x00" || data[7] < 2 || data[7] > 4 {
		return nil, ErrUnreadable
	}
	body, sum := data[:len(data)-sha1.Size], [sha1.Size]byte(data[len(data)-sha1.Size:])
	count := int(binary.BigEndian.Uint32(data[8:]))
	if skipHash := sum == [sha1.Size]byte{}; !skipHash && sum != sha1.Sum(body) || count > len(body)/fixedSize {
		return nil, ErrUnreadable
	}
	entries, rest, previous := make([]Entry, count), body[headerSize:], ""
	for i := range entries {
		n := entries[i].decode(rest, data[7] == 4, previous)
		if n < 0 {
			return nil, ErrUnreadable
		}
		rest, previous = rest[n:], entries[i].Path
	}
	for len(rest) >= 8 {
		if optional := rest[0] >= 'A' && rest[0] <= 'Z'; !optional {
			return nil, ErrUnreadable
		}
		rest = rest[min(len(rest), 8+int(binary.BigEndian.Uint32(rest[4:]))):]
	}
	return entries, nil
}

// decode returns the entry's length, or -1.
func (e *Entry) decode(data []byte, sharesPrefix bool, previous string) int {
	if len(data) < fixedSize+2 {
		return -1
	}
	for i, number := range e.numbers() {
		*number = binary.BigEndian.Uint32(data[4*i:])
	}
	copy(e.ID[:], data[40:])
	n, flags := fixedSize, binary.BigEndian.Uint16(data[fixedSize-2:])
	e.flags = flags &^ (nameMask | extendedFlag)
	if flags&extendedFlag != 0 {
		e.extended, n = binary.BigEndian.Uint16(data[n:]), n+2
	}
	drop := len(previous)
	if sharesPrefix {
		distance, length := pack.ParseDistance(data[n:], int64(len(previous)))
		if length == 0 {
			return -1
		}
		drop, n = int(distance), n+length
	}
	length := bytes.IndexByte(data[n:], 0)
	if length < 0 {
		return -1
	}
	e.Path = previous[:len(previous)-drop] + string(data[n:n+length])
	if n += length + 1; !sharesPrefix {
		n = (n + 7) &^ 7
	}
	if n > len(data) {
		return -1
	}
	return n
}

// Tree is a folder whose entries are known to make a stored tree, which spares git from comparing them.
type Tree struct {
	Name     string
	Entries  int
	ID       plumbing.Hash // zero if no stored tree matches
	Subtrees []Tree
}

// Encode writes an index of entries, which are sorted by path.
func Encode(entries []Entry, root Tree) []byte {
	out := append(make([]byte, 0, 4096+len(entries)*(fixedSize+48)), "DIRC\x00\x00\x00\x02"...)
	out = binary.BigEndian.AppendUint32(out, uint32(len(entries)))
	var padding [8]byte
	for i := range entries {
		e, start := &entries[i], len(out)
		for _, number := range e.numbers() {
			out = binary.BigEndian.AppendUint32(out, *number)
		}
		out = append(out, e.ID[:]...)
		flags := e.flags | uint16(min(len(e.Path), nameMask))
		if e.extended == 0 {
			out = binary.BigEndian.AppendUint16(out, flags)
		} else {
			out[7] = 3
			out = binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(out, flags|extendedFlag), e.extended)
		}
		out = append(out, e.Path...)
		out = append(out, padding[(len(out)-start)%8:]...)
	}
	trees := root.appendTo(nil)
	out = append(binary.BigEndian.AppendUint32(append(out, "TREE"...), uint32(len(trees))), trees...)
	sum := sha1.Sum(out)
	return append(out, sum[:]...)
}

func (t Tree) appendTo(out []byte) []byte {
	if t.ID.IsZero() {
		out = fmt.Appendf(out, "%s\x00-1 %d\n", t.Name, len(t.Subtrees))
	} else {
		out = append(fmt.Appendf(out, "%s\x00%d %d\n", t.Name, t.Entries, len(t.Subtrees)), t.ID[:]...)
	}
	for _, subtree := range t.Subtrees {
		out = subtree.appendTo(out)
	}
	return out
}

// ByPath orders entries as git does. A stable sort keeps the sides of a conflict in order.
func ByPath(a, b Entry) int { return strings.Compare(a.Path, b.Path) }
