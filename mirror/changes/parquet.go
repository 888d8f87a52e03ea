package changes

import (
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// The writer holds a row group, and a page for each column, in memory.
const (
	rowGroupBytes = 128 << 20
	allPagesBytes = 16 << 20
	batchValues   = 8 << 10
	batchBytes    = 1 << 20
)

type parquetEncoder struct {
	writer *parquet.GenericWriter[any]
	seq    parquet.Value

	// A batch of rows waits here, with its text in arena.
	rows      []parquet.Row
	values    []parquet.Value
	arena     []byte
	unflushed int
}

// orderedGroup keeps its columns in the order given, where parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func newParquet(w io.Writer, seq int, columns []string) encoder {
	root := orderedGroup{Group: parquet.Group{}}
	add := func(name string, node parquet.Node) {
		root.Group[name], root.fields = node, append(root.fields, parquet.Group{name: node}.Fields()...)
	}
	add(opColumn, parquet.Encoded(parquet.String(), &parquet.RLEDictionary))
	add(seqColumn, parquet.Encoded(parquet.Int(64), &parquet.RLEDictionary))
	add(pathColumn, parquet.Encoded(parquet.String(), &parquet.RLEDictionary))
	for _, name := range columns {
		// Every engine reads the plain encoding; the library's default needs a recent one.
		add(name, parquet.Optional(parquet.Encoded(parquet.String(), &parquet.Plain)))
	}
	pageBytes := min(parquet.DefaultPageBufferSize, allPagesBytes/len(root.fields))
	writer := parquet.NewGenericWriter[any](w, parquet.NewSchema("changes", root), parquet.Compression(&parquet.Snappy), parquet.PageBufferSize(pageBytes))
	return &parquetEncoder{writer: writer, seq: parquet.Int64Value(int64(seq)).Level(0, 0, 1)}
}

func (e *parquetEncoder) row(op, path string, cells [][]byte) error {
	start := len(e.values)
	e.values = append(e.values, e.keep([]byte(op)).Level(0, 0, 0), e.seq, e.keep([]byte(path)).Level(0, 0, 2))
	for i, cell := range cells {
		if cell == nil {
			e.values = append(e.values, parquet.NullValue().Level(0, 0, 3+i))
		} else {
			e.values = append(e.values, e.keep(cell).Level(0, 1, 3+i))
		}
	}
	if e.rows = append(e.rows, slices.Clip(e.values[start:])); len(e.values) < batchValues && len(e.arena) < batchBytes {
		return nil
	}
	return e.writeBatch()
}

func (e *parquetEncoder) keep(text []byte) parquet.Value {
	start := len(e.arena)
	e.arena = append(e.arena, text...)
	return parquet.ByteArrayValue(e.arena[start:])
}

func (e *parquetEncoder) writeBatch() error {
	_, err := e.writer.WriteRows(e.rows)
	if e.unflushed += len(e.arena) + 4*len(e.values); err == nil && e.unflushed >= rowGroupBytes {
		e.unflushed, err = 0, e.writer.Flush()
	}
	e.rows, e.values, e.arena = e.rows[:0], e.values[:0], e.arena[:0]
	return err
}

func (e *parquetEncoder) close() error {
	if err := e.writeBatch(); err != nil {
		return err
	}
	return e.writer.Close()
}
