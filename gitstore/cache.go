package gitstore

import (
	"slices"
	"sync"

	"github.com/datamirror/datamirror/gitstore/delta"
	"github.com/datamirror/datamirror/gitstore/pack"
)

const (
	// A smaller base is inflated again faster than it is worth keeping.
	cacheFrom   = 128 << 10
	cacheChains = 16
	cacheBytes  = 256 << 20
)

// contentCache keeps the base and the last version built of the chains that
// were read last, since readers ask for neighbouring versions.
type contentCache struct {
	mu     sync.Mutex
	chains []*cachedChain // the most recently used is last
}

type cachedChain struct {
	pack   *pack.Pack
	offset int64

	baseOnce sync.Once
	base     *delta.Content
	baseErr  error

	// The cache's mutex guards the rest.
	last       *delta.Content
	lastOffset int64
	footprint  int64
}

func (c *contentCache) build(object *stored) (*delta.Content, error) {
	whole, deltas := object.chain[0], object.chain[1:]
	chain := &cachedChain{pack: object.pack, offset: whole.Offset, footprint: whole.Size}
	if whole.Size >= cacheFrom {
		chain = c.use(chain)
	}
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
	chain.footprint = max(whole.Size, content.Footprint())
	return content, nil
}

// use returns the cached twin of wanted, or caches wanted itself.
func (c *contentCache) use(wanted *cachedChain) *cachedChain {
	c.mu.Lock()
	defer c.mu.Unlock()
	var total int64
	c.chains = slices.DeleteFunc(c.chains, func(chain *cachedChain) bool {
		if chain.pack == wanted.pack && chain.offset == wanted.offset {
			wanted = chain
			return true
		}
		total += chain.footprint
		return false
	})
	for len(c.chains) > 0 && (len(c.chains) >= cacheChains || total+wanted.footprint > cacheBytes) {
		total -= c.chains[0].footprint
		c.chains = slices.Delete(c.chains, 0, 1)
	}
	c.chains = append(c.chains, wanted)
	return wanted
}
