package agentcatreceiver

import (
	"net"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
)

// warning returns the fields of the only warning, which must have that text.
func (r *rig) warning(text string) map[string]any {
	r.t.Helper()
	warnings := r.logs.FilterLevelExact(zap.WarnLevel).All()
	require.Len(r.t, warnings, 1, r.logged())
	require.Contains(r.t, warnings[0].Message, text)
	return warnings[0].ContextMap()
}

func TestMistakesInTheConfigurationAreNamed(t *testing.T) {
	const up = "http://127.0.0.1:1/mcp"
	r := start(t, `{project_id: porj_123, gateway: {endpoint: "localhost:0", servers: [{upstream: {endpoint: "`+up+`"}}]}}`)
	assert.Equal(t, "porj_123", r.warning("does not start with proj_")["project_id"])
	assert.Equal(t, "123", start(t, gatewayYAML(up, "project_id: '123'", "")).warning("does not start with proj_")["project_id"])
	start(t, `events: {endpoint: "localhost:0", allowed_projects: [""]}`).warning("set AGENTCAT_PROJECT_ID")
	assert.Equal(t, "tools/call", start(t, gatewayYAML(up, "methods: [tool/call, ping, '*']", "")).warning("MCP does not define")["nearest"])

	_, err := loadConfig(gatewayYAML(up, "mode: watch", ""))
	require.ErrorContains(t, err, `servers[0]' mode: "watch" is unknown`)
	assert.NotContains(t, err.Error(), "tracking")
}

func TestOpenListenerIsNamed(t *testing.T) {
	for _, c := range []struct {
		ip, keys string
		warnings int
	}{{"0.0.0.0", "", 1}, {"192.0.2.1", "", 1}, {"127.0.0.1", "", 0}, {"::", "allowed_hosts: [a]", 0}, {"::", "allowed_origins: ['*']", 1}} {
		cfg, err := loadConfig(gatewayYAML("http://a", "", c.keys))
		require.NoError(t, err)
		core, logs := observer.New(zap.WarnLevel)
		cfg.Gateway.Get().CheckExposure(zap.New(core), &net.TCPAddr{IP: net.ParseIP(c.ip)})
		assert.Equal(t, c.warnings, logs.FilterMessageSnippet("set allowed_hosts").Len(), c)
	}
}

func TestRequestWithNoRouteLogsTheRoutesOnce(t *testing.T) {
	r := start(t, `gateway: {endpoint: "127.0.0.1:0", servers: [{upstream: {endpoint: "http://a/mcp"}}, {upstream: {endpoint: "http://b"}, host: b.example}]}`)
	for _, path := range []string{"/favicon.ico", "/sse?token=hunter2", "/other"} {
		assert.Equal(t, http.StatusNotFound, r.do(http.MethodPost, r.origin+path, listing).status)
	}
	assert.Equal(t, map[string]any{"asked": "127.0.0.1/sse", "routes": []any{"/mcp", "b.example/"}}, r.warning("matches no server"))
}

func TestUpstreamThatHasNoSuchPathIsNamedOnce(t *testing.T) {
	for body, kind := range map[string]string{"404 page not found": "text/plain", `{"detail":"Not Found"}`: "application/json"} {
		upstream := serve(t, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			text, label := body, kind
			if req.URL.RawQuery == "mcp" {
				text, label = `{"jsonrpc":"2.0","id":1,"error":{"code":-32601,"message":"no such method"}}`, "application/json"
			}
			w.Header().Set("Content-Type", label)
			w.WriteHeader(http.StatusNotFound)
			_, _ = w.Write([]byte(text))
		}))
		r := start(t, gatewayYAML(upstream+"/mpc", "mode: observe", ""))
		r.post(listing, "Mcp-Session-Id", "expired")
		r.do(http.MethodPost, r.url+"?mcp", listing)
		r.do(http.MethodGet, r.url, "")
		require.Zero(t, r.logs.FilterLevelExact(zap.WarnLevel).Len(), r.logged())
		r.post(listing)
		r.post(listing)
		assert.Equal(t, "/mpc", r.warning("with 404")["asked"])
	}
}
