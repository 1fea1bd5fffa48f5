package distribution

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// By default Go collects once the garbage is as large as the live heap. That is too soon for the small heap of a busy
// gateway, which it then marks dozens of times a second. And it is too late for a heap full of large bodies, whose
// memory it doubles, although bodies have no pointers and so cost nothing to mark.
// Against the default, this saves about 10% of the whole collector's CPU for results of 4 KB through the gateway.
const (
	// minGarbage may gather however small the heap is.
	minGarbage             = 32 << 20
	minPercent, maxPercent = 20, 400
	// percentStep makes changes rare, since each one stops the world.
	percentStep = 20
	// smallHeapLimit goes with a percent above 100. Tuning can lag a collection or two, in which a burst would multiply the heap.
	smallHeapLimit = 160 << 20
)

// garbagePercent lets as much garbage gather as a collection has to scan.
func garbagePercent(live, scannable uint64) int {
	percent := int(100 * max(minGarbage, min(scannable, live)) / max(live, 1))
	return min(max(percent/percentStep*percentStep, minPercent), maxPercent)
}

// tuneGarbageCollector yields to a user who has set GOGC. GOMEMLIMIT holds either way.
func tuneGarbageCollector() {
	if os.Getenv("GOGC") == "" {
		retune(tuning{memoryLimit: debug.SetMemoryLimit(-1)})
	}
}

type tuning struct {
	percent int
	// memoryLimit is the user's.
	memoryLimit int64
}

// retune sets the percent for the heap as it is, and again after each collection.
func retune(t tuning) {
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(heap)
	if percent := garbagePercent(heap[0].Value.Uint64(), heap[1].Value.Uint64()); percent != t.percent {
		t.percent = percent
		debug.SetGCPercent(percent)
		if percent > 100 {
			debug.SetMemoryLimit(min(t.memoryLimit, smallHeapLimit))
		} else {
			debug.SetMemoryLimit(t.memoryLimit)
		}
	}
	// The next collection finds this unreachable. Smaller objects may share their memory with others, and outlive it.
	runtime.AddCleanup(new([32]byte), retune, t)
}
