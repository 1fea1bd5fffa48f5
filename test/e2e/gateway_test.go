package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/internal/testkit/orders"
)

// waitingServer has one tool, "wait", which answers once wait has returned.
func waitingServer(t *testing.T, wait func(arguments string)) string {
	server := mcp.NewServer(&mcp.Implementation{Name: "slow"}, nil)
	server.AddTool(&mcp.Tool{Name: "wait", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		wait(string(req.Params.Arguments))
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "done"}}}, nil
	})
	return harness.Serve(t, orders.Handler(server)) + "/mcp"
}

// The receiver's TestToolMayTakeADayByDefault shows that nothing but these two keys limits a call's time.
func TestShippedGatewayDoesNotLimitACall(t *testing.T) {
	t.Parallel()
	output, err := harness.Setup{File: "configs/agentcat.yaml"}.Command(t, "print-config").Exec().Output()
	require.NoError(t, err)
	var effective struct {
		Receivers map[string]struct {
			Gateway struct {
				ReadTimeout  time.Duration `yaml:"read_timeout"`
				WriteTimeout time.Duration `yaml:"write_timeout"`
				Servers      []struct {
					Upstream struct{ Timeout time.Duration }
				}
			}
		}
	}
	require.NoError(t, yaml.Unmarshal(output, &effective))
	gateway := effective.Receivers["agentcat"].Gateway
	require.Equal(t, time.Minute, gateway.ReadTimeout, "the output has the defaults")
	assert.Zero(t, gateway.WriteTimeout)
	assert.Zero(t, gateway.Servers[0].Upstream.Timeout)
}

func TestSIGTERMUnderLoadLosesNoAnsweredCall(t *testing.T) {
	t.Parallel()
	api := harness.API(t)
	// Once the load is on, half of the agents have a call open until the shutdown has begun. The others call on.
	const agentCount = 16
	var count, held, ended atomic.Int64
	released, release := context.WithCancel(t.Context())
	defer release()
	upstream := waitingServer(t, func(arguments string) {
		if strings.Contains(arguments, "true") && count.Load() > 500 {
			held.Add(1)
			<-released.Done()
		}
	})
	// A queue on disk keeps what is unsent for the next start.
	setup := harness.Setup{File: "configs/agentcat.yaml", Dir: t.TempDir(), Env: []string{"AGENTCAT_PROJECT_ID=p", "MCP_UPSTREAM=" + upstream}, YAML: `
receivers: {agentcat: {events: {endpoint: "localhost:0"}, gateway: {endpoint: "localhost:0"}}}
exporters: {agentcat: {endpoint: "` + api.URL + `"}}`}
	collector := harness.Start(t, setup)

	var answered sync.Map
	var agents sync.WaitGroup
	for agent := range agentCount {
		session := harness.Connect(t, &mcp.StreamableClientTransport{Endpoint: collector.GatewayURL}, "")
		agents.Go(func() {
			defer ended.Add(1)
			for i := 0; ; i++ {
				intent := fmt.Sprint("agent ", agent, " call ", i)
				arguments := map[string]string{"context": intent, "hold": fmt.Sprint(agent%2 == 0)}
				if _, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "wait", Arguments: arguments}); err != nil {
					return
				}
				answered.Store(intent, true)
				count.Add(1)
			}
		})
	}
	harness.Until(t, "the load is on", func() bool { return held.Load() == agentCount/2 })
	stopped := make(chan error, 1)
	go func() { stopped <- collector.Stop() }()
	// Each of the others ends at the first call that the closing gateway does not take.
	harness.Until(t, "the shutdown has begun", func() bool { return ended.Load() >= agentCount/2 })
	release()
	require.NoError(t, <-stopped)
	agents.Wait()

	harness.Start(t, setup)
	for _, e := range harness.Events(t, api, int(count.Load())) {
		assert.False(t, e.Failed(), "a call in flight was cut")
		answered.Delete(e.UserIntent)
	}
	for intent := range answered.Range {
		assert.Fail(t, "an answered call has no event", intent)
	}
}

func TestThousandStreamsLeaveNoGoroutine(t *testing.T) {
	t.Parallel()
	const streams = 1000
	var open atomic.Int64
	upstream := harness.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		open.Add(1)
		defer open.Add(-1)
		w.Header().Set("Content-Type", "text/event-stream")
		if strings.HasSuffix(r.URL.Path, "/sse") {
			_, _ = fmt.Fprintf(w, "event: endpoint\ndata: /messages?%s\n\n", r.RemoteAddr)
		}
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	pprof := harness.FreeAddress(t)
	collector := harness.Start(t, harness.Setup{File: "configs/agentcat.yaml", Env: []string{"MCP_UPSTREAM=" + upstream}, YAML: fmt.Sprintf(`
exporters: {agentcat: {endpoint: %q}}
extensions: {pprof: {endpoint: %q}}
service: {extensions: [file_storage, pprof]}`, harness.API(t).URL, pprof)})
	goroutines := func() string {
		resp, err := http.Get("http://" + pprof + "/debug/pprof/goroutine?debug=2")
		require.NoError(t, err)
		defer resp.Body.Close()
		stacks, err := io.ReadAll(resp.Body)
		require.NoError(t, err)
		return string(stacks)
	}
	const separator = "\n\ngoroutine "
	usual := strings.Count(goroutines(), separator)
	require.Positive(t, usual)

	var bodies []io.Closer
	for i := range streams {
		resp, err := http.Get(collector.GatewayURL + []string{"mcp", "sse"}[i%2]) //nolint:bodyclose // closed below
		require.NoError(t, err)
		bodies = append(bodies, resp.Body)
	}
	require.InDelta(t, streams, collector.Metric("otelcol_receiver_agentcat_open_streams"), 0)
	require.Contains(t, goroutines(), "internal/gateway")
	for _, body := range bodies {
		require.NoError(t, body.Close())
	}
	harness.Until(t, "the streams are closed", func() bool {
		return open.Load() == 0 && collector.Metric("otelcol_receiver_agentcat_open_streams") == 0
	})
	// The margin is for the test's own connections.
	harness.Until(t, "their goroutines have ended", func() bool {
		left := goroutines()
		return strings.Count(left, separator) <= usual+10 && !strings.Contains(left, "internal/gateway")
	})
}
