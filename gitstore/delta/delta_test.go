package delta

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/go-git/go-git/v5/plumbing/format/packfile"

	"github.com/datamirror/datamirror/gitstore/disk"
)

func apply(base, delta []byte, claimedSize int64) ([]byte, error) {
	content, err := Whole(int64(len(base)), func(w io.Writer) error { _, err := w.Write(base); return err })
	if err == nil {
		content, err = content.Apply(bufio.NewReader(bytes.NewReader(delta)), claimedSize)
	}
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	_, err = content.WriteTo(&out)
	return out.Bytes(), err
}

// roundTrip has both of our ways of reading a delta, and go-git, rebuild the target.
func roundTrip(t *testing.T, base, target []byte) (size int, counts Counts) {
	var delta bytes.Buffer
	counts, err := Lines(&delta, &disk.View{Data: base}, &disk.View{Data: target})
	if err != nil {
		t.Fatal(err)
	}
	for _, claimedSize := range []int64{0, maxComposedDelta + 1} {
		if got, err := apply(base, delta.Bytes(), claimedSize); err != nil || !bytes.Equal(got, target) {
			t.Fatalf("the delta gives the wrong bytes: %v", err)
		}
	}
	if got, err := packfile.PatchDelta(base, delta.Bytes()); len(base) > 0 && len(target) > 0 && (err != nil || !bytes.Equal(got, target)) {
		t.Fatalf("go-git reads the delta otherwise: %v", err)
	}
	lines := func(text []byte) int64 { return int64(len(slices.Collect(bytes.Lines(text)))) }
	if counts.Added-counts.Removed != lines(target)-lines(base) || counts.Added > lines(target) {
		t.Fatalf("%+v, from %d lines to %d", counts, lines(base), lines(target))
	}
	return delta.Len(), counts
}

func FuzzLines(f *testing.F) {
	f.Add([]byte("a\nb\nc"), []byte("c\na\nb\nb\n"))
	f.Add([]byte("1,a long first row,5\n2,a long second row,6\n"), []byte("1,a long first row,7\n\n2,a long second row,6"))
	f.Add([]byte{}, []byte("\n"))
	f.Fuzz(func(t *testing.T, base, target []byte) { roundTrip(t, base, target) })
}

func FuzzApply(f *testing.F) {
	f.Add([]byte("abcdef"), []byte{6, 4, 0x91, 1, 3, 1, 'x'})
	f.Fuzz(func(t *testing.T, base, delta []byte) {
		composed, err := apply(base, delta, 0)
		if theirs, theirErr := packfile.PatchDelta(base, delta); err == nil && theirErr == nil && !bytes.Equal(composed, theirs) {
			t.Fatalf("we read %q, go-git %q", composed, theirs)
		}
	})
}

func TestDeltasOfRealShapesAreSmall(t *testing.T) {
	const count = 40_000
	random := rand.New(rand.NewPCG(1, 1))
	rows := make([][]byte, count)
	for i := range rows {
		rows[i] = fmt.Appendf(nil, "%06d,%x,%x,%x,2026-05-01\n", i, random.Uint64(), random.Uint64(), random.Uint64())
	}
	base := bytes.Join(rows, nil)
	shuffled := slices.Clone(rows)
	random.Shuffle(count, func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	for name, shape := range map[string]struct {
		target  []byte
		maxSize int
		counts  Counts
	}{
		"appended":          {append(slices.Clone(base), "x\ny\n"...), 30, Counts{2, 0}},
		"revised":           {bytes.Replace(base, []byte("020000,"), []byte("020000,x"), 1), 40, Counts{1, 1}},
		"block removed":     {bytes.Join(slices.Concat(rows[:100], rows[5000:]), nil), 400, Counts{0, 4900}},
		"shuffled":          {bytes.Join(shuffled, nil), len(base) / 10, Counts{}},
		"every row revised": {bytes.ReplaceAll(base, []byte("-01\n"), []byte("-02\n")), len(base) / 8, Counts{count, count}},
	} {
		if size, counts := roundTrip(t, base, shape.target); size > shape.maxSize || counts != shape.counts {
			t.Errorf("%s: %d bytes, %+v", name, size, counts)
		}
	}
}

// This many lines fill the index as far as it ever gets below its largest size.
func TestResortingAMillionLinesChangesNone(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under the race detector")
	}
	const count = 1<<20 - 1
	var base, target []byte
	for i, other := range rand.New(rand.NewPCG(1, 2)).Perm(count) {
		base, target = fmt.Appendf(base, "%x\n", i), fmt.Appendf(target, "%x\n", other)
	}
	if counts, err := Lines(io.Discard, &disk.View{Data: base}, &disk.View{Data: target}); err != nil || counts != (Counts{}) {
		t.Errorf("%+v, %v", counts, err)
	}
}

func TestMixedEditsAcrossParts(t *testing.T) {
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 3))
		var base, target [][]byte
		var want Counts
		for range 12 {
			block := make([][]byte, random.IntN(12_000))
			for i := range block {
				block[i] = fmt.Appendf(nil, "%x,%x,%x,old\n", random.Uint64(), random.Uint64(), random.Uint64())
			}
			kind := random.IntN(6)
			if kind == 0 {
				block = [][]byte{fmt.Appendf(bytes.Repeat([]byte("-"), partSize), "%x\n", random.Uint64())}
			}
			base = append(base, block...)
			switch size := int64(len(block)); kind {
			case 1:
				block, want.Removed = nil, want.Removed+size
			case 2, 3:
				random.Shuffle(len(block), func(i, j int) { block[i], block[j] = block[j], block[i] })
			case 4:
				for i := range block {
					block[i] = bytes.Replace(block[i], []byte("old"), []byte("new"), 1)
				}
				want = Counts{want.Added + size, want.Removed + size}
			}
			target = append(target, block...)
		}
		if _, counts := roundTrip(t, bytes.Join(base, nil), bytes.Join(target, nil)); counts != want {
			t.Errorf("seed %d: %+v, want %+v", seed, counts, want)
		}
	}
}

func FuzzLengthOfLines(f *testing.F) {
	f.Add([]byte("a\n\nbc"), uint16(2), uint8(1))
	f.Add([]byte("a longer line\n\nbc"), uint16(500), uint8(255))
	f.Fuzz(func(t *testing.T, piece []byte, count uint16, repeats uint8) {
		text, want := bytes.Repeat(piece, int(repeats)), 0
		for range count {
			want += bytes.IndexByte(text[want:], '\n') + 1
		}
		if got := lengthOfLines(text, int(count)); got != want {
			t.Fatalf("%d, want %d", got, want)
		}
	})
}

func TestWindowFindsTheFirstOfEqualLinesThatStartInIt(t *testing.T) {
	const lineSize, distinct = 8, partSize / 4
	var base []byte
	for i := range 2 * distinct {
		base = fmt.Appendf(base, "%07d\n", i%distinct)
	}
	for start, firstWhole := range map[int]int{0: 0, 3: 1, lineSize: 1} {
		w := window{start: start}
		w.index(base)
		for i := firstWhole; i < firstWhole+distinct; i++ {
			if at := w.find(base, firstLine(base[i*lineSize:])); at != i*lineSize {
				t.Fatalf("from %d, line %d is found at %d", start, i, at)
			}
		}
	}
}
