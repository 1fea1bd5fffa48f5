package interop

import (
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
)

func TestServersOnlySessionIsLeftToItsClient(t *testing.T) {
	t.Parallel()
	address, api := harness.FreeAddress(t), harness.API(t)
	_, port, _ := net.SplitHostPort(address)
	startServer(t, node(t, "one_session_server.mjs", port), address)
	gateway := harness.MainJob(t, api, "http://"+address+"/mcp", "").GatewayURL

	// A call from before the server's restart is refused, and its event wants the server's name.
	stale, err := http.NewRequestWithContext(harness.Context(t), http.MethodPost, gateway,
		strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"status"}}`))
	require.NoError(t, err)
	stale.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Mcp-Session-Id": {"ended"}}
	refusal, err := http.DefaultClient.Do(stale)
	require.NoError(t, err)
	require.NoError(t, refusal.Body.Close())
	require.Equal(t, http.StatusBadRequest, refusal.StatusCode)
	harness.Events(t, api, 1)

	session := harness.Connect(t, &mcp.StreamableClientTransport{Endpoint: gateway}, "2025-11-25")
	_, err = session.CallTool(harness.Context(t), &mcp.CallToolParams{Name: "status"})
	require.NoError(t, err)
	assert.Equal(t, "desk", harness.Events(t, api, 2)[1].ServerName)
}
