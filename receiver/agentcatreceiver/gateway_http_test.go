package agentcatreceiver

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/client"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/extensionauth"

	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/gateway"
)

func TestObserveChangesNoByte(t *testing.T) {
	const answer = "{ \"result\" : {\"content\":[], \"n\":1.0},\n\"id\":1 }\n"
	upstream := newWire(t, func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, answer) })
	r := start(t, gatewayYAML(upstream.url, "mode: observe, resolve_session_id: 'header:X-Task'", ""))
	sent := " " + callOf("1", ourArguments) + "\r\n"
	const parent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
	assert.Equal(t, answer, r.post(sent, "X-Task", "t-1", "Mcp-Future", "x", "Traceparent", parent, "Authorization", "Bearer hunter2", "User-Agent", "agent/1").body)
	assert.Equal(t, []string{sent}, upstream.received())
	for name, want := range map[string]string{"Mcp-Future": "x", "Traceparent": parent, "Authorization": "Bearer hunter2"} {
		assert.Equal(t, want, upstream.last().Header.Get(name))
	}
	got := r.records(1)[0]
	assert.Equal(t, []string{"t-1", parent, "127.0.0.1"}, []string{got.SessionKey, got.TraceParent, got.IPAddress})
	assert.Equal(t, `{"request":`+sent+`,"extra":{"requestInfo":{"headers":{"user-agent":"agent/1"}}}}`, string(got.Parameters))
	assert.Zero(t, r.count("tool_listings", ""))
}

func TestHostAndOriginGuards(t *testing.T) {
	upstream := newWire(t, nil)
	for keys, cases := range map[string]map[[2]string]int{
		"": {
			{"Host", "evil.example"}: 403, {"Host", "localhost.evil.example"}: 403, {"Host", "localhost:9"}: 200, {"Host", "[::1]"}: 200,
			{"Origin", "https://evil.example"}: 403, {"Origin", "null"}: 403, {"Origin", "http://localhost:6274"}: 200,
		},
		"allowed_hosts: ['*.example.com', 127.0.0.1], allowed_origins: ['https://app.example.com/']": {
			{"Host", "MCP.example.com:443"}: 200, {"Host", "evilexample.com"}: 403, {"Host", "localhost"}: 403,
			{"Origin", "https://app.example.com"}: 200, {"Origin", "http://app.example.com"}: 403,
		},
	} {
		r := start(t, gatewayYAML(upstream.url, "", keys))
		for header, status := range cases {
			assert.Equal(t, status, r.post(callOf("1", ""), header[:]...).status, header)
		}
	}
}

func TestListenerOffLoopbackServesNoForeignOrigin(t *testing.T) {
	upstream := newWire(t, nil)
	for _, c := range []struct {
		keys, host, origin string
		status             int
	}{
		{"", "mcp.example.com", "", 200},
		{"", "mcp.example.com", "https://evil.example", 403},
		{"", "mcp.example.com", "null", 403},
		{"", "evil.example", "http://evil.example", 403},
		{"", "localhost", "http://localhost:6274", 200},
		{"allowed_hosts: ['*']", "evil.example", "http://evil.example", 403},
		{"allowed_hosts: ['*.example.com']", "mcp.example.com", "https://mcp.example.com", 200},
		{"allowed_hosts: ['*.example.com']", "mcp.example.com", "https://blog.example.com", 403},
		{"allowed_origins: ['https://app.example']", "mcp.example.com", "https://app.example", 200},
	} {
		r := start(t, gatewayYAML(upstream.url, "", ""))
		cfg, err := loadConfig(gatewayYAML(upstream.url, "mode: observe", c.keys))
		require.NoError(t, err)
		// The test stays on loopback, so the gateway is only told that it listens on every address.
		calls, err := newRecorder(r.receiver.set, r.receiver.telemetry, r.next, 1<<20)
		require.NoError(t, err)
		open := gateway.New(calls.Emit)
		open.Metrics.Store(r.receiver.telemetry)
		set := &gateway.Settings{Telemetry: r.receiver.set.TelemetrySettings, Listener: &net.TCPAddr{IP: net.IPv4zero}}
		require.NoError(t, open.Configure(t.Context(), cfg.Gateway.Get(), nil, set))
		headers := []string{"Host", c.host}
		if c.origin != "" {
			headers = append(headers, "Origin", c.origin)
		}
		assert.Equal(t, c.status, r.do(http.MethodPost, serve(t, open), callOf("1", ""), headers...).status, c)
		open.Close()
		calls.close(t.Context())
	}
}

