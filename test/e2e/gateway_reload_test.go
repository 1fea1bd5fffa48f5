package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/internal/testkit/orders"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// reload sends SIGHUP, and waits until the collector runs again.
func reload(t *testing.T, collector *harness.Collector) {
	t.Helper()
	starts := func() int { return strings.Count(collector.Output(), "Everything is ready") }
	before := starts()
	process, err := os.FindProcess(collector.Pid())
	require.NoError(t, err)
	require.NoError(t, process.Signal(syscall.SIGHUP))
	harness.Until(t, "the collector has reloaded", func() bool { return starts() > before })
}

func TestSIGHUPFailsNoCallAndNoPost(t *testing.T) {
	t.Parallel()
	entered, finish := make(chan struct{}, 2), make(chan struct{})
	server := mcp.NewServer(&mcp.Implementation{Name: "s"}, nil)
	for name, work := range map[string]func(context.Context){"quick": func(context.Context) {}, "long": func(ctx context.Context) {
		entered <- struct{}{}
		select {
		case <-finish:
		case <-ctx.Done():
		}
	}} {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)}, func(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			work(ctx)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "done"}}}, nil
		})
	}
	api := harness.API(t)
	collector := harness.Start(t, harness.Setup{
		File: "configs/agentcat.yaml", Env: []string{"AGENTCAT_PROJECT_ID=proj_test", "MCP_UPSTREAM=" + harness.Serve(t, orders.Handler(server))},
		YAML: fmt.Sprintf(`{receivers: {agentcat: {events: {endpoint: %q}, gateway: {endpoint: %q, shutdown_grace: 3s}}}, exporters: {agentcat: {endpoint: %q}}}`,
			harness.FreeAddress(t), harness.FreeAddress(t), api.URL),
	})

	var sent sync.Map
	var count, failed atomic.Int64
	send := func(intent string, err error) {
		if sent.Store(intent, true); err != nil && failed.Add(1) == 1 {
			assert.Fail(t, "a request failed", "%s: %v", intent, err)
		}
		count.Add(1)
	}
	call := func(session *mcp.ClientSession, tool, intent string) {
		_, err := session.CallTool(harness.Context(t), &mcp.CallToolParams{Name: tool, Arguments: map[string]string{"context": intent}})
		send(intent, err)
	}
	var load sync.WaitGroup
	repeat := func(name string, request func(intent string)) {
		load.Go(func() {
			for i := 0; ; i++ {
				select {
				case <-finish:
					return
				case <-time.After(10 * time.Millisecond):
					request(fmt.Sprint(name, " ", i))
				}
			}
		})
	}
	for name, session := range map[string]*mcp.ClientSession{
		"streamable": harness.Connect(t, &mcp.StreamableClientTransport{Endpoint: collector.GatewayURL + "mcp"}, ""),
		"sse":        harness.Connect(t, &mcp.SSEClientTransport{Endpoint: collector.GatewayURL + "sse"}, "2024-11-05"),
	} {
		load.Go(func() { call(session, "long", name+" long") })
		<-entered
		repeat(name, func(intent string) { call(session, "quick", intent) })
	}
	for name, client := range map[string]*http.Client{"kept": {Transport: &http.Transport{}}, "fresh": {Transport: &http.Transport{DisableKeepAlives: true}}} {
		repeat(name, func(intent string) {
			resp, err := client.Post(collector.EventsURL+agentcat.EventsPath, "application/json", strings.NewReader(`{"user_intent":"`+intent+`"}`))
			if err == nil && (resp.Body.Close() != nil || resp.StatusCode != http.StatusAccepted) {
				err = fmt.Errorf("status %d", resp.StatusCode)
			}
			send(intent, err)
		})
	}

	// The long calls end only after the last reload, so a reload that waited for them would cut them.
	for range 3 {
		before := count.Load()
		harness.Until(t, "the load is on", func() bool { return count.Load() > before+40 })
		reload(t, collector)
	}
	close(finish)
	load.Wait()
	require.Zero(t, failed.Load())
	harness.Until(t, "every event has arrived", func() bool {
		for _, e := range harness.Events(t, api, 0) {
			require.False(t, e.Failed(), e.UserIntent)
			sent.Delete(e.UserIntent)
		}
		for range sent.Range {
			return false
		}
		return true
	})
	require.NoError(t, collector.Stop())
}

func TestReloadMayGiveOurPortsToOtherComponents(t *testing.T) {
	t.Parallel()
	events, gateway, file := harness.FreeAddress(t), harness.FreeAddress(t), filepath.Join(t.TempDir(), "config.yaml")
	upstream := harness.Orders(t)
	configure := func(gatewayAt, otlpAt, used string) {
		require.NoError(t, os.WriteFile(file, fmt.Appendf(nil, `
receivers:
  agentcat: {events: {endpoint: %q}, gateway: {endpoint: %q, servers: [{upstream: {endpoint: %q}}]}}
  otlp: {protocols: {http: {endpoint: %q}}}
exporters: {nop: }
service: {pipelines: {logs: {receivers: [%s], exporters: [nop]}}}`, events, gatewayAt, upstream, otlpAt, used), 0o600))
	}
	configure(gateway, harness.FreeAddress(t), "agentcat")
	collector := harness.StartCommand(t, harness.Setup{}.Command(t, "--config="+file))

	// The collector starts its receivers in no fixed order, so the two trade ports several times.
	other := harness.FreeAddress(t)
	for range 4 {
		gateway, other = other, gateway
		configure(gateway, other, "agentcat, otlp")
		reload(t, collector)
		status, _ := harness.Post(t, "http://"+other+"/v1/logs", []byte("{}"))
		require.Equal(t, http.StatusOK, status)
		// A connection that stayed open would still lead to the gateway once its port is the other receiver's.
		postMCP(t, "http://"+gateway+"/mcp", "ping", "", "Connection", "close")
	}
	configure(gateway, events, "otlp")
	reload(t, collector)
	status, _ := harness.Post(t, "http://"+events+"/v1/logs", []byte("{}"))
	assert.Equal(t, http.StatusOK, status)
}

func TestServersFileIsValidatedFollowedAndOutlivesAMistake(t *testing.T) {
	t.Parallel()
	upstream, file := harness.Orders(t)+"/mcp", filepath.Join(t.TempDir(), "servers.yaml")
	write := func(keys string) {
		require.NoError(t, os.WriteFile(file, []byte("- {upstream: {endpoint: '${env:ORDERS}'}, "+keys+"}"), 0o600))
	}
	setup := harness.Setup{Env: []string{"ORDERS=" + upstream}, YAML: fmt.Sprintf(`
receivers: {agentcat: {gateway: {endpoint: "localhost:0", servers_file: %q}}}
exporters: {debug: }
service: {pipelines: {logs: {receivers: [agentcat], exporters: [debug]}}}`, file)}
	write("path: /v1")
	collector := harness.Start(t, setup)
	write("path: /v2")
	harness.Until(t, "the new route is logged", func() bool { return strings.Contains(collector.Output(), `/v2"`) })

	write("path: /v3, mode: watch")
	output, err := setup.Command(t, "validate").Exec().CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(output), `mode: "watch" is unknown`)
	reload(t, collector)
	assert.InDelta(t, 1, collector.Metric("otelcol_receiver_agentcat_servers_file_invalid"), 0)
	_, err = orders.Play(t.Context(), harness.Connect(t, &mcp.StreamableClientTransport{Endpoint: strings.Replace(collector.GatewayURL, "/v1", "/v2", 1)}, ""))
	require.NoError(t, err)
}
