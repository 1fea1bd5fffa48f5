package main

import (
	"fmt"
	"net/http/httptest"
	"os"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// way is how calls reach the upstream: through a proxy, or directly.
type way struct {
	name, url string
	// pid is that of the proxy's process.
	pid int
	// settle, if set, waits for the work that calls leave behind.
	settle func(calls int)
}

// cpuMicros returns the CPU time of a process and its running children.
func cpuMicros(pid int, children bool) (total float64) {
	all := []*process.Process{must(process.NewProcess(int32(pid)))}
	if children {
		workers, _ := all[0].Children() // having none is an error
		all = append(all, workers...)
	}
	for _, p := range all {
		spent := must(p.Times())
		total += (spent.User + spent.System) * 1e6
	}
	return total
}

// usage adds up the CPU of a way's calls. Ours is that of this process, which is both the load and the upstream.
type usage struct{ calls, proxy, ours float64 }

// rate returns a side that gives the calls a second. The CPU that the way then takes to settle counts as time of the round.
// Its idle time does not: the last events wait up to a second for the gateway's handshake.
func (w *way) rate(t target, used *usage) func() float64 {
	t.url = w.url + t.url
	return func() float64 {
		proxy, ours, began := cpuMicros(w.pid, true), cpuMicros(os.Getpid(), false), time.Now()
		calls := t.flood(during(*period))
		took, atEnd := time.Since(began), cpuMicros(w.pid, true)
		if w.settle != nil {
			w.settle(calls)
			took += time.Duration(cpuMicros(w.pid, true)-atEnd) * time.Microsecond
		}
		used.calls += float64(calls)
		used.ours += cpuMicros(os.Getpid(), false) - ours
		used.proxy += cpuMicros(w.pid, true) - proxy
		return float64(calls) / took.Seconds()
	}
}

// latency returns a side that gives the median time until a reply's last byte, or for /progress its first.
func (w *way) latency(t target) func() float64 {
	untilFirst := t.url == "/progress"
	t.url = w.url + t.url
	return func() float64 {
		first, last, calls := t.sequence(during(*period / 3))
		if w.settle != nil {
			w.settle(calls)
		}
		if untilFirst {
			return first
		}
		return last
	}
}

func benchGateway() {
	fmt.Println("An upstream on plain HTTP/1.1")
	benchGatewayBefore(newUpstream)
	fmt.Println("\nAn upstream on HTTP/2 over TLS")
	benchGatewayBefore(newSecureUpstream)
}

func benchGatewayBefore(start func(reply []byte) *httptest.Server) {
	request, reply := workload("request.json"), response(1)
	upstream := start(reply)
	defer upstream.Close()
	g := startGateway(upstream.URL)
	defer g.Kill()
	bare, stop := startBareProxy(upstream.URL)
	defer stop()
	// Ours comes first, and the others are its baselines.
	ways := []*way{{name: "the collector", url: g.GatewayURL, pid: g.Pid(), settle: func(calls int) { g.settle(calls) }}, bare}
	// nginx speaks no HTTP/2 to an upstream.
	if upstream.TLS == nil {
		if nginx, stop := startNginx(upstream.URL); nginx != nil {
			defer stop()
			ways = append(ways, nginx)
		}
	}

	direct := &way{url: upstream.URL}
	for _, form := range []string{"JSON", "SSE"} {
		t := target{"/" + strings.ToLower(form), request, len(reply)}
		compareRates("Calls, "+form+", 32 connections", t, ways)
		compareLatencies("Added latency, "+form+", 1 connection", t, ways, direct)
	}
	compareLatencies("Added time to the first SSE event", target{"/progress", request, len(reply)}, ways, direct)
}

func compareRates(measure string, t target, ways []*way) {
	sides, used := make([]func() float64, len(ways)), make([]usage, len(ways))
	for i, w := range ways {
		sides[i] = w.rate(t, &used[i])
	}
	m := inTurn(*rounds, sides...)
	for i, w := range ways[1:] {
		compare(measure+"; "+w.name, "a sec", m[0], m[i+1])
	}
	for i, w := range ways {
		fmt.Printf("  CPU a call: %5.1f µs in %s, and %5.1f µs in the load and the upstream\n", used[i].proxy/used[i].calls, w.name, used[i].ours/used[i].calls)
	}
}

func compareLatencies(measure string, t target, ways []*way, direct *way) {
	var sides []func() float64
	for _, w := range ways {
		sides = append(sides, w.latency(t))
	}
	m := inTurn(*rounds, append(sides, direct.latency(t))...)
	alone := m[len(ways)]
	for i, w := range ways[1:] {
		compare(measure+"; "+w.name, "µs", m[0]-alone, m[i+1]-alone)
	}
}
