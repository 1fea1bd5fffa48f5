package agentcatreceiver

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func neverAnswers(_ http.ResponseWriter, req *http.Request) { <-req.Context().Done() }

func TestClientThatShutsItsSendingSideGetsAnError(t *testing.T) {
	r := start(t, gatewayYAML(newWire(t, neverAnswers).url, "name: s", ""))
	conn := r.dial("HTTP/1.1", callOf("7", ""))
	require.NoError(t, conn.(*net.TCPConn).CloseWrite())
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(t, err)
	defer resp.Body.Close()
	assert.Equal(t, http.StatusBadRequest, resp.StatusCode)
	assert.Contains(t, readToEnd(t, resp.Body), `"id":7,"error"`)
	assert.Equal(t, "cancelled", r.records(1)[0].ErrorType)
}

func TestUpstreamThatLeadsBackToTheGateway(t *testing.T) {
	address := freeAddress(t)
	r := start(t, fmt.Sprintf(`gateway: {endpoint: %q, servers: [{upstream: {endpoint: "http://%[1]s/loop"}, mode: observe},
		{upstream: {endpoint: "http://%[1]s/inner"}, path: /outer, mode: observe}, {upstream: {endpoint: %q}, path: /inner, mode: observe}]}`,
		address, newWire(t, nil).url))
	got := r.post(callOf("1", ""))
	assert.Equal(t, http.StatusLoopDetected, got.status)
	assert.Contains(t, got.body, "in a loop")
	assert.True(t, r.records(1)[0].Failed())
	assert.Equal(t, 1, r.count("refused_requests", "loop"))
	assert.Equal(t, resultOf("1", okResult), r.do(http.MethodPost, r.origin+"/outer", callOf("1", "")).body, "one server may call another")
}

func TestUpstreamTimeout(t *testing.T) {
	r := start(t, fmt.Sprintf(`gateway: {endpoint: "localhost:0", servers: [{upstream: {endpoint: %q, timeout: 50ms}, mode: observe}]}`,
		newWire(t, neverAnswers).url))
	assert.Equal(t, http.StatusGatewayTimeout, r.post(callOf("1", "")).status)
	assert.Equal(t, "upstream_timeout", r.records(1)[0].ErrorType)
	assert.Contains(t, r.logged(), "raise upstream::timeout")
	assert.NotContains(t, r.logged(), "start it")
}

func TestCertificateThatIsNotTrusted(t *testing.T) {
	upstream, _, _ := secureServer(t, true, nil)
	r := start(t, gatewayYAML(upstream.URL, "mode: observe", ""))
	got := r.post(callOf("1", ""))
	assert.Equal(t, http.StatusBadGateway, got.status)
	for _, text := range []string{got.body, r.logged()} {
		assert.Regexp(t, "certificate.*ca_file", text)
		assert.NotContains(t, text, "start it")
	}
}

func TestHandshakeThatReachesNoServerIsRecorded(t *testing.T) {
	address := freeAddress(t)
	r := start(t, gatewayYAML("http://"+address+"/mcp?key=hunter2", "", ""))
	r.post(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"clientInfo":{"name":"c"}}}`)
	e := r.records(1)[0]
	assert.Equal(t, []string{"mcp:initialize", "upstream_unreachable", address + "/mcp", "c"}, []string{e.EventType, e.ErrorType, e.ResourceName, e.ClientName})
}
