package image

import (
	"context"
	"io"
	"net/http"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/internal/testkit/orders"
	"github.com/otelcol-agentcat/collector/internal/testkit/standin"
	"github.com/otelcol-agentcat/collector/test/internal/kube"
)

const (
	eventsURL   = "http://127.0.0.1:4330"
	gatewayURL  = "http://127.0.0.1:4331"
	explorerURL = "http://127.0.0.1:4332"
	metricsURL  = "http://127.0.0.1:8888/metrics"
	healthURL   = "http://127.0.0.1:13133"

	anyHostWarning = "The gateway serves any Host"
)

// A reply's status is 0 if nothing answered.
type reply struct {
	status int
	body   string
}

func get(t *testing.T, url string, edit func(*http.Request)) reply {
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	require.NoError(t, err)
	if req.Close = true; edit != nil {
		edit(req)
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return reply{}
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	return reply{resp.StatusCode, string(body)}
}

func connect(t *testing.T, path string) *mcp.ClientSession {
	return harness.Connect(t, &mcp.StreamableClientTransport{Endpoint: gatewayURL + path, MaxRetries: -1}, "")
}

// play makes the three calls of the example task.
func play(t *testing.T, session *mcp.ClientSession) {
	t.Helper()
	steps, err := orders.Play(harness.Context(t), session)
	require.NoError(t, err)
	require.Len(t, steps, 3)
	assert.Contains(t, orders.Text(steps[0].Result), orders.Email)
}

// delivered waits for n events, checks that they are redacted, and returns their tools.
func delivered(t *testing.T, api *standin.API, n int) (tools []string) {
	t.Helper()
	for _, e := range harness.Events(t, api, n) {
		assert.Equal(t, kube.Project, e.ProjectID)
		assert.NotContains(t, string(e.Body), orders.Email)
		tools = append(tools, e.ResourceName)
	}
	return tools
}

// slowServer is the example server with a tool, wait, that returns once release is closed. started waits for a call to it.
func slowServer(t *testing.T, release <-chan struct{}) (url string, started func()) {
	server, waiting := orders.NewServer(), make(chan struct{}, 1)
	mcp.AddTool(server, &mcp.Tool{Name: "wait"}, func(ctx context.Context, _ *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		waiting <- struct{}{}
		select {
		case <-release:
		case <-ctx.Done():
		}
		return &mcp.CallToolResult{}, nil, nil
	})
	return harness.Serve(t, orders.Handler(server)), func() {
		harness.Until(t, "the call reaches the server", func() bool { return len(waiting) > 0 })
	}
}
