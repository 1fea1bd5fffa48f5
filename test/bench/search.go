package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/testkit/launch"
	"github.com/otelcol-agentcat/collector/internal/testkit/vary"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

func benchSearch() {
	benchSearchForNothing()
	benchCommonWord()
	benchVariedText()
}

// withStore runs do on a new store, and returns the bytes that it then takes.
func withStore(do func(*store)) int64 {
	s := &store{dir: must(os.MkdirTemp("", "bench"))}
	defer func() { check(os.RemoveAll(s.dir)) }()
	s.start()
	defer s.Kill()
	do(s)
	check(s.Stop())
	return diskUse(s.dir)
}

// postCalls stores n calls over the last four weeks. payloads gives the members that carry each one's text.
func (s *store) postCalls(n, batch int, payloads func(i int) string) {
	began := time.Now().Add(-trafficSpan)
	var lines []byte
	for i := range n {
		at := began.Add(trafficSpan / time.Duration(n) * time.Duration(i)).UTC().Format(time.RFC3339Nano)
		lines = fmt.Appendf(lines, `{"id":%q,"event_type":"mcp:tools/call","timestamp":%q,"session_id":"s%d","resource_name":"search",%s}`+"\n",
			agentcat.NewID(agentcat.PrefixEvent), at, i/8, payloads(i))
		if (i+1)%batch == 0 || i == n-1 {
			check(s.post(agentcat.EventsPath, lines))
			lines = lines[:0]
		}
	}
	waitUntilStored(s.Collector, n)
}

// search goes on until it has a page or the end, and returns how many events it found and its milliseconds.
func (s *store) search(query string) (found int, ms float64) {
	for cursor := ""; ; {
		page, took := s.get("/api/v1/events?" + url.Values{"q": {query}, "cursor": {cursor}}.Encode())
		found, ms = found+len(rawjson.Objects(rawjson.Get(page, "items"))), ms+took
		if rawjson.Get(page, "searched_to") == nil {
			return found, ms
		}
		cursor = rawjson.String(rawjson.Get(page, "next_cursor"))
	}
}

// benchSearchForNothing sets a search that reads every event against zstd and grep on their export.
func benchSearchForNothing() {
	if _, err := exec.LookPath("zstd"); err != nil {
		check(errors.New("the search is compared with the zstd command: install it"))
	}
	n, results := *events/10, vary.Copies(rawjson.Get(response(1), "result"), variedResults)
	for _, load := range []struct {
		name  string
		batch int
	}{{"in bursts", 250}, {"a few at a time", 25}} {
		disk := withStore(func(s *store) {
			s.postCalls(n, load.batch, func(i int) string { return `"response":` + string(results[i%len(results)]) })
			export := filepath.Join(s.dir, "export.zst")
			defer func() { check(os.Remove(export)) }()
			s.exportTo(export)
			// The store remembers a search, so each round asks for another word.
			absent := func() string { return fmt.Sprint("espresso", rand.Uint32()) }
			m := inTurn(max(*rounds/3, 3), func() float64 {
				found, ms := s.search(absent())
				if found > 0 {
					check(errors.New("the search found an absent word"))
				}
				return ms
			}, func() float64 {
				began := time.Now()
				count, _ := exec.Command("sh", "-c", `zstd -dc "$0" | grep -ci "$1"`, export, absent()).Output() // grep fails if it finds nothing
				if string(count) != "0\n" {
					check(fmt.Errorf("grep printed %q", count))
				}
				return micros(time.Since(began)) / 1000
			})
			compare(fmt.Sprintf("No match in %d events that came %s; zstd | grep", n, load.name), "ms", m[0], m[1])
		})
		fmt.Printf("Disk for each of those: %d bytes\n", disk/int64(n))
	}
}

func (s *store) exportTo(path string) {
	patient := *client
	patient.Timeout = 0
	resp, err := patient.Get(s.ExplorerURL + "/api/v1/export")
	check(err)
	defer resp.Body.Close()
	compress := exec.Command("zstd", "-q", "-o", path)
	compress.Stdin = resp.Body
	check(compress.Run())
}

// benchCommonWord times the first page of a word that most events have, in the two stores of benchExplorerPages.
func benchCommonWord() {
	dir := *stores
	if dir == "" {
		dir = must(os.MkdirTemp("", "bench"))
		defer func() { check(os.RemoveAll(dir)) }()
	}
	var sides []func() float64
	for _, s := range []*store{{events: *events}, {events: *events / 10}} {
		s.dir = filepath.Join(must(filepath.Abs(dir)), fmt.Sprint(s.events))
		s.start()
		defer func() { s.Kill() }()
		s.fill()
		sides = append(sides, func() float64 {
			// A restart makes it forget the search. The pause lets the work of starting end.
			check(s.Stop())
			s.start()
			time.Sleep(2 * time.Second)
			found, ms := s.search("parcels")
			if found == 0 {
				check(errors.New("the search missed a common word"))
			}
			return ms
		})
	}
	m := inTurn(max(*rounds/3, 3), sides...)
	compare(fmt.Sprintf("First page of a common word, %d events; %d", *events, *events/10), "ms", m[0], m[1])
}

// benchVariedText sets the whole collector's CPU for arguments of varied CSV against that for repeated text.
func benchVariedText() {
	const size = 30_000
	n, rng := max(*events/500, 100), rand.New(rand.NewPCG(1, 1))
	cost := func(line func() string) (cpu float64, disk int64) {
		disk = withStore(func(s *store) {
			s.postCalls(n, 50, func(int) string {
				var text strings.Builder
				for text.Len() < size {
					text.WriteString(line())
				}
				return `"parameters":{"arguments":{"csv":` + string(rawjson.Quote(text.String()[:size])) + `}}`
			})
			cpu = must(launch.Scrape(s.MetricsURL)).Sum("otelcol_process_cpu_seconds")
		})
		return cpu * 1e6 / float64(n), disk / int64(n)
	}
	varied, variedDisk := cost(func() string {
		return fmt.Sprintf("%d,SKU-%05x,depot%d,%d.%02d\n", rng.IntN(1e6), rng.IntN(1<<20), rng.IntN(900), rng.IntN(500), rng.IntN(100))
	})
	repeated, repeatedDisk := cost(func() string { return "482130,SKU-a3f09,depot417,249.50\n" })
	compare("CPU for an event of 30 KB of varied CSV; of one line repeated", "µs", varied, repeated)
	fmt.Printf("Disk for each: %d bytes; %d\n", variedDisk, repeatedDisk)
}
