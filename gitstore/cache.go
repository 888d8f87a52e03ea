package gitstore

import (
	"slices"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/datamirror/datamirror/gitstore/delta"
	"github.com/datamirror/datamirror/gitstore/pack"
)

// Files below smallChain have a shelf of their own, so that a run over thousands does not push a large file out.
const smallChain = 128 << 10

type shelfLimit struct {
	chains int
	bytes  int64
}

var smallShelf, largeShelf = shelfLimit{2048, 16 << 20}, shelfLimit{16, 256 << 20}

// contentCache keeps the base and the last version built of the chains that
// were read last, since readers ask for neighbouring versions.
type contentCache struct {
	mu           sync.Mutex
	small, large chainShelf
}

// chainShelf drops the chains that were used longest ago.
type chainShelf struct {
	chains *simplelru.LRU[chainStart, *cachedChain]
	bytes  int64
}

type chainStart struct {
	pack   *pack.Pack
	offset int64
}

type cachedChain struct {
	baseOnce sync.Once
	base     *delta.Content
	baseErr  error

	// The cache's mutex guards the rest.
	last       *delta.Content
	lastOffset int64
	footprint  int64
	dropped    bool
}

func (c *contentCache) build(object *stored) (*delta.Content, error) {
	whole, deltas := object.chain[0], object.chain[1:]
	shelf, limit := &c.large, largeShelf
	if whole.Size < smallChain {
		shelf, limit = &c.small, smallShelf
	}
	c.mu.Lock()
	chain := shelf.use(chainStart{object.pack, whole.Offset}, whole.Size, limit)
	c.mu.Unlock()
	chain.baseOnce.Do(func() { chain.base, chain.baseErr = object.reader.Whole(whole) })
	if chain.baseErr != nil {
		return nil, chain.baseErr
	}
	content := chain.base
	c.mu.Lock()
	if i := slices.IndexFunc(deltas, func(l pack.Link) bool { return l.Offset == chain.lastOffset }); i >= 0 {
		content, deltas = chain.last, deltas[i+1:]
	}
	c.mu.Unlock()
	content, err := object.reader.Apply(content, deltas)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	chain.last, chain.lastOffset = content, object.chain[len(object.chain)-1].Offset
	shelf.resize(chain, max(whole.Size, content.Footprint()))
	return content, nil
}

// use returns the chain that begins at start, and makes room for it.
func (s *chainShelf) use(start chainStart, size int64, limit shelfLimit) *cachedChain {
	if s.chains == nil {
		s.chains, _ = simplelru.NewLRU(limit.chains, func(_ chainStart, oldest *cachedChain) { // the limit is positive
			s.bytes, oldest.dropped = s.bytes-oldest.footprint, true
		})
	}
	chain, found := s.chains.Get(start)
	if !found {
		chain = &cachedChain{}
		s.chains.Add(start, chain)
		s.resize(chain, size)
	}
	for s.bytes > limit.bytes && s.chains.Len() > 1 {
		s.chains.RemoveOldest()
	}
	return chain
}

func (s *chainShelf) resize(chain *cachedChain, size int64) {
	if !chain.dropped {
		s.bytes, chain.footprint = s.bytes+size-chain.footprint, size
	}
}
