package interop

import (
	"bytes"
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
)

// python runs $PYTHON, or else python3, which must have the packages fastmcp and mcp.
func python(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(harness.Context(t), cmp.Or(os.Getenv("PYTHON"), "python3"), args...)
	// FastMCP would ask a registry for its newest version.
	cmd.Env = append(os.Environ(), "FASTMCP_CHECK_FOR_UPDATES=off", "HOME="+t.TempDir())
	return cmd
}

// words returns what a command prints.
func words(t *testing.T, cmd *exec.Cmd) []string {
	t.Helper()
	var problems bytes.Buffer
	cmd.Stderr = &problems
	output, err := cmd.Output()
	require.NoError(t, err, problems.String())
	return strings.Fields(string(output))
}

// pythonServer runs server.py, and returns its endpoint.
func pythonServer(t *testing.T, kind string, issuer ...string) string {
	words(t, python(t, "-c", "import importlib.util as u; assert u.find_spec('fastmcp'), 'set PYTHON to a Python that has fastmcp and mcp'"))
	address := harness.FreeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	startServer(t, python(t, append([]string{"server.py", kind, port}, issuer...)...), address)
	return "http://" + address + "/mcp"
}

func TestPythonClientsAndServers(t *testing.T) {
	t.Parallel()
	const callsOfEachClient = 13
	for _, kind := range []string{"fastmcp", "sdk"} {
		for _, transport := range []string{"gateway", "stdio"} {
			t.Run(kind+" "+transport, func(t *testing.T) {
				api, upstream := harness.API(t), "http://127.0.0.1:1"
				if transport == "gateway" {
					// Both servers redirect this spelling to their own address.
					upstream = pythonServer(t, kind) + "/"
				}
				collector := harness.MainJob(t, api, upstream, "path: /orders")
				client := python(t, "client.py", collector.GatewayURL)
				if transport == "stdio" {
					wrapper := harness.Stdio(t, "--collector", collector.EventsURL, "--", client.Path, "server.py", kind)
					client = python(t, append([]string{"client.py"}, wrapper.Args...)...)
					client.Env = append(client.Env, wrapper.Env[len(os.Environ()):]...)
				}
				sessions := words(t, client)
				require.Len(t, sessions, 2)

				intents := map[string][]string{}
				for _, e := range harness.Events(t, api, 2*callsOfEachClient) {
					assert.False(t, e.Failed(), string(e.Body))
					assert.Equal(t, kind, e.ServerName)
					intents[e.SessionID] = append(intents[e.SessionID], e.UserIntent)
				}
				for _, session := range sessions {
					assert.ElementsMatch(t, []string{"Starting", "Trying open_dict", "Trying typed_dict", "Trying model", "Trying number", "Trying count_nodes", ""}, intents[session])
				}
			})
		}
	}
}

// authorizationServer gives anybody the token that server.py wants.
func authorizationServer(t *testing.T) string {
	return harness.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Path == "/token" {
			_, _ = fmt.Fprint(w, `{"access_token":"letmein","token_type":"Bearer"}`)
			return
		}
		_, _ = fmt.Fprintf(w, `{"issuer":"%s/","authorization_endpoint":"%[1]s/authorize","token_endpoint":"%[1]s/token",`+
			`"response_types_supported":["code"],"code_challenge_methods_supported":["S256"]}`, "http://"+r.Host)
	}))
}

func TestOAuthDiscoveryForEachOfSeveralServers(t *testing.T) {
	t.Parallel()
	issuers := []string{authorizationServer(t), authorizationServer(t)}
	collector := harness.Start(t, harness.Setup{YAML: fmt.Sprintf(`
receivers: {agentcat: {gateway: {endpoint: "localhost:0", servers: [{upstream: {endpoint: %q}, path: /orders}, {upstream: {endpoint: %q}, path: /docs}]}}}
exporters: {debug: }
service: {pipelines: {logs: {receivers: [agentcat], exporters: [debug]}}}`, pythonServer(t, "fastmcp", issuers[0]), pythonServer(t, "sdk", issuers[1]))})
	orders, docs := collector.GatewayURL, strings.TrimSuffix(collector.GatewayURL, "/orders")+"/docs"

	for name, client := range map[string]*exec.Cmd{
		"Python":       python(t, "sign_in.py", orders, docs),
		"TypeScript 1": node(t, "sign_in.mjs", "legacy", orders, docs),
		"TypeScript 2": node(t, "sign_in.mjs", "modern", orders, docs),
	} {
		var got []string
		for _, visited := range words(t, client) {
			authorize, err := url.Parse(visited)
			require.NoError(t, err)
			got = append(got, "http://"+authorize.Host, authorize.Query().Get("resource"))
		}
		assert.Equal(t, []string{issuers[0], orders, issuers[1], docs}, got, name)
	}
}
