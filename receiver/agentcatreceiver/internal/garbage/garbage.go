// Package garbage is the one place that changes when the process collects garbage. Go collects once the garbage is as
// large as the live heap. That is too late for a heap full of large bodies, and too soon for a small one under load.
// Each change lasts a few seconds unless it is asked for again, and GOMEMLIMIT holds throughout.
package garbage

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

const (
	defaultPercent = 100

	tightPercent = 20
	// tightTime outlasts the bodies, whose events make garbage in the pipeline after the calls have ended.
	tightTime = 5 * time.Second

	// room is the garbage that a small heap may gather. It is reached in steps, since each change stops the world.
	room        = 32 << 20
	percentStep = 50
	maxPercent  = 400
	roomyTime   = time.Second
)

var pace struct {
	sync.Mutex
	// end is nil while GOGC is the user's. Otherwise percent is in force until then, in place of usual.
	end            *time.Timer
	until          time.Time
	usual, percent int
}

// CollectSooner is for a time when many bytes of bodies are held, whose memory garbage would double.
// It costs little, since bodies have no pointers to follow.
func CollectSooner() {
	pace.Lock()
	defer pace.Unlock()
	// The user may collect sooner still, or have left it to GOMEMLIMIT.
	if usualPercent() > tightPercent {
		set(tightPercent, tightTime)
	}
}

// CollectLater is for a time of many small calls. The collector's own heap is then marked dozens of times a second,
// for a seventh of the CPU. It yields to CollectSooner, and to a user who has set GOGC.
func CollectLater() {
	pace.Lock()
	defer pace.Unlock()
	if pace.end != nil && pace.percent == tightPercent || usualPercent() != defaultPercent || os.Getenv("GOGC") != "" {
		return
	}
	percent := 100 * room / max(read("/gc/heap/live:bytes"), 1) / percentStep * percentStep
	set(int(min(max(percent, defaultPercent), maxPercent)), roomyTime)
}

func usualPercent() int {
	if pace.end != nil {
		return pace.usual
	}
	return int(read("/gc/gogc:percent"))
}

// read returns -1 for a GOGC that is off.
func read(name string) int64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

func set(percent int, d time.Duration) {
	switch {
	case pace.end == nil:
		pace.usual, pace.end = debug.SetGCPercent(percent), time.AfterFunc(d, restore)
	case percent != pace.percent:
		debug.SetGCPercent(percent)
	}
	pace.percent, pace.until = percent, time.Now().Add(d)
}

func restore() {
	pace.Lock()
	defer pace.Unlock()
	if left := time.Until(pace.until); left > 0 {
		pace.end.Reset(left)
		return
	}
	debug.SetGCPercent(pace.usual)
	pace.end = nil
}
