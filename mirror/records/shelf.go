package records

import (
	"errors"
	"io"

	"github.com/datamirror/datamirror/gitstore/disk"
)

// extent is a stretch of a spool that holds whole records.
type extent struct{ offset, size int64 }

// shelf stores sets of records, each as a list of extents.
type shelf struct{ disk.Spool }

func (s *shelf) put(extents []extent, lines []byte) ([]extent, error) {
	extents = append(extents, extent{s.Size(), int64(len(lines))})
	_, err := s.Write(lines)
	return extents, err
}

// get reads records back into *buffer.
func (s *shelf) get(d dialect, extents []extent, buffer *[]byte) (rows, error) {
	data := (*buffer)[:0]
	for _, e := range extents {
		start := len(data)
		data = append(data, make([]byte, e.size)...)
		if _, err := s.ReadAt(data[start:], e.offset); err != nil && !errors.Is(err, io.EOF) {
			return rows{}, err
		}
	}
	*buffer = data
	return rows{d, data, d.scanAll(data, func(int, int) {}).spans}, nil
}

// results keeps batches on disk: each version's records in the order of the edits, then the ops.
type results struct {
	shelf
	dialects [2]dialect
	buffers  [2][]byte
}

// store returns a function that loads the batch, which lasts until the next is loaded.
func (r *results) store(b batch) (load func() (batch, error), err error) {
	var extents [2][]extent
	for side, version := range b.versions {
		lines := r.buffers[side][:0]
		for _, e := range b.edits {
			if i := [2]int32{e.old, e.new}[side]; i != unpaired {
				lines = append(append(lines, version.at(int(i))...), version.newline)
			}
		}
		r.buffers[side] = lines
		if extents[side], err = r.put(nil, lines); err != nil {
			return nil, err
		}
	}
	ops := make([]byte, len(b.edits))
	for n, e := range b.edits {
		ops[n] = byte(e.op)
	}
	stored := extent{r.Size(), int64(len(ops))}
	_, err = r.Write(ops)
	return func() (batch, error) { return r.load(extents, stored) }, err
}

func (r *results) load(extents [2][]extent, stored extent) (b batch, err error) {
	for side, d := range r.dialects {
		if b.versions[side], err = r.get(d, extents[side], &r.buffers[side]); err != nil {
			return b, err
		}
	}
	ops, err := File{r, r.Size()}.read(stored.offset, stored.size, new([]byte))
	b.edits = make([]edit, len(ops))
	var old, current int32
	for n, op := range ops {
		e := edit{Op(op), unpaired, unpaired}
		if e.op != Add {
			e.old, old = old, old+1
		}
		if e.op != Remove {
			e.new, current = current, current+1
		}
		b.edits[n] = e
	}
	return b, err
}
