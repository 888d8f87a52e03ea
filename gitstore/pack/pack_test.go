package pack

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
)

func TestIndexAgreesWithGoGitBeyondFourGigabytes(t *testing.T) {
	entries := []Entry{{ID{9}, 1, 12}, {ID{1}, 2, 1 << 31}, {ID{255, 1}, 3, 5 << 30}}
	data := encodeIndex(entries, ID{7})
	theirs := idxfile.NewMemoryIndex()
	ours, err := parseIndex(data)
	if err == nil {
		err = idxfile.NewDecoder(bytes.NewReader(data)).Decode(theirs)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		position, found := ours.search(entry.ID)
		if offset, _ := theirs.FindOffset(entry.ID); !found || offset != entry.Offset || ours.offset(position) != offset || ours.crc(position) != entry.crc {
			t.Errorf("%+v is found elsewhere", entry)
		}
	}
}

func TestBlocksInflateInParallelOrStopShort(t *testing.T) {
	text := bytes.Repeat([]byte("0123456789,a row\n"), 4*BlockSize/17)
	noise := make([]byte, 3*BlockSize)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	copy(noise[BlockSize+100:], blockEnd)
	for name, c := range map[string]struct {
		plain   []byte
		written int
	}{"text": {text, len(text)}, "whole blocks": {text[:2*BlockSize], 2 * BlockSize}, "a false end": {noise, BlockSize}} {
		var stream, got bytes.Buffer
		if err := Deflate(&stream, bytes.NewReader(c.plain), int64(len(c.plain))); err != nil {
			t.Fatal(err)
		}
		if _, err := inflateBlocks(&got, &stream, int64(len(c.plain))); err != nil || !bytes.Equal(got.Bytes(), c.plain[:c.written]) {
			t.Errorf("%s: %d bytes, %v", name, got.Len(), err)
		}
	}
}

func FuzzHeader(f *testing.F) {
	f.Add(appendHeader(nil, plumbing.OFSDeltaObject, 1<<33, 16512))
	f.Add(appendHeader(nil, plumbing.BlobObject, 15, 0))
	f.Fuzz(func(t *testing.T, raw []byte) {
		const offset = 1 << 40
		link, _, err := parseLink(raw, offset)
		if err != nil || link.Type == plumbing.REFDeltaObject || link.base < 0 {
			return
		}
		again, _, err := parseLink(appendHeader(nil, link.Type, link.Size, offset-link.base), offset)
		if again.data = link.data; err != nil || again != link {
			t.Fatalf("%+v came back as %+v: %v", link, again, err)
		}
	})
}

func FuzzIndex(f *testing.F) {
	f.Add(encodeIndex([]Entry{{ID{9}, 1, 12}, {ID{1}, 2, 1 << 32}}, ID{}))
	f.Fuzz(func(t *testing.T, data []byte) {
		x, _ := parseIndex(data)
		for entry := range (&Pack{index: x}).Entries() {
			if position, found := x.search(entry.ID); found && x.id(position) != entry.ID {
				t.Fatalf("a search for %s found %s", entry.ID, x.id(position))
			}
		}
	})
}
