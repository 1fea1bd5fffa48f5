package prometheus

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
)

const toolCall = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"search","arguments":{"context":"why"}}}`

// startFaulty runs a collector to which everything has happened that an alert is about.
func startFaulty(t *testing.T) *harness.Collector {
	dir := t.TempDir()
	write := func(name, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	unavailable := harness.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	large := harness.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"%s"}]}}`, strings.Repeat("x ", 5<<20))
	}))
	broken := harness.Serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	write("servers.yaml", fmt.Sprintf(`
- {name: broken, path: /broken, upstream: {endpoint: %q}}
- {name: large, path: /large, upstream: {endpoint: %q}, mode: observe, send_server_info: false}`, broken, large))
	write("exporter_agentcat_damaged_logs", strings.Repeat("no queue", 4096))

	c := harness.Start(t, harness.Setup{Dir: dir, YAML: fmt.Sprintf(`
receivers:
  agentcat: {events: {endpoint: "localhost:0"}}
  agentcat/gateway: {gateway: {endpoint: "localhost:0", servers_file: servers.yaml, max_inspect_memory: 17000000}}
processors:
  agentcat_redact: {rules: [{tools: [private], drop: true}]}
connectors:
  mcp_span:
exporters:
  agentcat/down: {endpoint: %[1]q, sending_queue: {queue_size: 10}, retry_on_failure: {initial_interval: 1h, max_interval: 1h}}
  agentcat/damaged: {endpoint: %[2]q, sending_queue: {storage: file_storage}}
  otlp_http: {endpoint: %[1]q, sending_queue: {enabled: false}, retry_on_failure: {enabled: false}}
  nop:
extensions:
  file_storage: {directory: .}
service:
  extensions: [file_storage]
  pipelines:
    logs: {receivers: [agentcat], processors: [agentcat_redact], exporters: [agentcat/down, mcp_span]}
    logs/unredacted: {receivers: [agentcat], exporters: [agentcat/damaged]}
    logs/gateway: {receivers: [agentcat/gateway], exporters: [nop]}
    traces: {receivers: [mcp_span], exporters: [otlp_http]}`, unavailable, harness.API(t).URL)})

	post(t, c, 8, `{"project_id":"proj_1","event_type":"mcp:tools/call","resource_name":"search"}`)
	post(t, c, 1, `{"project_id":"proj_1","event_type":"mcp:tools/call","resource_name":"private"}`)
	post(t, c, 3, `{"event_type":"mcp:tools/call","resource_name":"search"}`)

	gateway, err := url.Parse(c.GatewayURL)
	require.NoError(t, err)
	for _, request := range []struct {
		path, body string
		status     int
	}{{"/broken", toolCall, http.StatusBadGateway}, {"/broken", "no JSON", http.StatusBadGateway}, {"/elsewhere", toolCall, http.StatusNotFound}} {
		status, reply := harness.Post(t, "http://"+gateway.Host+request.path, []byte(request.body))
		require.Equal(t, request.status, status, reply)
	}
	stallAClient(t, gateway.Host)
	write("servers.yaml", "- upstream: [")
	harness.Until(t, "the faults are counted", func() bool {
		return c.Metric("otelcol_receiver_agentcat_servers_file_invalid") == 1 && c.Metric("otelcol_exporter_agentcat_failed_requests") > 0 &&
			c.Metric("otelcol_receiver_agentcat_tool_listings") > 0
	})
	return c
}

// stallAClient stops reading one large reply, and then asks for another that needs its memory.
func stallAClient(t *testing.T, host string) {
	conn, err := net.Dial("tcp", host)
	require.NoError(t, err)
	defer func() { _ = conn.Close() }()
	require.NoError(t, conn.(*net.TCPConn).SetReadBuffer(4096))
	_, err = fmt.Fprintf(conn, "POST /large HTTP/1.1\r\nHost: %s\r\nContent-Length: %d\r\n\r\n%s", host, len(toolCall), toolCall)
	require.NoError(t, err)
	_, err = bufio.NewReader(conn).ReadString('{')
	require.NoError(t, err)

	resp, err := http.Post("http://"+host+"/large", "application/json", strings.NewReader(toolCall))
	require.NoError(t, err)
	defer resp.Body.Close()
	_, err = io.Copy(io.Discard, resp.Body)
	require.NoError(t, err)
}
