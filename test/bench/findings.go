package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/otelcol-agentcat/collector/internal/testkit/launch"
)

// benchFindings times the first page in a large store against one with a tenth of the events. Then it measures what
// watching the large one costs while nothing arrives, with a look every second in place of every minute.
func benchFindings() {
	dir := *stores
	if dir == "" {
		dir = must(os.MkdirTemp("", "bench"))
		defer func() { check(os.RemoveAll(dir)) }()
	}
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	large, small := &store{events: *events}, &store{events: *events / 10}
	for _, s := range []*store{large, small} {
		s.dir = must(filepath.Abs(filepath.Join(dir, strconv.Itoa(s.events))))
		s.start()
		defer func() { s.Kill() }()
		s.fill()
	}
	firstPage := func(s *store) func() float64 {
		return func() float64 {
			_, ms := s.get("/")
			return ms
		}
	}
	whileEventsArrive([]*store{large, small}, func() {
		m := inTurn(*rounds, firstPage(large), firstPage(small))
		compare(fmt.Sprintf("The first page, %d events; %d", large.events, small.events), "ms", m[0], m[1])
	})

	check(large.Stop())
	large.notify = `interval: 1s, webhooks: [{endpoint: "` + receiver.URL + `"}]`
	large.start()
	cpu := func() float64 { return must(launch.Scrape(large.MetricsURL)).Sum("otelcol_process_cpu_seconds") }
	// The first look is not idleness.
	large.get("/")
	time.Sleep(10 * *period)
	before, began := cpu(), time.Now()
	time.Sleep(30 * *period)
	fmt.Printf("The whole collector, idle and watching each second: %.2f%% of a core\n", 100*(cpu()-before)/time.Since(began).Seconds())
}
