package records

import (
	"bytes"
	"math/bits"
	"math/rand/v2"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/mirror/parallel"
)

// unpaired stands in a list of partners for a record that has none.
const unpaired = -1

// pairing links records of two versions.
type pairing struct {
	// partners holds, for each new record, the index of an old one.
	partners []int32
	// repeats says that some record had more than one candidate.
	repeats bool
}

// hashSeeded is a variable so that tests can provoke collisions.
var hashSeeded = xxh3.HashSeed

// pair links the nth old record that has a given digest with the nth new one.
// Hashes only propose: each link is confirmed by the digests themselves, and a
// collision starts the work again with another seed.
func pair(versions [2]rows, by projection) (pairing, error) {
	for range 4 {
		seed := rand.Uint64()
		p := join(hashRows(versions[Old], Old, by, seed), hashRows(versions[New], New, by, seed))
		if p.confirm(versions, by) {
			return p, nil
		}
	}
	return pairing{}, disk.ErrChanged
}

func hashRows(r rows, side Side, by projection, seed uint64) []uint64 {
	hashes := make([]uint64, r.len())
	overRanges(r.len(), func(from, to int) {
		digest := by.digester(side, r.dialect)
		for i := from; i < to; i++ {
			hashes[i] = hashSeeded(digest(r.at(i)), seed)
		}
	})
	return hashes
}

func (p pairing) confirm(versions [2]rows, by projection) bool {
	var collided atomic.Bool
	old, current := versions[Old], versions[New]
	overRanges(len(p.partners), func(from, to int) {
		before, after := by.digester(Old, old.dialect), by.digester(New, current.dialect)
		for i := from; i < to; i++ {
			if (i-from)%prefetchGroup == 0 {
				old.prefetch(p.partners[i:min(i+prefetchGroup, to)])
			}
			if j := p.partners[i]; j != unpaired && !bytes.Equal(before(old.at(int(j))), after(current.at(i))) {
				collided.Store(true)
			}
		}
	})
	return !collided.Load()
}

const prefetchGroup = 32

// prefetch touches scattered records in a loop so tight that their cache misses overlap.
//
//go:noinline
func (r rows) prefetch(indexes []int32) (sum byte) {
	for _, i := range indexes {
		if i != unpaired {
			s := r.spans[i]
			sum += r.data[s.start] + r.data[(s.start+s.end)/2] + r.data[s.end-1]
		}
	}
	return sum
}

// rest returns the indexes of the records left without a partner.
func (p pairing) rest(oldCount int) (rest [2][]int32) {
	taken, paired := make([]bool, oldCount), 0
	for _, j := range p.partners {
		if j != unpaired {
			taken[j] = true
			paired++
		}
	}
	rest[Old], rest[New] = make([]int32, 0, oldCount-paired), make([]int32, 0, len(p.partners)-paired)
	for j, isTaken := range taken {
		if !isTaken {
			rest[Old] = append(rest[Old], int32(j))
		}
	}
	for i, j := range p.partners {
		if j == unpaired {
			rest[New] = append(rest[New], int32(i))
		}
	}
	return rest
}

// join pairs equal hashes in order of occurrence. It works a bucket at a time,
// so that each hash table stays in one core's cache.
func join(old, current []uint64) pairing {
	shift := 64 - bits.Len(uint(len(old)/rangeSize))
	var buckets [2][][]int32
	partners := make([]int32, len(current))
	if shift == 64 {
		buckets = [2][][]int32{bucketed(old, shift), bucketed(current, shift)}
	} else {
		parallel.Each(2, func(side int) { buckets[side] = bucketed([2][]uint64{old, current}[side], shift) })
	}
	var repeats atomic.Bool
	const group = 8 // buckets that share one table's memory
	parallel.Each((len(buckets[Old])+group-1)/group, func(g int) {
		var table hashTable
		for b := g * group; b < min((g+1)*group, len(buckets[Old])); b++ {
			table.fill(old, buckets[Old][b])
			if table.take(current, buckets[New][b], partners) {
				repeats.Store(true)
			}
		}
	})
	return pairing{partners, repeats.Load()}
}

// bucketed groups the indexes of hashes by their top bits, keeping their order.
func bucketed(hashes []uint64, shift int) [][]int32 {
	next := make([]int, 1<<(64-shift))
	for _, h := range hashes {
		next[h>>shift]++
	}
	indexes, buckets, start := make([]int32, len(hashes)), make([][]int32, len(next)), 0
	for b, size := range next {
		buckets[b], next[b] = indexes[start:start+size], start
		start += size
	}
	for i, h := range hashes {
		indexes[next[h>>shift]] = int32(i)
		next[h>>shift]++
	}
	return buckets
}

// hashTable keeps a queue of old records for each hash. Links count from 1, so 0 is none.
type hashTable struct {
	indexes []int32
	hashes  []uint64
	probes  []uint64
	slots   []int32 // the first entry with each hash
	heads   []int32 // for a first entry, the next one to hand out
	next    []int32
}

func zeroed[T any](s []T, n int) []T { return append(s[:0], make([]T, n)...) }

func gather(into, hashes []uint64, indexes []int32) []uint64 {
	into = zeroed(into, len(indexes))
	for e, i := range indexes {
		into[e] = hashes[i]
	}
	return into
}

func (t *hashTable) slot(hash uint64) *int32 {
	mask := uint64(len(t.slots) - 1)
	for s := hash & mask; ; s = (s + 1) & mask {
		if e := t.slots[s]; e == 0 || t.hashes[e-1] == hash {
			return &t.slots[s]
		}
	}
}

func (t *hashTable) fill(hashes []uint64, indexes []int32) {
	n := len(indexes)
	t.indexes, t.hashes = indexes, gather(t.hashes, hashes, indexes)
	t.slots, t.heads, t.next = zeroed(t.slots, 4<<bits.Len(uint(n))), zeroed(t.heads, n), zeroed(t.next, n)
	for e := int32(n); e > 0; e-- {
		slot := t.slot(t.hashes[e-1])
		t.next[e-1], t.heads[e-1], *slot = *slot, e, e
	}
}

// take sets the partners of the given new records, and reports whether any had a choice or a rival.
func (t *hashTable) take(hashes []uint64, indexes, partners []int32) (repeats bool) {
	t.probes = gather(t.probes, hashes, indexes)
	for n, i := range indexes {
		partner := int32(unpaired)
		if first := *t.slot(t.probes[n]); first != 0 {
			e := t.heads[first-1]
			if e != 0 {
				partner, t.heads[first-1] = t.indexes[e-1], t.next[e-1]
			}
			repeats = repeats || e == 0 || t.next[e-1] != 0
		}
		partners[i] = partner
	}
	return repeats
}
