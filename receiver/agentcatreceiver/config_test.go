package agentcatreceiver

import (
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/receiver/receivertest"

	"github.com/otelcol-agentcat/collector/internal/track/options"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/metadata"
)

func TestDefaults(t *testing.T) {
	cfg, err := loadConfig(`{events: , gateway: {servers: [{upstream: {endpoint: "http://localhost:3000/mcp"}}]}}`)
	require.NoError(t, err)
	assert.Equal(t, "localhost:4330", cfg.Events.Get().ServerConfig.NetAddr.Endpoint)
	gateway := cfg.Gateway.Get()
	assert.Equal(t, "localhost:4331", gateway.ServerConfig.NetAddr.Endpoint)
	assert.Zero(t, gateway.ServerConfig.WriteTimeout)
	assert.Zero(t, gateway.Servers[0].Upstream.Timeout)
	assert.Equal(t, options.Default(), gateway.Servers[0].Tracking)
}

func TestListsReplaceDefaultsAndScalarsAreNotSplit(t *testing.T) {
	cfg, err := loadConfig(gatewayYAML("http://a/mcp", `methods: ["*"], capture_headers: [], resolve_session_id: "value:a,b", event_tags: {env: ["header:X", "value:1,2"]}`, ""))
	require.NoError(t, err)
	tracking := cfg.Gateway.Get().Servers[0].Tracking
	assert.Equal(t, []string{"*"}, tracking.Methods)
	assert.Empty(t, tracking.CaptureHeaders)
	assert.Len(t, tracking.ResolveSessionID, 1)
	assert.Len(t, tracking.EventTags["env"], 2)
}

func TestMistakesNameTheMend(t *testing.T) {
	const up = "http://localhost:3000/mcp"
	for yaml, want := range map[string]string{
		`{project_id: p}`:                                  "add events, gateway or both",
		`{gateway: }`:                                      "servers: add at least one",
		`{events: {path_tokens: ["a/b"]}}`:                 "path_tokens: entry 0",
		`{events: {max_request_body_size: 0}}`:             "max_request_body_size: must be above 0",
		`{project_id: a, events: {allowed_projects: [b]}}`: "add it to events::allowed_projects",
		`{events: {endpoint: "localhost:4331"}, gateway: {servers: [{upstream: {endpoint: "http://a"}}]}}`:                        "give each its own port",
		`{gateway: {servers: [{upstream: {endpoint: "http://a/mcp"}}, {upstream: {endpoint: "http://b/mcp/"}}]}}`:                 `entries 0 and 1 are both on path "/mcp"`,
		`{gateway: {servers: [{upstream: {endpoint: "http://a", headers: {Authorization: x}}, identify: {user_id: "jwt:sub"}}]}}`: "set auth on the gateway",
		gatewayYAML("localhost:3000", "", ""):                              "starts with http:// or https://",
		gatewayYAML("http://u:p@a", "", ""):                                "move the user and password",
		gatewayYAML(up, "path: mcp", ""):                                   "starts with /",
		gatewayYAML(up, "host: 'a:80'", ""):                                "no scheme or port",
		gatewayYAML(up, "mode: watch", ""):                                 "use inject, strip or observe",
		gatewayYAML(up, "header_validation: strict", ""):                   "use observe or enforce",
		gatewayYAML(up, "mode: observe, header_validation: enforce", ""):   "use mode strip",
		gatewayYAML(up, "resolve_session_id: 'cookie:id'", ""):             "start it with header:",
		gatewayYAML(up, "identify: {user_id: 'auth:subject'}", ""):         "needs an authenticator",
		gatewayYAML(up, "identify: {user_id: 'header:Authorization'}", ""): "never recorded",
		gatewayYAML(up, "capture_headers: [Cookie]", ""):                   "never recorded",
		gatewayYAML(up, "event_tags: {'a/b': 'value:x'}", ""):              `rename "a/b"`,
		gatewayYAML(up, "methods: ['tools/*']", ""):                        `use "*" alone`,
		gatewayYAML(up, "enable_tracking: true", ""):                       "enable_tracking",
		gatewayYAML(up, "", "cors: {allowed_origins: ['*']}"):              "set CORS on the MCP server",
		gatewayYAML(up, "", "trusted_proxies: [proxy.local]"):              "such as 10.0.0.0/8",
		gatewayYAML(up, "", "allowed_origins: [app.example.com]"):          "like https://app.example.com",
		gatewayYAML(up, "", "allowed_hosts: ['https://mcp.example.com']"):  "like mcp.example.com",
	} {
		_, err := loadConfig(yaml)
		assert.ErrorContains(t, err, want, yaml)
	}
}

func TestPortInUse(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { require.NoError(t, taken.Close()) }()
	cfg, err := loadConfig("events: {endpoint: '" + taken.Addr().String() + "'}")
	require.NoError(t, err)
	receiver, err := NewFactory().CreateLogs(t.Context(), receivertest.NewNopSettings(metadata.Type), cfg, consumertest.NewNop())
	require.NoError(t, err)
	require.ErrorContains(t, receiver.Start(t.Context(), componenttest.NewNopHost()), "choose another endpoint")
	require.NoError(t, receiver.Shutdown(t.Context()))
}

func TestListenersOutlastALoadBalancersIdleConnection(t *testing.T) {
	for keys, want := range map[string]time.Duration{"": 15 * time.Minute, "keepalive: {idle_timeout: 5s}": 5 * time.Second} {
		cfg, err := loadConfig(fmt.Sprintf(`{events: {%s}, gateway: {servers: [{upstream: {endpoint: "http://localhost:1"}}], %[1]s}}`, keys))
		require.NoError(t, err)
		for _, listener := range []confighttp.ServerConfig{cfg.Events.Get().ServerConfig, cfg.Gateway.Get().ServerConfig} {
			server, err := listener.ToServer(t.Context(), nil, componenttest.NewNopTelemetrySettings(), nil)
			require.NoError(t, err)
			assert.Equal(t, want, server.IdleTimeout, keys)
		}
	}
}
