package sqlite

import (
	"math"
	"sync"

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
	c.add(key, value, size)
}

// getOrPut returns the value that the key has, or else gives it this one.
func (c *cache[K, V]) getOrPut(key K, value V, size int) V {
	c.mu.Lock()
	defer c.mu.Unlock()
	if found, ok := c.values.Get(key); ok {
		return found.value
	}
	c.add(key, value, size)
	return value
}

func (c *cache[K, V]) add(key K, value V, size int) {
	c.values.Add(key, sized[V]{value, size})
	for c.bytes += size; c.bytes > c.maxBytes; {
		c.values.RemoveOldest()
	}
}

func (c *cache[K, V]) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.values.Purge()
}

// segmentCaches have what queries worked out about segments.
type segmentCaches struct {
	subsets *cache[subsetKey, subset]
	hits    *cache[hitsKey, hits]
	scans   *cache[scanKey, *scan]
}

func newSegmentCaches() *segmentCaches {
	return &segmentCaches{
		newCache[subsetKey, subset](maxSubsetBytes), newCache[hitsKey, hits](maxHitsBytes), newCache[scanKey, *scan](maxScanBytes),
	}
}

func (c *segmentCaches) clear() {
	c.subsets.clear()
	c.hits.clear()
	c.scans.clear()
}
