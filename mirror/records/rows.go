package records

import (
	"slices"

	"github.com/datamirror/datamirror/mirror/parallel"
)

// rows are some records of one version, in memory and in file order.
type rows struct {
	dialect
	data  []byte
	spans []span
}

func (r rows) len() int { return len(r.spans) }

func (r rows) at(i int) []byte { return r.data[r.spans[i].start:r.spans[i].end] }

func (r rows) splitter() *splitter { return &splitter{dialect: r.dialect} }

func (r rows) pick(indexes []int32) rows {
	spans := make([]span, len(indexes))
	for i, index := range indexes {
		spans[i] = r.spans[index]
	}
	return rows{r.dialect, r.data, spans}
}

func (r rows) head(n int) rows { return rows{r.dialect, r.data, r.spans[:min(n, r.len())]} }

// add appends a copy of a record, as a line that scan finds again.
func (r *rows) add(record []byte) {
	start := len(r.data)
	r.data = append(append(r.data, record...), r.newline)
	r.spans = append(r.spans, span{uint32(start), uint32(start + len(record))})
}

// size is the number of bytes in the records and their line ends.
func (r rows) size() (size int) {
	for _, s := range r.spans {
		size += int(s.end-s.start) + 1
	}
	return size
}

// compacted returns a copy that holds nothing but the records.
func (r rows) compacted() rows {
	copied := rows{r.dialect, make([]byte, 0, r.size()), make([]span, 0, r.len())}
	for i := range r.len() {
		copied.add(r.at(i))
	}
	return copied
}

func concatenate(d dialect, parts []rows) rows {
	if len(parts) == 1 {
		return parts[0]
	}
	starts := make([]struct{ data, spans int }, len(parts)+1)
	for i, part := range parts {
		starts[i+1].data, starts[i+1].spans = starts[i].data+len(part.data), starts[i].spans+part.len()
	}
	all := rows{d, make([]byte, starts[len(parts)].data), make([]span, starts[len(parts)].spans)}
	parallel.Each(len(parts), func(i int) {
		copy(all.data[starts[i].data:], parts[i].data)
		for n, s := range parts[i].spans {
			all.spans[starts[i].spans+n] = span{s.start + uint32(starts[i].data), s.end + uint32(starts[i].data)}
		}
	})
	return all
}

// projection chooses the cells that decide whether two records count as the same.
type projection struct {
	// raw compares the records' bytes instead.
	raw     bool
	columns [2][]int
	// surplus, if set, adds the cells beyond its columns.
	surplus *layout
}

func project(columns []Column) projection {
	var p projection
	for _, c := range columns {
		p.columns[Old] = append(p.columns[Old], c.Old)
		p.columns[New] = append(p.columns[New], c.New)
	}
	return p
}

// cellEnd never occurs in UTF-8, so 1,40,5 cannot pass for 1,4,05.
const cellEnd = 0xff

// digester returns a function, for one goroutine, that gives equal bytes for
// records that count as the same. A result lasts until its next call.
func (p projection) digester(side Side, d dialect) func(record []byte) []byte {
	if p.raw {
		return func(record []byte) []byte { return record }
	}
	columns, needed := p.columns[side], maxColumns
	if p.surplus == nil && len(columns) > 0 {
		needed = slices.Max(columns) + 1
	}
	s := splitter{dialect: d}
	var digest []byte
	return func(record []byte) []byte {
		cells := s.first(record, needed)
		digest = digest[:0]
		for _, i := range columns {
			digest = append(append(digest, cells.At(i)...), cellEnd)
		}
		if p.surplus != nil {
			digest = p.surplus.appendSurplus(digest, side, cells)
		}
		return digest
	}
}
