package pack

import (
	"bytes"
	"cmp"
	"crypto/sha1"
	"encoding/binary"
	"slices"
	"sort"
)

const (
	idSize      = len(ID{})
	indexMagic  = "\xfftOc\x00\x00\x00\x02"
	fanoutAt    = len(indexMagic)
	idsAt       = fanoutAt + 256*4
	largeOffset = 1 << 31
)

// index is the content of a version 2 .idx file. It is searched where it lies,
// since go-git's reader would first load every index of the repository whole.
type index struct {
	data  []byte
	count int
}

func parseIndex(data []byte) (index, error) {
	if len(data) < idsAt+2*idSize || !bytes.HasPrefix(data, []byte(indexMagic)) {
		return index{}, ErrIndexDamaged
	}
	x := index{data: data}
	for first := range 256 {
		if x.fanout(first) < x.count {
			return index{}, ErrIndexDamaged
		}
		x.count = x.fanout(first)
	}
	if len(data) < idsAt+x.count*(idSize+8)+2*idSize {
		return index{}, ErrIndexDamaged
	}
	return x, nil
}

func (x index) uint32At(at int) uint32 { return binary.BigEndian.Uint32(x.data[at:]) }

// fanout is the number of ids whose first byte is at most first.
func (x index) fanout(first int) int {
	if first < 0 {
		return 0
	}
	return int(x.uint32At(fanoutAt + 4*first))
}

func (x index) id(i int) ID      { return ID(x.data[idsAt+i*idSize:]) }
func (x index) crc(i int) uint32 { return x.uint32At(idsAt + x.count*idSize + 4*i) }

// offset is -1 where a damaged index points outside itself.
func (x index) offset(i int) int64 {
	offsetsAt := idsAt + x.count*(idSize+4)
	small := x.uint32At(offsetsAt + 4*i)
	if small < largeOffset {
		return int64(small)
	}
	at := offsetsAt + 4*x.count + 8*int(small-largeOffset)
	if at+8 > len(x.data) {
		return -1
	}
	return int64(binary.BigEndian.Uint64(x.data[at:]))
}

// search returns the position of the first id that is not below id, and whether it is id.
func (x index) search(id ID) (int, bool) {
	low, high := x.fanout(int(id[0])-1), x.fanout(int(id[0]))
	i, found := sort.Find(high-low, func(i int) int {
		return bytes.Compare(id[:], x.data[idsAt+(low+i)*idSize:][:idSize])
	})
	return low + i, found
}

// Entry is where one object lies in a pack.
type Entry struct {
	ID     ID
	crc    uint32
	Offset int64
}

func encodeIndex(entries []Entry, packSum ID) []byte {
	slices.SortFunc(entries, func(a, b Entry) int {
		if order := cmp.Compare(binary.BigEndian.Uint64(a.ID[:]), binary.BigEndian.Uint64(b.ID[:])); order != 0 {
			return order
		}
		return bytes.Compare(a.ID[:], b.ID[:])
	})
	out := append(make([]byte, 0, idsAt+len(entries)*(idSize+8)+2*idSize), indexMagic...)
	for first, count := 0, 0; first < 256; first++ {
		for count < len(entries) && int(entries[count].ID[0]) == first {
			count++
		}
		out = binary.BigEndian.AppendUint32(out, uint32(count))
	}
	for i := range entries {
		out = append(out, entries[i].ID[:]...)
	}
	for _, e := range entries {
		out = binary.BigEndian.AppendUint32(out, e.crc)
	}
	var large []byte
	for _, e := range entries {
		small := uint32(e.Offset)
		if e.Offset >= largeOffset {
			small = largeOffset + uint32(len(large)/8)
			large = binary.BigEndian.AppendUint64(large, uint64(e.Offset))
		}
		out = binary.BigEndian.AppendUint32(out, small)
	}
	out = append(append(out, large...), packSum[:]...)
	sum := sha1.Sum(out)
	return append(out, sum[:]...)
}
