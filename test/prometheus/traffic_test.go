package prometheus

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// shop is configs/metrics.yaml in front of an MCP server that can be replaced.
type shop struct {
	*harness.Collector
	t *testing.T
	// calls is the address that serves the metrics of calls.
	calls     string
	eventFile string
	handler   atomic.Pointer[http.HandlerFunc]
}

// startShop also writes the events to a file, which tells how long each call really took.
func startShop(t *testing.T, env ...string) *shop {
	s := &shop{t: t, calls: harness.FreeAddress(t), eventFile: filepath.Join(t.TempDir(), "events.jsonl")}
	s.release("1.4.0")
	upstream := harness.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*s.handler.Load())(w, r) }))
	_, port, _ := net.SplitHostPort(s.calls)
	s.Collector = harness.Start(t, harness.Setup{
		File: "configs/metrics.yaml",
		Env:  append(env, "MCP_UPSTREAM="+upstream, "AGENTCAT_PORT_PROMETHEUS="+port),
		YAML: fmt.Sprintf(`
connectors::mcp_metrics::flush_interval: 500ms
exporters::file: {path: %q, flush_interval: 50ms}
service::pipelines::logs::exporters: [mcp_metrics, file]`, s.eventFile),
	})
	return s
}

func ownMetrics(c *harness.Collector) string {
	address, _ := url.Parse(c.MetricsURL) // launch made it
	return address.Host
}

type input struct {
	Slow bool `json:"slow,omitempty"`
	Fail bool `json:"fail,omitempty"`
}

func (s *shop) release(version string) {
	server := mcp.NewServer(&mcp.Implementation{Name: "orders", Version: version}, nil)
	for _, tool := range []string{"search", "refund"} {
		mcp.AddTool(server, &mcp.Tool{Name: tool}, func(_ context.Context, _ *mcp.CallToolRequest, in input) (*mcp.CallToolResult, input, error) {
			if in.Slow {
				time.Sleep(1100 * time.Millisecond)
			}
			if in.Fail {
				return nil, in, errors.New("the bank said no")
			}
			return nil, in, nil
		})
	}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
	s.handler.Store(new(http.HandlerFunc(handler.ServeHTTP)))
}

func (s *shop) connect(client string) *mcp.ClientSession {
	session, err := mcp.NewClient(&mcp.Implementation{Name: client, Version: "1"}, nil).
		Connect(harness.Context(s.t), &mcp.StreamableClientTransport{Endpoint: s.GatewayURL}, nil)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = session.Close() })
	return session
}

// burst makes n calls at once.
func (s *shop) burst(session *mcp.ClientSession, n int, tool string, in input) {
	var calls sync.WaitGroup
	for range n {
		calls.Go(func() {
			result, err := session.CallTool(s.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: in})
			if assert.NoError(s.t, err) {
				assert.Equal(s.t, in.Fail, result.IsError)
			}
		})
	}
	calls.Wait()
}

const callsPlayed = 41

// play makes each kind of call in one burst, so that all the calls of a series are its first ones.
func (s *shop) play() {
	cursor, claude := s.connect("cursor"), s.connect("claude-code")
	s.burst(cursor, 11, "search", input{})
	s.burst(cursor, 4, "refund", input{})
	s.burst(claude, 6, "search", input{Slow: true})

	s.release("1.5.0")
	s.burst(cursor, 7, "refund", input{})
	s.burst(cursor, 6, "refund", input{Fail: true})
	_, err := cursor.CallTool(s.t.Context(), &mcp.CallToolParams{Name: "invented"})
	require.Error(s.t, err)
	s.handler.Store(new(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })))
	_, err = cursor.CallTool(s.t.Context(), &mcp.CallToolParams{Name: "search"})
	require.Error(s.t, err)

	// An SDK reports calls that are too slow to make here.
	post(s.t, s.Collector, 5, `{"event_type":"mcp:tools/call","resource_name":"export","duration":20000,"server_name":"reports","server_version":"2.0","client_name":"batch"}`)
}

func post(t *testing.T, c *harness.Collector, n int, line string) {
	status, reply := harness.Post(t, c.EventsURL+agentcat.EventsPath, []byte(strings.Repeat(line+"\n", n)))
	require.Equal(t, http.StatusAccepted, status, reply)
}

// recorded are the events of the calls.
type recorded []*event.Record

func (s *shop) recorded() (calls recorded) {
	harness.Until(s.t, "the file has every call", func() bool {
		file, err := os.ReadFile(s.eventFile)
		require.NoError(s.t, err)
		calls = nil
		for line := range strings.Lines(string(file)) {
			logs, err := new(plog.JSONUnmarshaler).UnmarshalLogs([]byte(line))
			if err != nil {
				return false // the line is still being written
			}
			for _, lr := range eventlog.All(logs) {
				if r := eventlog.Read(lr); r.Duration != nil {
					calls = append(calls, r)
				}
			}
		}
		return len(calls) == callsPlayed
	})
	return calls
}

var bounds = []float64{0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300}

// p95 is what a histogram should estimate for each group: the rank's place in its bucket, if that is evenly filled.
func (calls recorded) p95(group func(*event.Record) string) values {
	groups, result := map[string][]int{}, values{}
	for _, r := range calls {
		bucket, _ := slices.BinarySearch(bounds, r.Duration.Seconds())
		groups[group(r)] = append(groups[group(r)], bucket)
	}
	for name, buckets := range groups {
		slices.Sort(buckets)
		// No group has a multiple of 20 calls, for which rounding would choose between two buckets.
		rank := 0.95 * float64(len(buckets))
		bucket := buckets[int(rank)]
		below, _ := slices.BinarySearch(buckets, bucket)
		through, _ := slices.BinarySearch(buckets, bucket+1)
		result[name] = bounds[bucket-1] + (bounds[bucket]-bounds[bucket-1])*(rank-float64(below))/float64(through-below)
	}
	return result
}
