package pack

import (
	"crypto/rand"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/datamirror/datamirror/gitstore/disk"
)

// TempPrefix starts the names of unfinished files. It is not git's "tmp_", which `git gc --prune=now` deletes.
const TempPrefix = "unfinished_datamirror_"

// TempPath returns a new name for an unfinished file in dir.
func TempPath(dir string) string { return filepath.Join(dir, TempPrefix+rand.Text()) }

const writeBufferSize = 1 << 20

// Writer makes one pack. An object that it holds already is never added again,
// since git rejects such a pack. It is not safe for concurrent use.
type Writer struct {
	sharing disk.Sharing
	file    *disk.File
	buffer  []byte
	flushed int64
	crc     uint32
	entries []Entry
	offsets map[ID]int64
}

// NewWriter starts a pack in dir.
func NewWriter(sharing disk.Sharing, dir string) (*Writer, error) {
	if err := sharing.MkdirAll(dir); err != nil {
		return nil, err
	}
	file, err := sharing.Open(TempPath(dir), os.O_RDWR|os.O_EXCL, 0o444)
	if err != nil {
		return nil, err
	}
	return &Writer{sharing: sharing, file: file, flushed: packHeaderSize, offsets: map[ID]int64{}}, nil
}

// Size is the pack's length so far.
func (w *Writer) Size() int64 { return w.flushed + int64(len(w.buffer)) }

// Has reports whether the pack holds an object.
func (w *Writer) Has(id ID) bool {
	_, found := w.offsets[id]
	return found
}

// entryData receives the bytes of the entry being added.
type entryData struct{ *Writer }

func (w entryData) Write(p []byte) (int, error) {
	w.crc = crc32.Update(w.crc, crc32.IEEETable, p)
	if w.buffer = append(w.buffer, p...); len(w.buffer) < writeBufferSize {
		return len(p), nil
	}
	return len(p), w.flush()
}

func (w *Writer) flush() error {
	if _, err := w.file.WriteAt(w.buffer, w.flushed); err != nil {
		return err
	}
	w.file.StartWriteback(w.flushed, int64(len(w.buffer))&^0xfff)
	w.flushed, w.buffer = w.Size(), w.buffer[:0]
	return nil
}

// Object describes an entry to add. If Base is set, its data is a delta on that object.
type Object struct {
	ID   ID
	Type plumbing.ObjectType
	// Size is the inflated length of its data.
	Size int64
	Base ID
}

// Add appends an entry whose zlib stream deflated writes. A delta's base must
// be in the pack. After an error the pack is as it was before the call.
func (w *Writer) Add(object Object, deflated func(io.Writer) error) error {
	if w.Has(object.ID) {
		return nil
	}
	start := w.Size()
	if !object.Base.IsZero() {
		if !w.Has(object.Base) {
			return errors.New("the base of a delta is not in its pack")
		}
		object.Type = plumbing.OFSDeltaObject
	}
	before := len(w.buffer)
	w.buffer = appendHeader(w.buffer, object.Type, object.Size, start-w.offsets[object.Base])
	w.crc = crc32.ChecksumIEEE(w.buffer[before:])
	if err := deflated(entryData{w}); err != nil {
		w.flushed = min(w.flushed, start)
		w.buffer = w.buffer[:start-w.flushed]
		return err
	}
	w.entries = append(w.entries, Entry{object.ID, w.crc, start})
	w.offsets[object.ID] = start
	return nil
}

