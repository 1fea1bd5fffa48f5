package e2e

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
)

func TestCredentialsThatOnlyTheGatewayChecksStayWithIt(t *testing.T) {
	t.Parallel()
	basic := base64.StdEncoding.EncodeToString([]byte("team:ours"))
	const password = `basicauth: {htpasswd: {inline: "team:ours"}}`
	for name, c := range map[string]struct {
		extension, authKeys, serverKeys, query string
		headers                                []string
		secret                                 string
		forwarded                              bool
	}{
		"a password": {extension: password, headers: []string{"Authorization", "Basic " + basic}, secret: basic},
		"a token":    {extension: `bearertokenauth: {token: ours}`, headers: []string{"Authorization", "Bearer ours"}, secret: "ours"},
		"a header of its own, beside the server's token": {
			extension: `bearertokenauth: {token: ours, header: X-Team, scheme: ""}`,
			headers:   []string{"X-Team", "ours", "Authorization", "Bearer theirs"}, secret: "ours",
		},
		"a parameter": {
			extension: `bearertokenauth: {token: ours, header: key, scheme: ""}`, authKeys: "request_params: [key]", query: "&key=ours", secret: "ours",
		},
		"on request": {
			extension: password, serverKeys: "forward_credentials: true", headers: []string{"Authorization", "Basic " + basic}, secret: basic, forwarded: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var seen sync.Map
			upstream := harness.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				seen.Store(rawjson.String(rawjson.Get(body, "method")), fmt.Sprint(r.RequestURI, r.Header))
				w.Header().Set("Content-Type", "application/json")
				_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":{"tools":[{"name":"t"}]}}`, rawjson.Get(body, "id"))
			}))
			authenticator, _, _ := strings.Cut(c.extension, ":")
			collector := harness.Start(t, harness.Setup{YAML: fmt.Sprintf(`
extensions: {%s}
receivers: {agentcat: {gateway: {endpoint: "localhost:0", auth: {authenticator: %s, %s}, servers: [{upstream: {endpoint: %q}, %s}]}}}
exporters: {nop: }
service: {extensions: [%[2]s], pipelines: {logs: {receivers: [agentcat], exporters: [nop]}}}`, c.extension, authenticator, c.authKeys, upstream, c.serverKeys)})
			postMCP(t, collector.GatewayURL+"?page=2"+c.query, "tools/call", `"name":"t","arguments":{"context":"why"}`, c.headers...)

			// The listing is a request of the gateway's own.
			for _, method := range []string{"tools/list", "tools/call"} {
				request, _ := seen.Load(method)
				assert.Contains(t, request, "/?page=2")
				assert.Equal(t, c.forwarded, strings.Contains(fmt.Sprint(request), c.secret), request)
				assert.Equal(t, strings.Contains(fmt.Sprint(c.headers), "theirs"), strings.Contains(fmt.Sprint(request), "Bearer theirs"), request)
			}
		})
	}
}
