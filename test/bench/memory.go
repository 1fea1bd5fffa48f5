package main

import (
	"fmt"
	"io"
	"net/http"
	"time"
)

func benchMemory() {
	const streams, mib = 1000, 1 << 20
	reply := response(1)
	upstream := newUpstream(reply)
	defer upstream.Close()
	g := startGateway(upstream.URL)
	defer g.Kill()
	resident := func() float64 { return float64(must(g.ResidentBytes())) }

	time.Sleep(time.Second)
	idle := resident()
	var open []io.Closer
	for range streams {
		open = append(open, must(http.Get(g.GatewayURL+"/progress")).Body) //nolint:bodyclose // closed below
	}
	fmt.Printf("Resident memory: %.0f MiB idle, %.0f KiB more for each of %d open streams\n", idle/mib, (resident()-idle)/streams/1024, streams)
	for _, body := range open {
		check(body.Close())
	}

	// Each fifth of the run is the median of six samples, since one may fall anywhere between two collections.
	load, line := target{g.GatewayURL + "/json", workload("request.json"), len(reply)}, ""
	for range 5 {
		var samples []float64
		for range 6 {
			g.settle(load.flood(during(*soak / 30)))
			samples = append(samples, resident()/mib)
		}
		line += fmt.Sprintf(" %.0f", median(samples))
	}
	fmt.Printf("Resident memory over %v at full load (%d calls), by fifths:%s MiB\n", *soak, g.calls, line)
}
