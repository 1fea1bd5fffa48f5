package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/testkit/launch"
	"github.com/otelcol-agentcat/collector/internal/testkit/vary"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

const (
	mebibyte = 1 << 20
	// arrivalRate is how many events a second each store takes while its pages are timed.
	arrivalRate = 100
)

// benchExplorerCalls sets the gateway with the explorer against the same with the nop exporter.
func benchExplorerCalls() {
	request, reply := workload("request.json"), response(1)
	upstream := newVariedUpstream(reply)
	defer upstream.Close()
	dir := must(os.MkdirTemp("", "bench"))
	defer func() { check(os.RemoveAll(dir)) }()
	with := startGatewayWith(upstream.URL, "agentcat_explorer", `{endpoint: "localhost:0", sqlite: {directory: "`+dir+`"}}`)
	defer with.Kill()
	without := startGateway(upstream.URL)
	defer without.Kill()

	// A round ends when its last event is stored, so the wait for a last batch counts against us. Long rounds make it small.
	rate := func(g *gateway) func() float64 {
		return func() float64 {
			began := time.Now()
			calls := target{g.GatewayURL + "/json", request, len(reply)}.flood(during(3 * *period))
			if g.settle(calls); g == with {
				waitUntilStored(g.Collector, g.calls)
			}
			return float64(calls) / time.Since(began).Seconds()
		}
	}
	m := inTurn(max(*rounds/3, 1), rate(with), rate(without))
	compare("Calls with the explorer, 32 connections; with nop", "a sec", m[0], m[1])
	cpu := func(g *gateway) float64 {
		return g.settle(0).Sum("otelcol_process_cpu_seconds") * 1e6 / float64(g.calls)
	}
	compare("The collector's CPU a call, with the explorer; with nop", "µs", cpu(with), cpu(without))
	check(with.Stop())
	fmt.Printf("Disk for each of those %d events: %.0f bytes\n", with.calls, float64(diskUse(dir))/float64(with.calls))
}

// newVariedUpstream answers each call with another of the reply's varied copies, and the tool list as newUpstream does.
func newVariedUpstream(reply []byte) *httptest.Server {
	plain := newUpstream(reply)
	plain.Close()
	replies := vary.Copies(reply, variedResults)
	var calls atomic.Uint64
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		plain.Config.Handler.ServeHTTP(replacing{w, reply, replies[calls.Add(1)%variedResults]}, r)
	}))
}

// replacing writes one reply in place of another of the same length.
type replacing struct {
	http.ResponseWriter
	from, to []byte
}

func (w replacing) Write(reply []byte) (int, error) {
	if bytes.Equal(reply, w.from) {
		reply = w.to
	}
	return w.ResponseWriter.Write(reply)
}

func waitUntilStored(c *launch.Collector, events int) {
	for patient := during(10 * time.Minute); patient(); time.Sleep(10 * time.Millisecond) {
		metrics := must(launch.Scrape(c.MetricsURL))
		if dropped := metrics.Sum("otelcol_exporter_agentcat_dropped_events"); dropped > 0 {
			check(fmt.Errorf("the explorer dropped %.0f events", dropped))
		}
		if int(metrics.Sum("otelcol_exporter_agentcat_delivered_events")) >= events {
			return
		}
	}
	check(errors.New("some events were not stored"))
}

func diskUse(dir string) (bytes int64) {
	for _, file := range must(os.ReadDir(dir)) {
		// The reserve holds no events, and does not grow past 32 MiB.
		if file.Name() != "explorer.reserve" {
			bytes += must(file.Info()).Size()
		}
	}
	return bytes
}

// store is a collector with an events endpoint and the explorer.
type store struct {
	*launch.Collector
	dir    string
	events int
	// notify has the keys under that one.
	notify string
}

func (s *store) start() {
	s.Collector = must(launch.Command{Binary: *binary, Args: []string{`--config=yaml:
receivers: {agentcat: {project_id: p, events: {endpoint: "localhost:0"}}}
processors: {agentcat_redact: }
exporters:
  agentcat_explorer: {endpoint: "localhost:0", retention: 0, sqlite: {directory: "` + s.dir + `"}, notify: {` + s.notify + `}}
service: {pipelines: {logs: {receivers: [agentcat], processors: [agentcat_redact], exporters: [agentcat_explorer]}}}`}}.Start())
}

func (s *store) post(path string, body []byte) error {
	_, _, err := target{url: s.EventsURL + path, body: body}.call()
	return err
}

// get returns a page, and how many milliseconds it took.
func (s *store) get(path string) ([]byte, float64) {
	began := time.Now()
	resp, err := client.Get(s.ExplorerURL + path)
	check(err)
	defer resp.Body.Close()
	page := must(io.ReadAll(resp.Body))
	if resp.StatusCode != http.StatusOK {
		check(fmt.Errorf("%s: status %d: %.200s", path, resp.StatusCode, page))
	}
	return page, micros(time.Since(began)) / 1000
}

