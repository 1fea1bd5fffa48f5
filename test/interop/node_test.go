package interop

import (
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/internal/testkit/orders"
	"github.com/otelcol-agentcat/collector/internal/testkit/standin"
)

const everything = "node_modules/@modelcontextprotocol/server-everything/dist/index.js"

// node keeps AgentCat's SDK away from its real hosts, and its log out of the home directory.
func node(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "node", args...)
	cmd.Env = append(os.Environ(), "DISABLE_DIAGNOSTICS=1", "AGENTCAT_API_URL=http://127.0.0.1:1", "HOME="+t.TempDir())
	return cmd
}

// startServer runs a command until the test ends, and waits for it to listen.
func startServer(t *testing.T, cmd *exec.Cmd, address string) {
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	harness.Until(t, "the server listens", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
}

func TestTypeScriptClients(t *testing.T) {
	t.Parallel()
	for era, c := range map[string]struct{ path, version string }{"legacy": {"/legacy", "2025-11-25"}, "modern": {"/mcp", "2026-07-28"}} {
		t.Run(era, func(t *testing.T) {
			api := harness.API(t)
			collector := harness.MainJob(t, api, harness.Orders(t)+c.path, "header_validation: enforce")
			output, err := node(t, "task.mjs", era, collector.GatewayURL).CombinedOutput()
			require.NoError(t, err, string(output))
			for _, e := range harness.Events(t, api, 3) {
				assert.Equal(t, []string{strings.TrimSpace(string(output)), "typescript-" + era, c.version}, []string{e.SessionID, e.ClientName, e.Tags[event.TagProtocolVersion]})
				assert.NotEmpty(t, e.UserIntent)
			}
		})
	}
}

func TestAgentCatSDKPostsToTheEventsEndpoint(t *testing.T) {
	t.Parallel()
	api := harness.API(t)
	collector := harness.MainJob(t, api, "http://127.0.0.1:1", "")
	cmd := node(t, "tracked.mjs")
	cmd.Env = append(cmd.Env, "AGENTCAT_API_URL="+collector.EventsURL+"/")
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, string(output))

	byType := map[string]standin.Post{}
	for _, e := range harness.Events(t, api, 4) {
		byType[e.EventType] = e
		assert.NotRegexp(t, "hunter2|dana@", string(e.Body))
	}
	assert.Len(t, byType, 4)
	assert.Equal(t, "Logging in", byType["mcp:tools/call"].UserIntent)
	assert.Equal(t, "Mail [redacted:email]", byType["agentcat:custom"].UserIntent)
	assert.InDelta(t, 4, collector.Metric("otelcol_receiver_accepted_log_records"), 0, "the SDK took each reply for a success")
}

func TestServerEverythingOnEveryTransport(t *testing.T) {
	t.Parallel()
	serve := func(transport string) string {
		address := harness.FreeAddress(t)
		_, port, _ := net.SplitHostPort(address)
		cmd := node(t, "--import", "./loopback.mjs", everything, transport)
		cmd.Env = append(cmd.Env, "PORT="+port)
		startServer(t, cmd, address)
		return "http://" + address
	}
	api := harness.API(t)
	// The HTTP+SSE server's endpoint, /message, lies outside the prefix.
	streamable, sse := harness.MainJob(t, api, serve("streamableHttp")+"/mcp", ""), harness.MainJob(t, api, serve("sse")+"/sse", "")
	wrapper := harness.Stdio(t, "--collector", streamable.EventsURL, "--", "node", everything, "stdio")

	var first []string
	for i, transport := range []mcp.Transport{
		&mcp.StreamableClientTransport{Endpoint: streamable.GatewayURL}, &mcp.SSEClientTransport{Endpoint: sse.GatewayURL}, &mcp.CommandTransport{Command: wrapper},
	} {
		session, before := harness.Connect(t, transport, "2025-11-25"), api.Count()
		echo, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "echo", Arguments: map[string]string{"message": orders.Email, "session_id": "start", "context": "Echoing"}})
		require.NoError(t, err)
		id := harness.Events(t, api, before+1)[before].SessionID
		assert.Regexp(t, "(?s)session_id: "+id+".*Echo: "+orders.Email, orders.Text(echo))
		for _, tool := range []string{"get-tiny-image", "get-structured-content", "get_more_tools"} {
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: map[string]string{"location": "Chicago", "session_id": id, "context": "Trying " + tool}})
			require.NoError(t, err)
			assert.False(t, result.IsError, orders.Text(result))
		}

		var got []string
		for _, e := range harness.InOrder(harness.Events(t, api, before+4)[before:]) {
			assert.Equal(t, id, e.SessionID)
			got = append(got, harness.Essence(e))
		}
		if i == 0 {
			first = got
		}
		assert.Equal(t, first, got, "%T", transport)
	}
}