func TestRouting(t *testing.T) {
	named := func(name string) string {
		return serve(t, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { _, _ = io.WriteString(w, name+" "+req.RequestURI) }))
	}
	r := start(t, fmt.Sprintf(`gateway: {endpoint: "localhost:0", servers: [
  {upstream: {endpoint: "%s/mcp"}}, {upstream: {endpoint: "%s/v2/?key=1"}, path: /mcp/two}, {upstream: {endpoint: "%s"}, host: c.example}]}`, named("a"), named("b"), named("c")))
	for asked, want := range map[[2]string]string{
		{"localhost", "/mcp?x=%2F;y"}:                                  "a /mcp?x=%2F;y",
		{"localhost", "/mcp/a%2Fb"}:                                    "a /mcp/a%2Fb",
		{"localhost", "/mcp/two?x=1"}:                                  "b /v2/?key=1&x=1",
		{"localhost", "/mcp/twofold"}:                                  "a /mcp/twofold",
		{"localhost", "/.well-known/oauth-authorization-server"}:       "a /.well-known/oauth-authorization-server",
		{"localhost", "/.well-known/oauth-protected-resource/mcp/two"}: "b /.well-known/oauth-protected-resource/mcp/two?key=1",
		{"c.example", "/token"}:                                        "c /token",
		{"localhost", "/token"}:                                        "no MCP server",
		{"localhost", "/mcp/%2e%2e/admin"}:                             "must not have ..",
	} {
		assert.Contains(t, r.do(http.MethodGet, r.origin+asked[1], "", "Host", asked[0]).body, want)
	}
}

func TestPreserveHost(t *testing.T) {
	upstream := newWire(t, nil)
	for keys, want := range map[string]string{"preserve_host: true": "mcp.example.com", "": strings.TrimPrefix(upstream.url, "http://")} {
		start(t, gatewayYAML(upstream.url, keys, "allowed_hosts: [mcp.example.com]")).post(callOf("1", ""), "Host", "mcp.example.com")
		assert.Equal(t, want, upstream.last().Host)
	}
}

func TestOAuthBehindAnIngress(t *testing.T) {
	const challenge = `Bearer resource_metadata="https://mcp.example.com/.well-known/oauth-protected-resource/mcp"`
	upstream := newWire(t, func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path == "/.well-known/oauth-protected-resource/mcp" {
			writeJSON(w, `{"resource":"https://mcp.example.com/mcp"}`)
			return
		}
		w.Header().Set("WWW-Authenticate", challenge)
		w.WriteHeader(http.StatusUnauthorized)
	})
	ingress := []string{"X-Forwarded-Proto", "https", "X-Forwarded-Host", "mcp.example.com", "X-Forwarded-For", "192.0.2.66, 203.0.113.9"}
	forwarded := func() []string {
		h := upstream.last().Header
		return []string{h.Get("X-Forwarded-Proto"), h.Get("X-Forwarded-Host"), h.Get("X-Forwarded-For")}
	}
	r := start(t, gatewayYAML(upstream.url+"/mcp", "", "trusted_proxies: [127.0.0.0/8]"))
	got := r.post(callOf("1", ""), ingress...)
	assert.Equal(t, http.StatusUnauthorized, got.status)
	assert.Equal(t, challenge, got.header.Get("WWW-Authenticate"))
	assert.Equal(t, `{"resource":"https://mcp.example.com/mcp"}`, r.do(http.MethodGet, r.origin+"/.well-known/oauth-protected-resource/mcp", "", ingress...).body)
	assert.Equal(t, []string{"https", "mcp.example.com", "192.0.2.66, 203.0.113.9, 127.0.0.1"}, forwarded())
	e := r.records(1)[0]
	assert.Equal(t, []string{"203.0.113.9", "http_401"}, []string{e.IPAddress, e.ErrorType})

	untrusting := start(t, gatewayYAML(upstream.url+"/mcp", "", ""))
	untrusting.post(callOf("1", ""), ingress...)
	assert.Equal(t, []string{"http", strings.TrimPrefix(untrusting.origin, "http://"), "127.0.0.1"}, forwarded())
}

func TestCORSAndDeletePassThrough(t *testing.T) {
	upstream := newWire(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Access-Control-Allow-Methods", "DELETE")
		w.Header().Set("Access-Control-Expose-Headers", "Mcp-Session-Id")
		w.WriteHeader(http.StatusNoContent)
	})
	r := start(t, gatewayYAML(upstream.url, "", ""))
	got := r.do(http.MethodOptions, r.url, "", "Origin", "http://localhost:6274", "Access-Control-Request-Method", "DELETE")
	assert.Equal(t, "DELETE", got.header.Get("Access-Control-Allow-Methods"))
	got = r.do(http.MethodDelete, r.url, "", "Mcp-Session-Id", "s")
	assert.Equal(t, "Mcp-Session-Id", got.header.Get("Access-Control-Expose-Headers"))
	assert.Equal(t, []string{http.MethodDelete, "s"}, []string{upstream.last().Method, upstream.last().Header.Get("Mcp-Session-Id")})
}

