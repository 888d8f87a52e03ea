package gitstore

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/datamirror/datamirror/gitstore/delta"
	"github.com/datamirror/datamirror/gitstore/pack"
)

// CommitText is a commit in the parts that rewriting history changes, and the rest byte for byte.
type CommitText struct {
	Tree    ID
	Parents []ID
	// Seal is the header lines that hold signatures.
	Seal string

	headers, message string
}

// ReadCommitText reads a commit for rewriting.
func (r *Repo) ReadCommitText(id ID) (c CommitText, err error) {
	text, err := r.readText(id, plumbing.CommitObject)
	headers, message, _ := strings.Cut(text, "\n\n")
	c.message = message
	part := &c.headers
	for line := range strings.Lines(headers + "\n") {
		switch key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "); key {
		case "tree":
			c.Tree = plumbing.NewHash(value)
			continue
		case "parent":
			c.Parents = append(c.Parents, plumbing.NewHash(value))
			continue
		case "gpgsig", "gpgsig-sha256":
			part = &c.Seal
		case "": // it continues the header before it
		default:
			part = &c.headers
		}
		*part += line
	}
	return c, err
}

func (c CommitText) encode() []byte {
	text := "tree " + c.Tree.String() + "\n"
	for _, parent := range c.Parents {
		text += "parent " + parent.String() + "\n"
	}
	return []byte(text + c.headers + c.Seal + "\n" + c.message)
}

// ID returns the id that the commit has.
func (c CommitText) ID() ID { return idOf(plumbing.CommitObject, c.encode()) }

// Signed returns the armoured signature, if any, and the bytes that it signs.
func (c CommitText) Signed() (signature string, payload []byte) {
	signature, c.Seal = strings.ReplaceAll(strings.TrimPrefix(c.Seal, "gpgsig "), "\n ", "\n"), ""
	return signature, c.encode()
}

// SealIsSignatures is false if Seal would add anything else to the commit.
func (c CommitText) SealIsSignatures() bool {
	for line := range strings.Lines(c.Seal) {
		if !strings.HasSuffix(line, "\n") || !strings.HasPrefix(line, "gpgsig") && line[0] != ' ' {
			return false
		}
	}
	return !strings.HasPrefix(c.Seal, " ")
}

// AddCommitText stores a commit without its old seal, and signed if sign is set.
func (b *Batch) AddCommitText(c CommitText, sign Signer) (ID, error) {
	if c.Seal = ""; sign != nil {
		signature, err := sign(c.encode())
		if err != nil {
			return ID{}, err
		}
		c.Seal = "gpgsig " + strings.ReplaceAll(signature, "\n", "\n ") + "\n"
	}
	id, data := c.ID(), c.encode()
	if b.repo.Has(id) {
		return id, nil
	}
	return id, b.addWhole(pack.Object{ID: id, Type: plumbing.CommitObject, Size: int64(len(data))}, bytes.NewReader(data))
}

// TreeFilter stores a history's trees without some files. Given them oldest first,
// it stores each as a delta on the last that it made, since the originals are about to go.
type TreeFilter struct {
	batch *Batch
	drop  *Overlay
	last  map[*Overlay]*filtered
}

// filtered is the newest version of one folder, and the chain that ends in it.
type filtered struct {
	from, id      ID
	entries       []Entry
	size, depth   int
	whole, deltas int64
}

// NewTreeFilter returns the filter that drops the paths of an overlay.
func (b *Batch) NewTreeFilter(drop *Overlay) *TreeFilter {
	return &TreeFilter{b, drop, map[*Overlay]*filtered{}}
}

// Filter returns what is left of a commit's tree.
func (f *TreeFilter) Filter(tree ID) (ID, error) {
	id, err := f.folder(tree, f.drop)
	if err == nil && id.IsZero() {
		return f.batch.EditTree(f.batch.repo.Snapshot(id), nil)
	}
	return id, err
}

// folder returns the zero ID if nothing is left.
func (f *TreeFilter) folder(tree ID, drop *Overlay) (ID, error) {
	last := f.last[drop]
	if last != nil && last.from == tree {
		return last.id, nil
	}
	entries, err := f.batch.repo.ReadTree(tree)
	if err != nil {
		return ID{}, err
	}
	entries = slices.Clone(entries)
	for i, entry := range entries {
		if !entry.IsDir() {
			if _, dropped := drop.files[entry.Name]; dropped {
				entries[i].ID = ID{}
			}
		} else if below := drop.folders[entry.Name]; below != nil {
			if entries[i].ID, err = f.folder(entry.ID, below); err != nil {
				return ID{}, err
			}
		}
	}
	next := &filtered{from: tree, entries: slices.DeleteFunc(entries, func(e Entry) bool { return e.ID.IsZero() })}
	if f.last[drop] = next; len(next.entries) > 0 {
		err = f.store(next, last)
	}
	return next.id, err
}

func (f *TreeFilter) store(next, last *filtered) error {
	data := appendEntries(make([]byte, 0, len(next.entries)*64), next.entries)
	if next.id, next.size = idOf(plumbing.TreeObject, data), len(data); last != nil && last.id == next.id {
		next.depth, next.whole, next.deltas = last.depth, last.whole, last.deltas
		return nil
	}
	if f.batch.repo.Has(next.id) {
		return nil
	}
	return f.batch.write(&f.batch.small, func(w *pack.Writer) error {
		object := pack.Object{ID: next.id, Type: plumbing.TreeObject}
		if last != nil && w.Has(last.id) && len(data) >= deltifyTreesFrom && last.depth < maxDepth && last.deltas <= last.whole {
			if changes := treeDelta(last, next); worthwhile(int64(len(changes)), int64(len(data))) {
				object.Base, data = last.id, changes
			}
		}
		object.Size = int64(len(data))
		before := w.Size()
		err := w.Add(object, func(out io.Writer) error { return pack.Deflate(out, bytes.NewReader(data), object.Size) })
		if next.whole = w.Size() - before; !object.Base.IsZero() {
			next.depth, next.whole, next.deltas = last.depth+1, last.whole, last.deltas+next.whole
		}
		return err
	})
}

func treeDelta(base, target *filtered) []byte {
	var changes bytes.Buffer
	var encoded []byte
	builder, older, at := delta.NewBuilder(&changes, base.size, target.size), base.entries, 0
	for _, entry := range target.entries {
		for ; len(older) > 0 && compareEntries(older[0], entry) < 0; older = older[1:] {
			encoded = older[0].appendTo(encoded[:0])
			at += len(encoded)
		}
		encoded = entry.appendTo(encoded[:0])
		same := 0
		if len(older) > 0 && older[0] == entry {
			same = len(encoded)
		} else if len(older) > 0 && older[0].Name == entry.Name && older[0].Mode == entry.Mode {
			same = len(encoded) - len(entry.ID)
		}
		builder.Copy(at, same)
		builder.Insert(encoded[same:])
	}
	_ = builder.Close() // a buffer takes every write
	return changes.Bytes()
}
