package sqlite

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCacheIsBounded(t *testing.T) {
	kept := newCache[int, string](100)
	for i := range 10 {
		kept.put(i/2, "value", 33)
	}
	require.Equal(t, []int{2, 3, 4}, kept.values.Keys())
	require.Equal(t, 99, kept.bytes)
	kept.values.Purge()
	require.Zero(t, kept.bytes)
}
