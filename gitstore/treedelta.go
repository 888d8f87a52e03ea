package gitstore

import (
	"io"

	"github.com/datamirror/datamirror/gitstore/delta"
)

// writeTreeDelta writes the delta between two folders. tree is the encoding of newer, and
// older must encode to the bytes that are stored. An entry that only has a new id shares its name.
func writeTreeDelta(w io.Writer, older, newer []Entry, tree []byte) error {
	builder, at := delta.NewBuilder(w, encodedSize(older...), len(tree)), 0
	for _, entry := range newer {
		for ; len(older) > 0 && compareEntries(older[0], entry) < 0; older = older[1:] {
			at += encodedSize(older[0])
		}
		size, same := encodedSize(entry), 0
		if len(older) > 0 && older[0].Name == entry.Name && older[0].Mode == entry.Mode {
			if same = size; older[0].ID != entry.ID {
				same -= len(entry.ID)
			}
		}
		builder.Copy(at, same)
		builder.Insert(tree[same:size])
		tree = tree[size:]
	}
	return builder.Close()
}

// A smaller tree is stored whole: its chain would cost more to carry than it saves.
const deltifyTreesFrom = 1 << 10
