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
