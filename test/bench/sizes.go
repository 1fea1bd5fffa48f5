package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// benchSizes shows what a call costs as its result grows. It lets the pipeline catch up after each few megabytes.
func benchSizes() {
	for _, repeats := range []int{1, 10, 1000} {
		benchSize(response(repeats), int64(max(2000/repeats, 4)))
	}
}

func benchSize(reply []byte, burst int64) {
	upstream := newUpstream(reply)
	defer upstream.Close()
	g := startGateway(upstream.URL)
	defer g.Kill()
	bare, stop := startBareProxy(upstream.URL)
	defer stop()
	request, before := workload("request.json"), g.settle(0)
	ours, theirs := cpuMicros(g.Pid(), false), cpuMicros(bare.pid, false)
	latency := func(base string) func() float64 {
		return func() float64 {
			_, last, calls := target{base + "/json", request, len(reply)}.sequence(times(burst))
			if base == g.GatewayURL {
				g.settle(calls)
			}
			return last
		}
	}
	m := inTurn(*rounds, latency(g.GatewayURL), latency(bare.url), latency(upstream.URL), func() float64 {
		began := time.Now()
		for range burst {
			if !jsontext.Value(reply).IsValid() {
				check(errors.New("the reply is not valid"))
			}
		}
		return micros(time.Since(began)) / float64(burst)
	})
	calls := float64(g.calls)
	ours, theirs = (cpuMicros(g.Pid(), false)-ours)/calls, (cpuMicros(bare.pid, false)-theirs)/calls
	const allocated = "otelcol_process_runtime_total_alloc_bytes"
	result := fmt.Sprintf("a result of %d KB", len(reply)/1000)
	compare("CPU for "+result+"; one jsontext validation", "µs", ours, m[3])
	compare("CPU for "+result+"; bare proxy", "µs", ours, theirs)
	compare("Added latency for "+result+"; bare proxy", "µs", m[0]-m[2], m[1]-m[2])
	// The collector reads its allocations at most once a second.
	time.Sleep(1100 * time.Millisecond)
	fmt.Printf("  Allocated a call: %.0f KB\n", (g.settle(0).Sum(allocated)-before.Sum(allocated))/calls/1000)
}