// Carry copies the object at offset in another pack, and the entries that it is
// built on, as they are. Git cannot read a delta whose base is in another pack.
// It returns how many bytes of that pack it copied.
func (w *Writer) Carry(from *Reader, offset int64) (copied int64, err error) {
	var base ID
	have := func(offset int64) bool {
		if len(w.entries) == 0 {
			return false
		}
		entry, _, err := from.pack.EntryAt(offset)
		if err == nil && w.Has(entry.ID) {
			base = entry.ID
		}
		return !base.IsZero()
	}
	if have(offset) {
		return 0, nil
	}
	chain, err := from.chainUntil(offset, have)
	if err != nil {
		return 0, err
	}
	for _, link := range chain {
		entry, end, err := from.pack.EntryAt(link.Offset)
		if err == nil {
			err = w.Add(Object{entry.ID, link.Type, link.Size, base}, func(out io.Writer) error {
				return from.copyData(out, link, end, entry.crc)
			})
		}
		if err != nil {
			return copied, err
		}
		base, copied = entry.ID, copied+end-link.Offset
	}
	return copied, nil
}

// copyData copies an entry's zlib stream, checking it so that damage does not spread to new versions.
func (r *Reader) copyData(out io.Writer, link Link, end int64, wantCRC uint32) error {
	var crc uint32
	for at := link.Offset; at < end; {
		raw, err := r.bytesAt(at, end-at)
		if err != nil {
			return err
		}
		crc = crc32.Update(crc, crc32.IEEETable, raw)
		header := min(max(link.data-at, 0), int64(len(raw)))
		if _, err := out.Write(raw[header:]); err != nil {
			return err
		}
		at += int64(len(raw))
	}
	if crc != wantCRC {
		return r.pack.damaged(link.Offset, "the checksum does not match")
	}
	return nil
}

// Publish makes the pack durable under its final name and opens it. The writer is spent either way.
// named is called with that name, less the extension, before git can see the pack.
func (w *Writer) Publish(named func(path string) error) (*Pack, error) {
	temp, dir := w.file.Name(), filepath.Dir(w.file.Name())
	defer os.Remove(temp)
	defer os.Remove(temp + "_idx")
	sum, err := w.seal()
	if err = errors.Join(err, w.file.Close()); err != nil {
		return nil, err
	}
	if err := w.writeIndex(temp+"_idx", sum); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, "pack-"+sum.String())
	if err := named(path); err != nil {
		return nil, err
	}
	// Git ignores an index without its pack, while a pack without its index breaks go-git.
	if err := disk.Rename(temp+"_idx", path+".idx"); err != nil {
		return nil, err
	}
	if err := disk.Rename(temp, path+".pack"); err != nil {
		return nil, err
	}
	if err := disk.SyncDir(dir); err != nil {
		return nil, err
	}
	return Open(path)
}

// seal adds header and trailer. The header holds the count, so the hash needs a pass of its own.
func (w *Writer) seal() (sum ID, err error) {
	header := binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(w.entries)))
	if _, err := w.file.WriteAt(header, 0); err != nil {
		return sum, err
	}
	if err := w.flush(); err != nil {
		return sum, err
	}
	hash := sha1.New()
	if _, err := io.CopyBuffer(hash, io.NewSectionReader(w.file, 0, w.flushed), make([]byte, min(w.flushed, bufferSize))); err != nil {
		return sum, err
	}
	sum = ID(hash.Sum(nil))
	if _, err := w.file.WriteAt(sum[:], w.flushed); err != nil {
		return sum, err
	}
	// An entry that was taken back may have left bytes beyond the end.
	return sum, errors.Join(w.file.Truncate(w.flushed+int64(idSize)), w.file.Sync())
}

func (w *Writer) writeIndex(path string, packSum ID) error {
	file, err := w.sharing.Open(path, os.O_WRONLY|os.O_EXCL, 0o444)
	if err != nil {
		return err
	}
	_, err = file.Write(encodeIndex(w.entries, packSum))
	return errors.Join(err, file.Sync(), file.Close())
}

// Empty reports whether the pack holds nothing.
func (w *Writer) Empty() bool { return len(w.entries) == 0 }

// Discard drops an unpublished pack.
func (w *Writer) Discard() {
	_ = w.file.Close()
	_ = os.Remove(w.file.Name())
}
