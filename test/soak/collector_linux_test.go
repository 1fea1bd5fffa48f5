package soak

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/internal/testkit/launch"
)

const pathToken = "soak"

var (
	eventsLine  = regexp.MustCompile(`Point SDKs .*"url": ?"(http://[^"/]+)`)
	gatewayLine = regexp.MustCompile(`Point MCP clients .*"url": ?"([^"]+)`)
)

// collector is one configuration in one process after another.
type collector struct {
	*launch.Collector
	t        *testing.T
	command  launch.Command
	disk     *disk
	capacity int
	// path follows the origin of the events endpoint.
	path string
	// urls has those of the events endpoint and the gateway, for the senders' goroutines.
	urls atomic.Pointer[[2]string]
}

func newUpstream(t *testing.T) string {
	return harness.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"jsonrpc":"2.0","id":1,"result":{"content":[]}}`)
	}))
}

// newCollector starts configs/gateway.yaml.
func newCollector(t *testing.T, apiURL string, disk *disk, capacity int) *collector {
	upstream := newUpstream(t)
	// The thresholds are low, so that kills and a full disk also meet compactions.
	command := harness.Setup{
		File: "configs/gateway.yaml",
		Env:  []string{"MCP_UPSTREAM=" + upstream, "AGENTCAT_PROJECT_ID=proj_test", "AGENTCAT_PATH_TOKEN=" + pathToken, "AGENTCAT_QUEUE_DIR=" + disk.dir},
		YAML: fmt.Sprintf(`
receivers:
  agentcat:
    events: {endpoint: "localhost:0"}
    gateway: {endpoint: "localhost:0", servers: [{upstream: {endpoint: %q}, mode: observe, send_server_info: false}]}
exporters:
  agentcat: {endpoint: %q, sending_queue: {queue_size: %d}, retry_on_failure: {max_interval: 2s}}
extensions:
  health_check: {endpoint: "localhost:0"}
  file_storage: {compaction: {rebound_needed_threshold_mib: 4, rebound_trigger_threshold_mib: 3, check_interval: 500ms}}`, upstream, apiURL, capacity),
	}.Command(t)
	c := &collector{t: t, command: command, disk: disk, capacity: capacity, path: "/" + pathToken}
	c.run()
	return c
}

// newLocalCollector starts configs/local.yaml, with its store and its spool on the disk.
func newLocalCollector(t *testing.T, disk *disk) *collector {
	upstream := newUpstream(t)
	// The port outlasts each process, since spooled events are for one address.
	command := harness.Setup{
		File: "configs/local.yaml", Dir: disk.dir,
		YAML: fmt.Sprintf(`
receivers:
  agentcat:
    events: {endpoint: %q}
    spool: {directory: %q}
    gateway: {servers: [{upstream: {endpoint: %q}, mode: observe, send_server_info: false}]}
service: {telemetry: {metrics: {level: normal}}}`, harness.FreeAddress(t), disk.spoolDir(), upstream),
	}.Command(t)
	c := &collector{t: t, command: command, disk: disk}
	c.run()
	return c
}

// run starts the first process, and sees to it that the last ends with the test.
func (c *collector) run() {
	t := c.t
	c.start()
	t.Cleanup(func() {
		c.Kill()
		if output := c.Output(); t.Failed() {
			t.Logf("The collector's output ends:\n%s", output[max(0, len(output)-8000):])
		}
	})
}

func (c *collector) start() {
	process, err := c.command.Start()
	require.NoError(c.t, err)
	c.Collector = process
	c.disk.apply(c.Pid())
	c.findURLs()
}

func (c *collector) findURLs() {
	last := func(line *regexp.Regexp) string {
		matches := line.FindAllStringSubmatch(c.Output(), -1)
		return matches[len(matches)-1][1]
	}
	c.urls.Store(&[2]string{last(eventsLine) + c.path, last(gatewayLine)})
}

func (c *collector) kill() {
	c.Kill()
	require.NotRegexp(c.t, `(?m)^(panic|fatal error):`, c.Output())
	c.start()
}

func (c *collector) reload() {
	starts := func() int { return strings.Count(c.Output(), "Everything is ready") }
	before := starts()
	require.NoError(c.t, syscall.Kill(c.Pid(), syscall.SIGHUP))
	c.await("it has reloaded", func() bool { return starts() > before })
	c.findURLs()
}

func (c *collector) metrics() launch.Metrics {
	metrics, err := launch.Scrape(c.MetricsURL)
	require.NoError(c.t, err)
	return metrics
}

// await is harness.Until at a pace that leaves the processors to the collector.
func (c *collector) await(what string, done func() bool) {
	harness.Until(c.t, what, func() bool {
		if done() {
			return true
		}
		time.Sleep(50 * time.Millisecond)
		return false
	})
}

// awaitRoom keeps the senders from outrunning a healthy API, which would only test a full queue.
func (c *collector) awaitRoom() {
	c.await("the backlog has shrunk", func() bool {
		return c.metrics().Sum("otelcol_exporter_queue_size") <= float64(c.capacity/3+*events/poisonEvery)
	})
}

// idle reports whether the queue is loaded and empty.
func (c *collector) idle() bool {
	metrics := c.metrics()
	return strings.Contains(string(metrics), "agentcat_storage_problem") &&
		metrics.Sum("otelcol_receiver_agentcat_buffer_size")+metrics.Sum("otelcol_exporter_queue_size") == 0
}
