package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/testkit/launch"
)

// gateway is the collector with injection, default redaction and one exporter.
type gateway struct {
	*launch.Collector
	calls int
}

func startGateway(upstream string) *gateway { return startGatewayWith(upstream, "nop", "") }

func startGatewayWith(upstream, exporter, settings string, args ...string) *gateway {
	c := must(launch.Command{Binary: *binary, Args: append([]string{`--config=yaml:
receivers: {agentcat: {project_id: p, gateway: {endpoint: "localhost:0", servers: [{upstream: {endpoint: "` + upstream + `", tls: {insecure_skip_verify: true}}}]}}}
processors: {agentcat_redact: }
exporters: {` + exporter + `: ` + settings + `}
service: {pipelines: {logs: {receivers: [agentcat], processors: [agentcat_redact], exporters: [` + exporter + `]}}}`}, args...)}.Start())
	c.GatewayURL = strings.TrimSuffix(c.GatewayURL, "/")
	return &gateway{Collector: c}
}

// settle waits until more calls have each left the processor as an event.
func (g *gateway) settle(calls int) launch.Metrics {
	g.calls += calls
	// A scrape costs the collector as much as several calls.
	for patient := during(time.Minute); patient(); time.Sleep(100 * time.Millisecond) {
		metrics := must(launch.Scrape(g.MetricsURL))
		if dropped := metrics.Sum("otelcol_receiver_agentcat_dropped_events") + metrics.Sum("otelcol_exporter_agentcat_dropped_events"); dropped > 0 {
			check(fmt.Errorf("%.0f events were dropped", dropped))
		}
		// The server's description is a record too.
		if int(metrics.Sum("otelcol_processor_outgoing_items")) >= g.calls {
			return metrics
		}
	}
	panic(void{errors.New("some calls left no event")})
}

// profileGateway has the collector profile itself under the load of benchGateway.
func profileGateway() {
	request, reply := workload("request.json"), response(1)
	upstream := newUpstream(reply)
	defer upstream.Close()
	file, pprof := must(filepath.Abs(*profile)), must(launch.FreeAddress())
	g := startGatewayWith(upstream.URL, "nop", "", "--config=yaml:service::extensions: [pprof]",
		"--config=yaml:extensions::pprof: {endpoint: '"+pprof+"', save_to_file: "+strconv.Quote(file)+"}")
	defer g.Kill()
	for range *rounds {
		for _, path := range []string{"/json", "/sse"} {
			g.settle(target{g.GatewayURL + path, request, len(reply)}.flood(during(*period / 2)))
		}
	}
	allocations := must(launch.Scrape("http://" + pprof + "/debug/pprof/allocs"))
	check(errors.Join(os.WriteFile(file+".allocs", []byte(allocations), 0o600), g.Stop()))
	fmt.Printf("Profiled %d calls. For CPU run go tool pprof -top %s, and for allocations add .allocs to the name.\n", g.calls, file)
}
