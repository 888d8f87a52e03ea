package state

import (
	"encoding/binary"
	"slices"
)

// Piece is a part of a large file's version that has reached its staged file.
type Piece struct {
	Path string
	Stamp
	Start, Length int64
	// Sum is the XXH3 of its bytes.
	Sum uint64
}

const pieceHead = 3 * 8

// RecordPiece notes a piece. Ready must have succeeded.
func (st *Staging) RecordPiece(piece Piece) {
	st.addPiece(piece)
	var head []byte
	for _, number := range [...]uint64{uint64(piece.Start), uint64(piece.Length), piece.Sum} {
		head = binary.LittleEndian.AppendUint64(head, number)
	}
	st.record(pieceEntry, head, &Fingerprint{Path: piece.Path, Stamp: piece.Stamp})
}

func decodePiece(head []byte, of Fingerprint) Piece {
	number := func(i int) uint64 { return binary.LittleEndian.Uint64(head[8*i:]) }
	return Piece{of.Path, of.Stamp, int64(number(0)), int64(number(1)), number(2)}
}

func (st *Staging) addPiece(piece Piece) {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.pieces[piece.Path] = append(st.pieces[piece.Path], piece)
}

// Pieces returns those that were noted for one version of a path.
func (st *Staging) Pieces(path string, stamp Stamp) []Piece {
	st.mu.Lock()
	defer st.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(st.pieces[path]), func(piece Piece) bool { return piece.Stamp != stamp })
}

// HasPieces reports whether any version of a path has some.
func (st *Staging) HasPieces(path string) bool {
	st.mu.Lock()
	defer st.mu.Unlock()
	return len(st.pieces[path]) > 0
}

// ForgetPieces makes a path's next download start from its first byte.
func (st *Staging) ForgetPieces(path string) {
	if st.HasPieces(path) {
		st.dropPieces(path)
		st.record(restartEntry, nil, &Fingerprint{Path: path})
	}
}

func (st *Staging) dropPieces(path string) {
	st.mu.Lock()
	defer st.mu.Unlock()
	delete(st.pieces, path)
}
