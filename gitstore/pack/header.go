package pack

import (
	"encoding/binary"
	"errors"

	"github.com/go-git/go-git/v5/plumbing"
)

const (
	packHeaderSize = 12
	maxEntryHeader = 10 + idSize
)

// Link is the header of one entry: a whole object, or a delta on the entry at base.
type Link struct {
	Type plumbing.ObjectType
	// Size is the inflated length of the entry's data.
	Size   int64
	Offset int64

	data, base int64
}

var errHeader = errors.New("malformed entry header")

// parseLink reads the header at the start of raw. A delta that names its base by id returns that id.
func parseLink(raw []byte, offset int64) (link Link, baseID ID, err error) {
	if len(raw) == 0 {
		return link, baseID, errHeader
	}
	link = Link{Type: plumbing.ObjectType(raw[0] >> 4 & 7), Size: int64(raw[0] & 15), Offset: offset}
	n := 1
	if raw[0]&0x80 != 0 {
		high, length := binary.Uvarint(raw[1:])
		if length <= 0 || high >= 1<<56 {
			return link, baseID, errHeader
		}
		link.Size, n = link.Size|int64(high)<<4, 1+length
	}
	switch link.Type {
	case plumbing.OFSDeltaObject:
		distance, length := ParseDistance(raw[n:], offset)
		if length == 0 {
			return link, baseID, errHeader
		}
		link.base, n = offset-distance, n+length
	case plumbing.REFDeltaObject:
		if len(raw) < n+idSize {
			return link, baseID, errHeader
		}
		n += copy(baseID[:], raw[n:])
	}
	link.data = offset + int64(n)
	return link, baseID, nil
}

// appendHeader encodes an entry's header. A delta's base starts distance bytes before it.
func appendHeader(out []byte, kind plumbing.ObjectType, size, distance int64) []byte {
	if kind.IsDelta() {
		kind = plumbing.OFSDeltaObject
	}
	first := byte(kind)<<4 | byte(size&15)
	if size < 16 {
		out = append(out, first)
	} else {
		out = binary.AppendUvarint(append(out, first|0x80), uint64(size>>4))
	}
	if !kind.IsDelta() {
		return out
	}
	var digits [10]byte
	at := len(digits) - 1
	digits[at] = byte(distance & 0x7f)
	for distance >>= 7; distance > 0; distance >>= 7 {
		distance--
		at--
		digits[at] = 0x80 | byte(distance&0x7f)
	}
	return append(out, digits[at:]...)
}

// ParseDistance reads a number as git writes a delta's distance from its base, and
// returns how many bytes it took. That is zero if raw ends within it, or it exceeds limit.
func ParseDistance(raw []byte, limit int64) (distance int64, length int) {
	distance = -1
	for i, b := range raw {
		if distance = (distance+1)<<7 | int64(b&0x7f); distance > limit {
			break
		} else if b&0x80 == 0 {
			return distance, i + 1
		}
	}
	return 0, 0
}
