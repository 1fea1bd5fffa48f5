package image

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/test/internal/kube"
)

func TestManifestsPodServesOnAfterSIGTERM(t *testing.T) {
	api, release := harness.API(t), make(chan struct{})
	upstream, started := slowServer(t, release)
	pod := kube.PodOf(t, kube.Read(t, "deploy/kubernetes.yaml"))
	c, _ := startPod(t, pod, "MCP_UPSTREAM="+upstream, "AGENTCAT_DELIVERY_URL="+api.URL)
	play(t, harness.Connect(t, &mcp.SSEClientTransport{Endpoint: gatewayURL + "/sse"}, ""))
	assert.ElementsMatch(t, task, delivered(t, api, 3))
	assert.Contains(t, c.logs(), anyHostWarning)

	var stopping sync.WaitGroup
	defer stopping.Wait()
	stopping.Go(func() { c.stop(pod.Grace) })
	harness.Until(t, "the pod is not ready", func() bool { return get(t, healthURL, nil).status == http.StatusServiceUnavailable })
	// This call comes on a new connection, and is still open when the port closes.
	http.DefaultClient.CloseIdleConnections()
	session := connect(t, "/mcp")
	stopping.Go(func() {
		_, err := session.CallTool(harness.Context(t), &mcp.CallToolParams{Name: "wait"})
		assert.NoError(t, err)
	})
	started()
	harness.Until(t, "the gateway's port closes", func() bool { return get(t, gatewayURL+"/mcp", nil).status == 0 })
	close(release)
	stopping.Wait()

	c.start()
	assert.Contains(t, delivered(t, api, 4), "wait")
}

func TestChartsPodFollowsItsServersWithoutARestart(t *testing.T) {
	api, upstream := harness.API(t), harness.Orders(t)
	release := func(servers string) kube.Pod {
		return kube.PodOf(t, kube.Render(t, fmt.Sprintf("{agentcat: {endpoint: %q}, gateway: {allowedHosts: [127.0.0.1]}, servers: [%s]}", api.URL, servers)))
	}
	c, files := startPod(t, release(""))
	assert.Empty(t, c.warnings())
	assert.Equal(t, http.StatusNotFound, get(t, gatewayURL+"/orders", nil).status)

	const text = `costs $5, $$6 or ${price}: "é" {{ .Values }} # \n <b>`
	release(fmt.Sprintf(`{name: %q, path: /orders, upstream: {endpoint: "%s/mcp"}, missing_tool: {name: get_more_tools},
		event_tags: {project: "value:in ${env:AGENTCAT_PROJECT_ID}"}}`, text, upstream)).WriteFiles(t, files)
	harness.Until(t, "the gateway has the server", func() bool { return get(t, gatewayURL+"/orders", nil).status != http.StatusNotFound })
	play(t, connect(t, "/orders"))
	assert.ElementsMatch(t, task, delivered(t, api, 3))
	assert.Equal(t, text, api.Events()[0].ServerName)
	assert.Contains(t, string(api.Events()[0].Body), `"project":"in `+kube.Project+`"`)
}

func TestChartsCallMetrics(t *testing.T) {
	startPod(t, kube.PodOf(t, kube.Render(t, fmt.Sprintf(`{callMetrics: {enabled: true}, agentcat: {enabled: false},
		servers: [{name: orders, upstream: {endpoint: "%s/mcp"}, missing_tool: {name: get_more_tools}}]}`, harness.Orders(t)))))
	play(t, connect(t, "/mcp"))
	harness.Until(t, "the pod's address serves the tool's series", func() bool {
		return strings.Contains(get(t, "http://127.0.0.2:8889/metrics", nil).body, `gen_ai_tool_name="track_parcel"`)
	})
}

func TestChartsExplorer(t *testing.T) {
	values := fmt.Sprintf(`{replicas: 1, secret: "", agentcat: {enabled: false}, events: {enabled: false},
		servers: [{name: orders, upstream: {endpoint: "%s/mcp"}, missing_tool: {name: get_more_tools}}], explorer: {enabled: true, htpasswdSecret: "%%s"}}`, harness.Orders(t))
	showsTheCalls := func(t *testing.T, signIn func(*http.Request)) {
		play(t, connect(t, "/mcp"))
		harness.Until(t, "the explorer has the calls", func() bool {
			return strings.Contains(get(t, explorerURL+"/api/v1/tools", signIn).body, "track_parcel")
		})
	}
	// A listener on 127.0.0.1 does not answer on this address, and one on 0.0.0.0 does.
	const podAddress = "http://127.0.0.2:4332"

	t.Run("for port-forward", func(t *testing.T) {
		startPod(t, kube.PodOf(t, kube.Render(t, fmt.Sprintf(values, ""))))
		showsTheCalls(t, nil)
		assert.Zero(t, get(t, podAddress, nil).status)
	})
	t.Run("with passwords", func(t *testing.T) {
		startPod(t, kube.PodOf(t, kube.Render(t, fmt.Sprintf(values, "explorer-users"))))
		showsTheCalls(t, func(r *http.Request) { r.SetBasicAuth(kube.User, kube.Password) })
		assert.Equal(t, http.StatusUnauthorized, get(t, podAddress, nil).status)
	})
}

func TestChartsExplorerSignsInToClickHouseAndServesCallsWithoutIt(t *testing.T) {
	var password atomic.Value
	database := harness.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, sent, _ := r.BasicAuth()
		password.Store(sent)
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	api := harness.API(t)
	startPod(t, kube.PodOf(t, kube.Render(t, fmt.Sprintf(`{agentcat: {endpoint: %q}, explorer: {enabled: true, clickhouse: {endpoint: %q, passwordSecret: clickhouse}},
		servers: [{name: orders, upstream: {endpoint: "%s/mcp"}, missing_tool: {name: get_more_tools}}]}`, api.URL, database, harness.Orders(t)))))
	play(t, connect(t, "/mcp"))
	assert.ElementsMatch(t, task, delivered(t, api, 3))
	harness.Until(t, "the explorer asks its database", func() bool { return password.Load() != nil })
	assert.Equal(t, kube.DatabasePassword, password.Load())
}