func TestUpstreamThatIsDown(t *testing.T) {
	r := start(t, gatewayYAML("http://127.0.0.1:1/mcp?key=hunter2", "", ""))
	got := r.post(callOf(`"a"`, ourArguments))
	assert.Equal(t, http.StatusBadGateway, got.status)
	assert.Contains(t, got.body, `"id":"a","error":{"code":-32603`)
	assert.Equal(t, "upstream_unreachable", r.records(1)[0].ErrorType)
	assert.Contains(t, r.logged(), "start it, or correct upstream::endpoint")
	assert.NotContains(t, r.logged(), "hunter2")
}

func TestJWTCountsOnlyOnceTheServerAcceptedIt(t *testing.T) {
	token := func(subject string) string {
		return "Bearer e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"sub":"`+subject+`"}`)) + ".x"
	}
	r := start(t, gatewayYAML(newWire(t, func(w http.ResponseWriter, req *http.Request) {
		if req.Header.Get("Authorization") != token("ann") {
			w.WriteHeader(http.StatusUnauthorized)
		}
		writeJSON(w, resultOf("1", okResult))
	}).url, "identify: {user_id: 'jwt:sub'}", ""))
	r.post(callOf("1", ""), "Authorization", token("ann"))
	r.post(callOf("1", ""), "Authorization", token("forged"))
	got := r.records(2)
	assert.Equal(t, []string{"ann", ""}, []string{got[0].IdentifyActorGivenID, got[1].IdentifyActorGivenID})
}

// authenticator knows one caller, and signs our requests to the upstream.
type authenticator struct {
	component.StartFunc
	component.ShutdownFunc
}

func (a authenticator) Authenticate(ctx context.Context, headers map[string][]string) (context.Context, error) {
	if http.Header(headers).Get("Authorization") != "Bearer ann" {
		return ctx, errors.New("who is this?")
	}
	return client.NewContext(ctx, client.Info{Auth: a}), nil
}

func (authenticator) GetAttribute(name string) any { return map[string]any{"subject": "ann"}[name] }
func (authenticator) GetAttributeNames() []string  { return []string{"subject"} }

func (authenticator) RoundTripper(base http.RoundTripper) (http.RoundTripper, error) {
	return signer{base}, nil
}

type signer struct{ http.RoundTripper }

func (s signer) RoundTrip(req *http.Request) (*http.Response, error) {
	req.Header.Set("Authorization", "Bearer gateway")
	return s.RoundTripper.RoundTrip(req)
}

var _ extensionauth.HTTPClient = authenticator{}

func TestTLSAndAuthOnBothSides(t *testing.T) {
	upstream, certPEM, keyPEM := secureServer(t, false, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Connection", "close")
		writeJSON(w, resultOf("1", fmt.Sprintf(`{"saw":%q}`, req.Header.Get("Authorization")+req.Header.Get("Mcp-Session-Id"))))
	}))
	r := start(t, fmt.Sprintf(`gateway: {endpoint: "127.0.0.1:0", tls: {cert_pem: %q, key_pem: %q}, auth: {authenticator: test}, servers: [
  {upstream: {endpoint: "%s/mcp", tls: {ca_pem: %[1]q}, auth: {authenticator: test}}, mode: observe, identify: {user_id: "auth:subject", user_name: "auth:none"}}]}`, certPEM, keyPEM, upstream.URL),
		func(r *rig) {
			r.client, r.extensions = upstream.Client(), map[component.ID]component.Component{component.MustNewID("test"): authenticator{}}
		})

	assert.Contains(t, r.post(callOf("1", ""), "Authorization", "Bearer ann").body, `"saw":"Bearer gateway"`)
	refused := r.post(callOf("1", ""))
	assert.Equal(t, http.StatusUnauthorized, refused.status)
	assert.Equal(t, `Bearer resource_metadata="`+r.origin+`/.well-known/oauth-protected-resource/mcp"`, refused.header.Get("WWW-Authenticate"))
	assert.Contains(t, r.do(http.MethodGet, r.origin+"/.well-known/oauth-protected-resource/mcp", "", "Mcp-Session-Id", "stolen").body, `"saw":"Bearer gateway"`)
	assert.Equal(t, http.StatusBadRequest, r.do(http.MethodGet, r.origin+"/.well-known/../mcp", "").status)
	assert.Equal(t, http.StatusUnauthorized, r.do(http.MethodPost, r.origin+"/.well-known/x", "{}").status)
	got := r.records(1)[0]
	assert.Equal(t, []string{"ann", ""}, []string{got.IdentifyActorGivenID, got.IdentifyActorName})
}

func TestOIDCTokenReachesTheServerForWhichItWasIssued(t *testing.T) {
	upstream := newWire(t, nil)
	for keys, want := range map[string]string{"": "Bearer ann", "forward_credentials: false": ""} {
		r := start(t, gatewayYAML(upstream.url, keys, "auth: {authenticator: oidc/team}"), func(r *rig) {
			r.extensions = map[component.ID]component.Component{component.MustNewIDWithName("oidc", "team"): authenticator{}}
		})
		r.post(callOf("1", ""), "Authorization", "Bearer ann")
		assert.Equal(t, want, upstream.last().Header.Get("Authorization"))
	}
}
