// Package delta writes and reads git's delta format. Lines makes the delta
// between two versions of a text file; Content reads a version without
// building each one before it.
package delta

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
)

// MaxSize is the largest base that a delta can address.
const MaxSize = 1<<32 - 1

const (
	copyFlag  = 0x80
	maxCopy   = 1<<24 - 1
	maxInsert = 0x7f
	flushAt   = 64 << 10
)

// ErrMalformed says that a delta does not fit its base or its own header.
var ErrMalformed = errors.New("malformed delta")

// Builder writes a delta, joining neighbouring copies and neighbouring inserts.
type Builder struct {
	w   io.Writer
	err error
	out []byte

	copyFrom, copyLength int
	// insertAt is where the length of the last instruction is in out, if that is an insert; else -1.
	insertAt int
}

// NewBuilder starts the delta from a base to a target of the given sizes.
func NewBuilder(w io.Writer, baseSize, targetSize int) *Builder {
	b := newBuilder(w)
	b.out = binary.AppendUvarint(binary.AppendUvarint(b.out, uint64(baseSize)), uint64(targetSize))
	return b
}

// newBuilder writes instructions with no header, for splice.
func newBuilder(w io.Writer) *Builder {
	return &Builder{w: w, out: make([]byte, 0, 256), insertAt: -1}
}

// splice appends what another builder wrote.
func (b *Builder) splice(instructions []byte) {
	b.endCopy()
	b.flush()
	b.insertAt = -1
	if b.err == nil {
		_, b.err = b.w.Write(instructions)
	}
}

// Copy appends length bytes of the base, starting at from.
func (b *Builder) Copy(from, length int) {
	if length == 0 {
		return
	}
	if from != b.copyFrom+b.copyLength {
		b.endCopy()
		b.copyFrom = from
	}
	b.copyLength += length
}

// Insert appends new bytes.
func (b *Builder) Insert(data []byte) {
	for len(data) > 0 {
		b.endCopy()
		if b.insertAt < 0 || b.out[b.insertAt] == maxInsert {
			b.flushIfFull()
			b.insertAt = len(b.out)
			b.out = append(b.out, 0)
		}
		n := min(len(data), maxInsert-int(b.out[b.insertAt]))
		b.out[b.insertAt] += byte(n)
		b.out, data = append(b.out, data[:n]...), data[n:]
	}
}

// Close writes what is left and returns the first error of the writer.
func (b *Builder) Close() error {
	b.endCopy()
	b.flush()
	return b.err
}

func (b *Builder) endCopy() {
	for b.copyLength > 0 {
		b.flushIfFull()
		n, opAt := min(b.copyLength, maxCopy), len(b.out)
		b.out = append(b.out, copyFlag)
		// Four bytes of offset, then three of length; a flag bit for each that is not zero.
		for bit, fields := 0, uint64(uint32(b.copyFrom))|uint64(n)<<32; fields != 0; bit, fields = bit+1, fields>>8 {
			if byte(fields) != 0 {
				b.out[opAt] |= 1 << bit
				b.out = append(b.out, byte(fields))
			}
		}
		b.copyFrom, b.copyLength, b.insertAt = b.copyFrom+n, b.copyLength-n, -1
	}
}

func (b *Builder) flushIfFull() {
	if len(b.out) >= flushAt {
		b.flush()
	}
}

func (b *Builder) flush() {
	if b.err == nil {
		_, b.err = b.w.Write(b.out)
	}
	b.out = b.out[:0]
}

// Sizes reads a delta's header.
func Sizes(delta io.ByteReader) (base, target int64, err error) {
	baseSize, baseErr := binary.ReadUvarint(delta)
	targetSize, targetErr := binary.ReadUvarint(delta)
	if baseErr != nil || targetErr != nil || int64(baseSize|targetSize) < 0 {
		return 0, 0, errors.Join(ErrMalformed, baseErr, targetErr)
	}
	return int64(baseSize), int64(targetSize), nil
}

// instruction is a copy of length bytes from the base, or an insert if literal is set.
type instruction struct {
	from, length int64
	literal      []byte
}

// readInstruction returns io.EOF at the delta's end. A literal lasts until the next read.
func readInstruction(delta *bufio.Reader) (instruction, error) {
	op, err := delta.ReadByte()
	if err != nil {
		return instruction{}, err
	}
	if op&copyFlag == 0 {
		literal, err := delta.Peek(int(op))
		if err != nil || op == 0 {
			return instruction{}, ErrMalformed
		}
		_, err = delta.Discard(len(literal))
		return instruction{length: int64(op), literal: literal}, err
	}
	var fields int64
	for bit := range 7 {
		if op&(1<<bit) != 0 {
			b, err := delta.ReadByte()
			if err != nil {
				return instruction{}, ErrMalformed
			}
			fields |= int64(b) << (8 * bit)
		}
	}
	if fields>>32 == 0 {
		fields |= 0x10000 << 32
	}
	return instruction{from: fields & MaxSize, length: fields >> 32}, nil
}
