package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/internal/testkit/orders"
)

const (
	storageProblem = "otelcol_exporter_agentcat_storage_problem"
	queueSize      = "otelcol_exporter_queue_size"
)

// limitFileSize keeps the collector from writing beyond that offset of any file.
func limitFileSize(t *testing.T, c *harness.Collector, bytes uint64) {
	require.NoError(t, unix.Prlimit(c.Pid(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
}

func awaitStorageProblem(t *testing.T, c *harness.Collector, problem string, exporters int) {
	harness.Until(t, "the metric tells of the "+problem+" queue", func() bool {
		return c.Metric(storageProblem, `problem="`+problem+`"`) == float64(exporters)
	})
}

// playCalls makes calls through the gateway, which must all work, and returns their number.
func playCalls(t *testing.T, c *harness.Collector) int {
	steps, err := orders.Play(harness.Context(t), harness.Connect(t, &mcp.StreamableClientTransport{Endpoint: c.GatewayURL}, ""))
	require.NoError(t, err)
	require.Contains(t, orders.Text(steps[0].Result), orders.Email)
	return len(steps)
}

func TestAcknowledgedEventsSurviveAQueueThatCannotGrow(t *testing.T) {
	t.Parallel()
	api := harness.API(t)
	api.Intercept(deliveryOutage)
	collector := harness.Start(t, deliverySetup(t, "configs/agentcat.yaml", `
  agentcat: {endpoint: "`+api.URL+`", retry_on_failure: {initial_interval: 20ms, max_interval: 200ms}}`))
	limitFileSize(t, collector, 2<<20)
	var acknowledged []string
	for range 600 {
		status, ids := deliveryPost(t, collector, 1, strings.Repeat("some text ", 500))
		if status == http.StatusAccepted {
			acknowledged = append(acknowledged, ids...)
		} else {
			require.Equal(t, http.StatusServiceUnavailable, status)
		}
	}
	require.Greater(t, len(acknowledged), 50)
	require.Less(t, len(acknowledged), 600)
	failed := collector.Metric(deliveryFailed)
	harness.Until(t, "it has gone on trying", func() bool { return collector.Metric(deliveryFailed) >= failed+5 })
	require.InDelta(t, len(acknowledged), collector.Metric(queueSize), 0)
	assert.InDelta(t, 600-len(acknowledged), collector.Metric(deliveryDropped, `reason="refused"`), 0)

	// The queue must drain, and then take events again, while the limit holds.
	api.Intercept(nil)
	var arrived []string
	for _, post := range harness.Events(t, api, len(acknowledged)) {
		arrived = append(arrived, post.ID)
	}
	assert.ElementsMatch(t, acknowledged, arrived)
	harness.Until(t, "the queue is empty", func() bool { return collector.Metric(queueSize) == 0 })
	api.Intercept(deliveryOutage)
	harness.Until(t, "the queue takes events", func() bool {
		status, _ := deliveryPost(t, collector, 10, strings.Repeat("some text ", 500))
		return status == http.StatusAccepted
	})
	awaitStorageProblem(t, collector, "unavailable", 0)
}

// readySetups returns each ready configuration that has a disk queue for AgentCat, pointed at the stand-ins.
func readySetups(t *testing.T, s *vendorStack, health string) map[string]harness.Setup {
	setups := map[string]harness.Setup{}
	for name, text := range repositoryFiles(t, "configs/*.yaml") {
		if !strings.Contains(text, "storage: file_storage") || !strings.Contains(text, "api.agentcat.com") {
			continue
		}
		file := "configs/" + filepath.Base(name)
		setup := deliverySetup(t, file, fmt.Sprintf("\n  agentcat: {endpoint: %q}", s.api.URL))
		if strings.Contains(text, "agentcat_sentry") {
			setup = s.setup(t, "")
		}
		if strings.Contains(text, "health_check") {
			setup.Overrides = "extensions::health_check::endpoint: " + health
		}
		setup.Env = append(setup.Env, "AGENTCAT_QUEUE_DIR="+filepath.Join(setup.Dir, "queue"), "AGENTCAT_PATH_TOKEN=token", "OTLP_BACKEND=http://127.0.0.1:1")
		setups[file] = setup
	}
	require.GreaterOrEqual(t, len(setups), 4)
	return setups
}

// requireHealth checks that a replica stays in service, and tells what is wrong.
func requireHealth(t *testing.T, address, problem string) {
	harness.Until(t, "the health check tells of it", func() bool {
		resp, err := http.Get("http://" + address)
		require.NoError(t, err)
		defer resp.Body.Close()
		body, err := io.ReadAll(resp.Body)
		require.NoError(t, err)
		return resp.StatusCode == http.StatusOK && strings.Contains(string(body), problem)
	})
}

func TestDamagedQueueIsSetAsideAndCallsGoOn(t *testing.T) {
	t.Parallel()
	sound, err := os.ReadFile("testdata/queue-0.1.0/exporter_agentcat__logs")
	require.NoError(t, err)
	for damage, content := range map[string][]byte{
		"cut":           sound[:12288],
		"garbage":       append(bytes.Clone(sound[:8192]), bytes.Repeat([]byte("garbage "), len(sound)/8-1024)...),
		"zeroed header": append(make([]byte, 8192), sound[8192:]...),
	} {
		s, health := newVendorStack(t), harness.FreeAddress(t)
		for file, setup := range readySetups(t, s, health) {
			t.Run(damage+" in "+filepath.Base(file), func(t *testing.T) {
				path := filepath.Join(setup.Dir, "queue", "exporter_agentcat__logs")
				require.NoError(t, os.Mkdir(filepath.Dir(path), 0o700))
				require.NoError(t, os.WriteFile(path, content, 0o600))
				collector, before := harness.Start(t, setup), s.api.Count()
				harness.Events(t, s.api, before+playCalls(t, collector))

				awaitStorageProblem(t, collector, "damaged", 1)
				aside, err := filepath.Glob(path + ".*.damaged")
				require.NoError(t, err)
				require.Len(t, aside, 1)
				kept, err := os.ReadFile(aside[0])
				require.NoError(t, err)
				assert.Equal(t, content, kept)
				assert.Contains(t, collector.Output(), aside[0])
				if setup.Overrides != "" {
					requireHealth(t, health, aside[0])
				}
			})
		}
	}
}

// explorerQueueSetup is the one ready configuration whose disk queue is the explorer's. Its database is down.
func explorerQueueSetup(t *testing.T) harness.Setup {
	return harness.Setup{File: "configs/clickhouse.yaml", Dir: t.TempDir(), Env: []string{
		"MCP_UPSTREAM=" + harness.Orders(t) + "/mcp", "CLICKHOUSE_ENDPOINT=http://127.0.0.1:1", "AGENTCAT_QUEUE_DIR=.",
	}}
}

func TestDamagedQueueOfTheExplorerIsSetAside(t *testing.T) {
	t.Parallel()
	setup := explorerQueueSetup(t)
	require.NoError(t, os.WriteFile(filepath.Join(setup.Dir, "exporter_agentcat_explorer__logs"), make([]byte, 32<<10), 0o600))
	collector := harness.Start(t, setup)
	playCalls(t, collector)
	assert.Regexp(t, `exporter_agentcat_explorer__logs\.\S+\.damaged`, collector.Output())
}

func TestCallsGoOnWhenTheExplorersQueueCannotBeCreated(t *testing.T) {
	t.Parallel()
	command := explorerQueueSetup(t).Command(t)
	command.Binary, command.Args = "bash", append([]string{"-c", `ulimit -S -f 8; exec "$0" "$@"`, command.Binary}, command.Args...)
	collector := harness.StartCommand(t, command)
	playCalls(t, collector)
	assert.Contains(t, collector.Output(), "events wait in memory")
	require.NoError(t, collector.Stop())
}

func TestCallsGoOnWhenNoQueueCanBeCreated(t *testing.T) {
	t.Parallel()
	s, health := newVendorStack(t), harness.FreeAddress(t)
	for file, setup := range readySetups(t, s, health) {
		t.Run(filepath.Base(file), func(t *testing.T) {
			// Eight blocks are less than a new queue needs.
			command := setup.Command(t)
			command.Binary, command.Args = "bash", append([]string{"-c", `ulimit -S -f 8; exec "$0" "$@"`, command.Binary}, command.Args...)
			collector := harness.StartCommand(t, command)
			before := s.api.Count()
			harness.Events(t, s.api, before+playCalls(t, collector))
			harness.Until(t, "the metric tells of it", func() bool { return collector.Metric(storageProblem, `problem="unavailable"`) > 0 })
			if setup.Overrides != "" {
				requireHealth(t, health, "file too large")
			}

			limitFileSize(t, collector, unix.RLIM_INFINITY)
			awaitStorageProblem(t, collector, "unavailable", 0)
			assert.Zero(t, collector.Metric(storageProblem), "a file that never held anything is not set aside")
		})
	}
}

func TestFailingOutputDoesNotHarmAHealthyOne(t *testing.T) {
	t.Parallel()
	const refusing = `
processors: {memory_limiter: {check_interval: 10ms, limit_mib: 2, spike_limit_mib: 1, min_gc_interval_when_hard_limited: 5s}}`
	for name, yaml := range map[string]string{
		"a full disk": `
service: {pipelines: {logs: {exporters: [agentcat, agentcat/healthy]}}}`,
		"another project's exporter": `
  otlp_http: {endpoint: "http://127.0.0.1:1", sending_queue: {enabled: false}, retry_on_failure: {enabled: false}}
service: {pipelines: {logs: {exporters: [otlp_http, agentcat/healthy]}}}`,
		"another pipeline's memory_limiter": refusing + `
service: {pipelines: {logs: {processors: [memory_limiter]}, logs/healthy: {receivers: [agentcat], processors: [agentcat_redact], exporters: [agentcat/healthy]}}}`,
	} {
		t.Run(name, func(t *testing.T) {
			down, healthy := harness.API(t), harness.API(t)
			down.Intercept(deliveryOutage)
			collector := harness.Start(t, deliverySetup(t, "configs/agentcat.yaml",
				fmt.Sprintf("\n  agentcat: {endpoint: %q}\n  agentcat/healthy: {endpoint: %q}%s", down.URL, healthy.URL, yaml)))
			limitFileSize(t, collector, 0)
			calls := 0
			for range 7 {
				calls += playCalls(t, collector)
			}
			harness.Events(t, healthy, calls)
			require.NoError(t, collector.Stop())
			assert.Equal(t, calls, healthy.Count())
			assert.Zero(t, healthy.Repeats())
		})
	}

	// This pins the text by which the receiver knows memory_limiter's error.
	t.Run("what no output has is offered again", func(t *testing.T) {
		collector := harness.Start(t, deliverySetup(t, "configs/agentcat.yaml", "\n  agentcat: {endpoint: http://127.0.0.1:1}"+refusing+`
service: {pipelines: {logs: {processors: [memory_limiter, agentcat_redact]}}}`))
		harness.Until(t, "memory is short", func() bool {
			status, _ := deliveryPost(t, collector, 1, "ok")
			return status == http.StatusServiceUnavailable
		})
		calls := playCalls(t, collector)
		harness.Until(t, "the calls were refused several times", func() bool {
			return collector.Metric("otelcol_processor_memory_limiter_refused_log_records") > float64(calls+3)
		})
		assert.Zero(t, collector.Metric("otelcol_receiver_agentcat_dropped_events"))
	})
}