// fill posts four weeks of traffic, unless the store has it already.
func (s *store) fill() {
	status, _ := s.get("/api/v1/status")
	if has, _ := strconv.Atoi(string(rawjson.Get(status, "events"))); has >= s.events {
		return
	}
	began, traffic := time.Now(), newTraffic(1)
	const batch = 250
	for done := 0; done < s.events; done += batch {
		at := func(i int) time.Time {
			return began.Add(-trafficSpan + trafficSpan/time.Duration(s.events)*time.Duration(done+i))
		}
		check(s.post(agentcat.EventsPath, traffic.batch(batch, at, float64(done)/float64(s.events))))
	}
	for _, description := range descriptions() {
		check(s.post(agentcat.ServerInfoPath, description))
	}
	waitUntilStored(s.Collector, s.events)
	fmt.Printf("Filled %7d events at %.0f a second, with %.0f MiB resident at the end\n",
		s.events, float64(s.events)/time.Since(began).Seconds(), float64(must(s.ResidentBytes()))/mebibyte)
}

// whileEventsArrive runs do while each store takes new events.
func whileEventsArrive(all []*store, do func()) {
	stop := make(chan struct{})
	failures := make([]error, len(all))
	var posters sync.WaitGroup
	for i, s := range all {
		posters.Go(func() {
			traffic := newTraffic(uint64(time.Now().UnixNano()))
			for ticks := time.Tick(100 * time.Millisecond); failures[i] == nil; {
				select {
				case <-stop:
					return
				case now := <-ticks:
					failures[i] = s.post(agentcat.EventsPath, traffic.batch(arrivalRate/10, func(int) time.Time { return now }, 0.99))
				}
			}
		})
	}
	defer func() {
		close(stop)
		posters.Wait()
		check(errors.Join(failures...))
	}()
	do()
}

// explorerPaths are every page and route, and then the costliest under each kind of filter.
func explorerPaths() []string {
	paths := strings.Fields(`/ /tools /tools/orders/tool_0 /sessions /sessions/SESSION /events /events/EVENT /errors /missing /clients /users /releases /redactions`)
	for _, route := range strings.Fields(`overview series findings tools tools/orders/tool_0 sessions sessions/SESSION events events/EVENT errors
		missing clients users releases redactions export?session=SESSION events?q=ref777 events?q=parcels events?outcome=error sessions?sort=errors`) {
		paths = append(paths, "/api/v1/"+route)
	}
	for _, filter := range strings.Fields(`from=WEEK from=DAY server=orders client=cursor user=user-7 outcome=error tag.env=prod q=parcels`) {
		paths = append(paths, "/?"+filter, "/tools?"+filter, "/sessions?"+filter)
	}
	return paths
}

// benchExplorerPages times each page in a large store against one with a tenth of the events over the same weeks.
func benchExplorerPages() {
	dir := *stores
	if dir == "" {
		dir = must(os.MkdirTemp("", "bench"))
		defer func() { check(os.RemoveAll(dir)) }()
	}
	all := []*store{{events: *events}, {events: *events / 10}}
	placeholders := map[*store]*strings.Replacer{}
	for _, s := range all {
		s.dir = must(filepath.Abs(filepath.Join(dir, strconv.Itoa(s.events))))
		s.start()
		defer func() { s.Kill() }()
		s.fill()
		oldest, _ := s.get("/api/v1/events?limit=1&reverse=true")
		event := rawjson.Objects(rawjson.Get(oldest, "items"))[0]
		ago := func(d time.Duration) string { return time.Now().Add(-d).UTC().Format(time.RFC3339) }
		placeholders[s] = strings.NewReplacer("SESSION", event.String("session_id"), "EVENT", event.String("id"), "WEEK", ago(7*24*time.Hour), "DAY", ago(24*time.Hour))
		status, _ := s.get("/api/v1/status")
		check(s.Stop())
		fmt.Printf("Disk for each of %7d events: %.0f bytes\n", s.events, float64(diskUse(s.dir))/must(strconv.ParseFloat(string(rawjson.Get(status, "events")), 64)))
	}
	timer := func(s *store, path string) func() float64 {
		return func() float64 {
			_, ms := s.get(placeholders[s].Replace(path))
			return ms
		}
	}
	restart := func() {
		for _, s := range all {
			check(s.Stop())
			s.start()
			s.get("/api/v1/status")
		}
	}
	// A first view finds no rollup that another page left, so each gets a collector that has just started.
	firstViews := map[string][]float64{}
	for _, path := range explorerPaths() {
		restart()
		whileEventsArrive(all, func() { firstViews[path] = inTurn(1, timer(all[0], path), timer(all[1], path)) })
	}
	var table bytes.Buffer
	fmt.Fprintf(&table, "\nMilliseconds with %d events against %d, while %d a second arrive\n%-36s %24s %24s\n", all[0].events, all[1].events, arrivalRate,
		"", "median", "first view")
	whileEventsArrive(all, func() {
		for _, path := range explorerPaths() {
			fmt.Fprintf(&table, "%-36s", path)
			for _, ms := range [][]float64{inTurn(max(*rounds/3, 3), timer(all[0], path), timer(all[1], path)), firstViews[path]} {
				fmt.Fprintf(&table, " %6.0f %6.0f  ratio %3.1f", ms[0], ms[1], ms[0]/ms[1])
			}
			fmt.Fprintln(&table)
		}
	})
	fmt.Println(table.String())
	compare("Resident memory after all pages, large store; small", "MiB", float64(must(all[0].ResidentBytes()))/mebibyte, float64(must(all[1].ResidentBytes()))/mebibyte)
}
