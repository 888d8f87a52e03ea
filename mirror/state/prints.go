package state

import (
	"encoding/binary"
	"slices"
	"strings"
)

// Fingerprints are sorted by path. There is one for each data file, so they are
// kept apart from the Dataset and in an encoding that loads ten times faster than gob.
type Fingerprints []Fingerprint

// Find returns the fingerprint of a path, or nil.
func (f Fingerprints) Find(path string) *Fingerprint {
	i, found := slices.BinarySearchFunc(f, path, func(print Fingerprint, path string) int { return strings.Compare(print.Path, path) })
	if !found {
		return nil
	}
	return &f[i]
}

// Fingerprints returns those that are remembered for a dataset.
func (s Store) Fingerprints(dataset string) Fingerprints {
	return decodePrints(read(s.path(dataset, printsSuffix)))
}

// SaveFingerprints replaces those of a dataset. They are sorted by path.
func (s Store) SaveFingerprints(dataset string, prints []*Fingerprint) error {
	data := make([]byte, 0, len(prints)*144)
	for i := range prints {
		data = prints[i].appendTo(data)
	}
	return s.write(s.path(dataset, printsSuffix), data)
}

// A record is the blob, three numbers, two flags, two lengths and the sum; then the path and the checksum.
const recordHead = 20 + 3*8 + 2 + 2*2 + 16

func (f *Fingerprint) appendTo(data []byte) []byte {
	data = append(data, f.Blob[:]...)
	for _, number := range [...]int64{f.Size, f.ModTime, f.FetchedAt} {
		data = binary.LittleEndian.AppendUint64(data, uint64(number))
	}
	for _, flag := range [...]bool{f.Verified, f.Settled} {
		if data = append(data, 0); flag {
			data[len(data)-1] = 1
		}
	}
	data = binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(data, uint16(len(f.Path))), uint16(len(f.Checksum)))
	return append(append(append(data, f.Sum[:]...), f.Path...), f.Checksum...)
}

// decodePrints stops at a record that is cut short.
func decodePrints(data []byte) Fingerprints {
	text, prints := string(data), make(Fingerprints, 0, len(data)/112)
	for at := 0; at+recordHead <= len(data); {
		head := data[at:]
		number := func(i int) int64 { return int64(binary.LittleEndian.Uint64(head[20+8*i:])) }
		pathEnd := at + recordHead + int(binary.LittleEndian.Uint16(head[46:]))
		end := pathEnd + int(binary.LittleEndian.Uint16(head[48:]))
		if end > len(data) {
			break
		}
		prints = append(prints, Fingerprint{
			Path: text[at+recordHead : pathEnd], Blob: [20]byte(head), Sum: [16]byte(head[50:]), Stamp: Stamp{number(0), number(1), text[pathEnd:end]},
			FetchedAt: number(2), Verified: head[44] == 1, Settled: head[45] == 1,
		})
		at = end
	}
	return prints
}
