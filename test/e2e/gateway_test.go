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

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/internal/testkit/orders"
)

// slowServer has one tool, "wait", which answers after delay.
func slowServer(t *testing.T, delay time.Duration) string {
	server := mcp.NewServer(&mcp.Implementation{Name: "slow"}, nil)
	server.AddTool(&mcp.Tool{Name: "wait", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		time.Sleep(delay)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "done"}}}, nil
	})
	return harness.Serve(t, orders.Handler(server)) + "/mcp"
}

func TestToolThatAnswersAfter35Seconds(t *testing.T) {
	t.Parallel()
	api := harness.API(t)
	collector := harness.MainJob(t, api, slowServer(t, 35*time.Second), "")
	result, err := harness.Connect(t, &mcp.StreamableClientTransport{Endpoint: collector.GatewayURL}, "").CallTool(harness.Context(t), &mcp.CallToolParams{Name: "wait"})
	require.NoError(t, err)
	assert.Contains(t, orders.Text(result), "done")
	assert.False(t, harness.Events(t, api, 1)[0].Failed())
}

func TestSIGTERMUnderLoadLosesNoAnsweredCall(t *testing.T) {
	t.Parallel()
	api := harness.API(t)
	// A queue on disk keeps what is unsent for the next start.
	setup := harness.Setup{File: "configs/agentcat.yaml", Dir: t.TempDir(), Env: []string{"AGENTCAT_PROJECT_ID=p", "MCP_UPSTREAM=" + slowServer(t, 20*time.Millisecond)}, YAML: `
receivers: {agentcat: {events: {endpoint: "localhost:0"}, gateway: {endpoint: "localhost:0"}}}
exporters: {agentcat: {endpoint: "` + api.URL + `"}}`}
	collector := harness.Start(t, setup)

	var answered sync.Map
	var count atomic.Int64
	var agents sync.WaitGroup
	for agent := range 16 {
		session := harness.Connect(t, &mcp.StreamableClientTransport{Endpoint: collector.GatewayURL}, "")
		agents.Go(func() {
			for i := 0; ; i++ {
				intent := fmt.Sprint("agent ", agent, " call ", i)
				if _, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "wait", Arguments: map[string]string{"context": intent}}); err != nil {
					return
				}
				answered.Store(intent, true)
				count.Add(1)
			}
		})
	}
	harness.Until(t, "the load is on", func() bool { return count.Load() > 500 })
	require.NoError(t, collector.Stop())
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
	api := harness.API(t)
	idle, collector := harness.MainJob(t, api, upstream, ""), harness.MainJob(t, api, upstream, "")

	var bodies []io.Closer
	for i := range streams {
		resp, err := http.Get(collector.GatewayURL + []string{"mcp", "sse"}[i%2]) //nolint:bodyclose // closed below
		require.NoError(t, err)
		bodies = append(bodies, resp.Body)
	}
	require.InDelta(t, streams, collector.Metric("otelcol_receiver_agentcat_open_streams"), 0)
	for _, body := range bodies {
		require.NoError(t, body.Close())
	}
	harness.Until(t, "the streams are closed", func() bool {
		return open.Load() == 0 && collector.Metric("otelcol_receiver_agentcat_open_streams") == 0
	})
	// A dump can be taken only once, so the last handlers get a moment to return. The margin is for the runtime's own.
	time.Sleep(2 * time.Second)
	left, usual := collector.Dump(), idle.Dump()
	require.NotEmpty(t, usual)
	assert.LessOrEqual(t, len(left), len(usual)+10)
	assert.NotContains(t, strings.Join(left, "\n"), "internal/gateway")
}
