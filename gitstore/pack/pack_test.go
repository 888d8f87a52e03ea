package pack

import (
	"bytes"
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
