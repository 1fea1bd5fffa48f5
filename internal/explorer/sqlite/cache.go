package sqlite

import (
	"math"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// cache keeps the values that were used last, within a number of bytes.
type cache[K comparable, V any] struct {
	mu              sync.Mutex
	values          *simplelru.LRU[K, sized[V]]
	bytes, maxBytes int
}

type sized[V any] struct {
	value V
	size  int
}

func newCache[K comparable, V any](maxBytes int) *cache[K, V] {
	c := &cache[K, V]{maxBytes: maxBytes}
	c.values, _ = simplelru.NewLRU(math.MaxInt, func(_ K, evicted sized[V]) { c.bytes -= evicted.size }) // fails only for a size of 0
	return c
}

func (c *cache[K, V]) get(key K) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	found, ok := c.values.Get(key)
	return found.value, ok
}

// put takes about how many bytes the entry needs, with its key.
func (c *cache[K, V]) put(key K, value V, size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.values.Remove(key)
	c.values.Add(key, sized[V]{value, size})
	for c.bytes += size; c.bytes > c.maxBytes; {
		c.values.RemoveOldest()
	}
}

// getOrMake returns the key's value, or else makes one. What was made after the view failed is not kept.
func (c *cache[K, V]) getOrMake(v *view, key K, makeValue func() (value V, size int)) V {
	if value, ok := c.get(key); ok {
		return value
	}
	value, size := makeValue()
	if v.err == nil {
		c.put(key, value, size)
	}
	return value
}

// caches have what queries worked out, for the queries that follow.
type caches struct {
	// tail spares the reads between two writes packing the same events again.
	tail     atomic.Pointer[header]
	rollups  *cache[string, *rollup]
	subsets  *cache[subsetKey, *packed]
	postings *cache[postingsKey, bitset]
	scans    *cache[scanKey, *scan]
}

func newCaches() *caches {
	return &caches{
		rollups: newCache[string, *rollup](maxRollupBytes), subsets: newCache[subsetKey, *packed](maxSubsetBytes),
		postings: newCache[postingsKey, bitset](maxPostingsBytes), scans: newCache[scanKey, *scan](maxScanBytes),
	}
}
