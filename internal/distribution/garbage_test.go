package distribution

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGarbagePercent(t *testing.T) {
	const mib = 1 << 20
	assert.Equal(t, 400, garbagePercent(0, 0), "before the first collection")
	assert.Equal(t, 200, garbagePercent(16*mib, 8*mib), "a small heap")
	assert.Equal(t, 100, garbagePercent(500*mib, 500*mib), "a heap of pointers")
	assert.Equal(t, 20, garbagePercent(500*mib, 8*mib), "a heap of bodies")
}

func TestGarbageCollectorFollowsTheHeapUnlessGOGCIsSet(t *testing.T) {
	percent := func() uint64 {
		runtime.GC()
		sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	usual := percent()
	t.Setenv("GOGC", "77")
	tuneGarbageCollector()
	require.Equal(t, usual, percent())

	t.Setenv("GOGC", "")
	tuneGarbageCollector()
	body := make([]byte, 256<<20)
	require.Eventually(t, func() bool { return percent() == minPercent }, time.Minute, time.Millisecond)
	require.Eventually(t, func() bool { return debug.SetMemoryLimit(-1) > smallHeapLimit }, time.Minute, time.Millisecond)
	runtime.KeepAlive(body)
	require.Eventually(t, func() bool { return percent() > 100 }, time.Minute, time.Millisecond)
}
