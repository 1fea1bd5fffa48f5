package catalog

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-agentcat/collector/internal/track/inject"
)

func pageOf(prefix string, tools int) Page {
	page := Page{Tools: Tools{}}
	for i := range tools {
		page.Tools[prefix+strconv.Itoa(i)] = inject.Tool{}
	}
	return page
}

func scopeOf(key uint64) Scope { return Scope{Key: key} }

func TestCatalogIsBounded(t *testing.T) {
	c := New(nil)
	prefix := string(make([]byte, 1000))
	const callers = 2 * maxSize / 100_000
	for key := range uint64(callers) {
		c.Learn(scopeOf(key), "", "", pageOf(prefix+strconv.FormatUint(key, 10)+"-", 100))
	}
	assert.InDelta(t, maxSize-100_000, c.pool.size, 100_000)
	_, oldest := c.Lookup(t.Context(), scopeOf(0), prefix+"0-1", nil, nil)
	_, newest := c.Lookup(t.Context(), scopeOf(callers-1), prefix+strconv.Itoa(callers-1)+"-1", nil, nil)
	assert.Equal(t, []State{Unknown, Listed}, []State{oldest, newest})

	c.views.Purge()
	assert.Zero(t, c.pool.size)
	assert.Empty(t, c.pool.byDigest)
}

func TestEqualPagesAreHeldOnce(t *testing.T) {
	c := New(nil)
	for key := range uint64(50) {
		c.Learn(scopeOf(key), "", "next", pageOf("a", 500))
		c.Learn(scopeOf(key), "next", "", pageOf("b", 500))
	}
	assert.Less(t, c.pool.size, 1100*(entrySize+4))

	other := pageOf("a", 500)
	other.Tools["a7"] = inject.Tool{Closed: true}
	c.Learn(scopeOf(0), "", "", other)
	for key, closed := range []bool{true, false} {
		tool, _ := c.Lookup(t.Context(), scopeOf(uint64(key)), "a7", nil, nil)
		assert.Equal(t, closed, tool.Closed)
	}
	_, state := c.Lookup(t.Context(), scopeOf(0), "b7", nil, nil)
	assert.Equal(t, Absent, state, "a whole listing replaces the one before")
}
