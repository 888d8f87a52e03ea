package records

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/zeebo/xxh3"
	"golang.org/x/text/encoding/japanese"
)

// revisedTable returns two versions in which every 10th record is changed, every 100th removed and 50 are added.
func revisedTable(size int, shuffled bool) (old, current string, want Counts) {
	var before, after []string
	for i := range size {
		record := fmt.Sprintf("%d,\"表\n%d\",", i, i%7)
		before = append(before, record+"a\n")
		switch {
		case i%100 == 1:
		case i%10 == 0:
			after = append(after, record+"b\n")
		default:
			after = append(after, record+"a\n")
		}
	}
	for i := range 50 {
		after = append(after, fmt.Sprintf("%d,new\n", size+i))
	}
	if shuffled {
		rand.New(rand.NewPCG(3, 4)).Shuffle(len(after), func(i, j int) { after[i], after[j] = after[j], after[i] })
	}
	const header = "id,name,v\n"
	return header + strings.Join(before, ""), header + strings.Join(after, ""), Counts{50, int64(size / 100), int64(size / 10), 0}
}

func TestSpillingGivesTheSameRecords(t *testing.T) {
	for name, s := range map[string]Settings{
		"key": keyed("id"), "inferred key": {}, "no key": {NoGuess: true}, "CP932": {Encoding: "cp932", Key: []string{"id"}},
	} {
		for _, shuffled := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", shuffled ", shuffled), func(t *testing.T) {
				old, current, want := revisedTable(30_000, shuffled)
				if s.Encoding != "" {
					old, current = encode(t, japanese.ShiftJIS, old), encode(t, japanese.ShiftJIS, current)
				}
				if s.NoGuess {
					want = Counts{Added: want.Added + want.Changed, Removed: want.Removed + want.Changed}
				}
				whole := compare(t, s, old, current)
				setBudget(t, 3<<20)
				spilled := compare(t, s, old, current)
				if whole.Counts != want || spilled.Counts != want || shuffled != (len(spilled.batches) > 1) {
					t.Fatalf("got %+v, and %+v in %d batches; want %+v", whole.Counts, spilled.Counts, len(spilled.batches), want)
				}
				if again := compare(t, s, old, current); !slices.Equal(again.lines, spilled.lines) {
					t.Error("the order varies")
				}
				if !slices.Equal(slices.Sorted(slices.Values(whole.lines)), slices.Sorted(slices.Values(spilled.lines))) {
					t.Error("the records differ")
				}
			})
		}
	}
}

func TestDroppingAlignedRecordsKeepsTheDifference(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	var versions [2]rows
	surplus := map[string]int{}
	for i := range 100_000 {
		for side, sign := range []int{1, -1} {
			for range []int{0, 2, 1}[min(2, random.IntN(50))] {
				record := strconv.Itoa(i % 5000)
				versions[side].add([]byte(record))
				surplus[record] += sign
			}
		}
	}
	rest := dropAligned(versions)
	for side, sign := range []int{-1, 1} {
		for i := range rest[side].len() {
			surplus[string(rest[side].at(i))] += sign
		}
	}
	if wrong := slices.ContainsFunc(slices.Collect(maps.Values(surplus)), func(n int) bool { return n != 0 }); wrong || rest[Old].len() > 20_000 {
		t.Errorf("%d records are left; the difference changed: %v", rest[Old].len(), wrong)
	}
}

func TestALargeNewFileIsListedInOrder(t *testing.T) {
	_, current, _ := revisedTable(30_000, true)
	pair := Pair{Path: "t.csv", New: OpenBytes([]byte(encode(t, japanese.ShiftJIS, current)))}
	want := walk(t, Settings{Encoding: "cp932"}, pair)[0]
	setBudget(t, 1<<20)
	got := walk(t, Settings{Encoding: "cp932"}, pair)[0]
	if len(got.batches) < 2 || got.Counts != want.Counts || !slices.Equal(got.lines, want.lines) {
		t.Errorf("got %+v in %d batches, want %+v", got.Counts, len(got.batches), want.Counts)
	}
}

func TestEncodeKeepsOrderOnManyCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	old, _, _ := revisedTable(100_000, false)
	var got, want bytes.Buffer
	for i := range 100_000 {
		fmt.Fprintf(&want, "%d:%d ", i+1, i)
	}
	err := Walk(t.Context(), []Pair{{Path: "t.csv", Old: OpenBytes([]byte(old))}}, always(Settings{}), func(d *Diff) error {
		return d.Encode(&got, func(out []byte, r *Record) []byte { return fmt.Appendf(out, "%d:%s ", r.Number, r.Before[0]) })
	})
	if err != nil || got.String() != want.String() {
		t.Errorf("output out of order: %v", err)
	}
}

func TestWalkKeepsOrderAndSkipsEqualFiles(t *testing.T) {
	var pairs []Pair
	for i := range 300 {
		pairs = append(pairs, pairOf(strconv.Itoa(i)+".csv", "id\n", "id\n"+strings.Repeat("1\n", i%3)))
	}
	all := walk(t, Settings{}, pairs...)
	for n, o := range all {
		if i := n/2*3 + n%2 + 1; o.Path != pairs[i].Path || o.Counts.Added != int64(i%3) || len(all) != 200 {
			t.Fatalf("result %d of %d is %s with %+v", n, len(all), o.Path, o.Counts)
		}
	}
}

func TestHashCollisionHidesNothing(t *testing.T) {
	var first atomic.Uint64
	hashSeeded = func(data []byte, seed uint64) uint64 {
		if first.CompareAndSwap(0, seed); seed == first.Load() {
			return 42
		}
		return xxh3.HashSeed(data, seed)
	}
	defer func() { hashSeeded = xxh3.HashSeed }()
	got := compare(t, keyed("id"), "id,v\n1,a\n2,b\n", "id,v\n2,b\n1,c\n")
	if !slices.Equal(got.lines, []string{"change 1,a -> 1,c [v]"}) {
		t.Errorf("got %q", got.lines)
	}
}
