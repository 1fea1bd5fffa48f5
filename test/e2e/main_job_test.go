package e2e

import (
	"bytes"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/internal/testkit/orders"
	"github.com/otelcol-agentcat/collector/internal/testkit/standin"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

func TestSDKEventsArriveOnceWholeAndMasked(t *testing.T) {
	t.Parallel()
	api := harness.API(t)
	collector := harness.MainJob(t, api, "http://127.0.0.1:1", "")
	files, err := filepath.Glob("../testdata/sdk-events/*.json")
	require.NoError(t, err)
	require.Len(t, files, 7)
	masks := strings.NewReplacer(`"Bearer example-token-not-real"`, `"[redacted]"`, `"hunter2"`, `"[redacted]"`, "dana@example.com", "[redacted:email]")

	for i, file := range files {
		body, err := os.ReadFile(file)
		require.NoError(t, err)
		status, _ := harness.Post(t, collector.EventsURL+agentcat.EventsPath, body)
		require.Equal(t, http.StatusAccepted, status)

		sent, _ := rawjson.ParseObject([]byte(masks.Replace(string(body))))
		want := sent.Filter(func(m rawjson.Member) bool { return bytes.Equal(m.Name, bytes.ToLower(m.Name)) })
		assert.JSONEq(t, string(want), string(harness.Events(t, api, i+1)[i].Body), file)
	}
	require.NoError(t, collector.Stop())
	assert.Len(t, api.Events(), len(files))
	assert.Zero(t, api.Repeats())
}

func TestOddEventsAreSentOnInAFormThatTheAPIKeeps(t *testing.T) {
	t.Parallel()
	api := harness.API(t)
	collector := harness.MainJob(t, api, "http://127.0.0.1:1", "")
	status, _ := harness.Post(t, collector.EventsURL+"//v1/public/events", []byte(`{"event_type":"mcpcat:identify","mcpcat_version":"0.1.17",
		"timestamp":"2026-01-02T05:04:05.123456789+02:00","duration":12.7,"parameters":"bare","error":"boom","response":{"text":"a\ud83d..."}}`))
	require.Equal(t, http.StatusAccepted, status)
	got := harness.Events(t, api, 1)[0]
	for _, want := range []string{`"timestamp":"2026-01-02T03:04:05.123`, `"duration":13,`, `"session_id":null`, `"bare"`, `"message":"boom"`, `"0.1.17"`, `identify"`} {
		assert.Contains(t, string(got.Body), want)
	}

	status, _ = harness.Post(t, collector.EventsURL+agentcat.ServerInfoPath, []byte(`{"server_name":"orders","features":{"tools":[{"name":"t"}]}}`))
	require.Equal(t, http.StatusAccepted, status)
	harness.Until(t, "the server's description arrives", func() bool { return len(api.ServerInfo()) == 1 })
	assert.JSONEq(t, `{"project_id":"proj_test","server_name":"orders","features":{"tools":[{"name":"t"}]}}`, string(api.ServerInfo()[0]))
}

func TestExporterThatInheritsTheSDKsVariableDoesNotLoop(t *testing.T) {
	t.Parallel()
	address := harness.FreeAddress(t)
	collector := harness.Start(t, harness.Setup{Env: []string{"AGENTCAT_API_URL=http://" + address}, YAML: `
receivers: {agentcat: {project_id: p, events: {endpoint: "` + address + `"}}}
exporters: {agentcat: }
service: {pipelines: {logs: {receivers: [agentcat], exporters: [agentcat]}}}`})
	harness.Post(t, collector.EventsURL+agentcat.EventsPath, []byte(`{}`))
	harness.Until(t, "the loop is named", func() bool { return strings.Contains(collector.Output(), "set exporters::agentcat::endpoint") })
	assert.InDelta(t, 1, collector.Metric("otelcol_receiver_accepted_log_records"), 0)
}

type bearer struct{}

func (bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	req.Header.Set("Authorization", "Bearer the-agents-token")
	return http.DefaultTransport.RoundTrip(req)
}

// playTask checks that the task's three events come out as one session with no secret, and returns them.
func playTask(t *testing.T, api *standin.API, session *mcp.ClientSession) []standin.Post {
	t.Helper()
	before := api.Count()
	steps, err := orders.Play(harness.Context(t), session)
	require.NoError(t, err)
	require.Len(t, steps, 3)
	assert.Contains(t, orders.Text(steps[0].Result), orders.Email, "the client gets the real result")
	events := harness.InOrder(harness.Events(t, api, before+3)[before:])
	for i, e := range events {
		assert.Equal(t, steps[i].Tool, e.ResourceName)
		assert.Equal(t, steps[1].Arguments["session_id"], e.SessionID)
		for _, secret := range []string{orders.Email, orders.Password, orders.CarrierKey, "4242 4242", "the-agents-token"} {
			assert.NotContains(t, string(e.Body), secret)
		}
	}
	return events
}

func TestGatewayCallsArriveOnceWholeAndMasked(t *testing.T) {
	t.Parallel()
	api := harness.API(t)
	collector := harness.MainJob(t, api, harness.Orders(t)+"/mcp", "")
	events := playTask(t, api, harness.Connect(t, &mcp.StreamableClientTransport{Endpoint: collector.GatewayURL, HTTPClient: &http.Client{Transport: bearer{}}}, ""))
	assert.JSONEq(t, `{"email":"[redacted:email]","password":"[redacted]","session_id":"start","context":"Finding the latest order of [redacted:email] to explain a late delivery"}`,
		string(rawjson.Get(events[0].Parameters, "request", "params", "arguments")))
	assert.JSONEq(t, `{"order":"A-1001","email":"[redacted:email]","card":"[redacted:payment_card]","total":42.5,"parcel":"P-77"}`,
		string(rawjson.Get(events[0].Response, "structuredContent")))
	assert.True(t, events[1].Failed())
	require.NoError(t, collector.Stop())
	assert.Len(t, api.Events(), 3)
	assert.Zero(t, api.Repeats())
}

func TestTaskOverTwoReplicasIsOneSession(t *testing.T) {
	t.Parallel()
	api, upstream := harness.API(t), harness.Orders(t)
	replicas := []*harness.Collector{harness.MainJob(t, api, upstream, ""), harness.MainJob(t, api, upstream, "")}
	var turn atomic.Int64
	balancer := harness.Serve(t, harness.ReadFirst(&httputil.ReverseProxy{Rewrite: func(pr *httputil.ProxyRequest) {
		target, _ := url.Parse(replicas[turn.Add(1)%2].GatewayURL)
		pr.SetURL(target)
	}}))
	for path, version := range map[string]string{"/mcp": "2026-07-28", "/legacy": "2025-11-25"} {
		playTask(t, api, harness.Connect(t, &mcp.StreamableClientTransport{Endpoint: balancer + path}, version))
	}
	for _, replica := range replicas {
		assert.Positive(t, replica.Metric("otelcol_receiver_agentcat_calls"))
	}
}

func TestLocalConfigurationPrintsALineAndKeepsTheEvent(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	collector := harness.Start(t, harness.Setup{File: "configs/local.yaml", Dir: dir, Env: []string{"MCP_UPSTREAM=" + harness.Orders(t)}})
	_, err := orders.Play(harness.Context(t), harness.Connect(t, &mcp.StreamableClientTransport{Endpoint: collector.GatewayURL + "mcp"}, ""))
	require.NoError(t, err)
	harness.Post(t, collector.EventsURL+agentcat.EventsPath, []byte(`{"user_intent":"two\nlines\u001b[2J"}`))
	harness.Post(t, collector.EventsURL+agentcat.ServerInfoPath, []byte(`{"server_name":"orders"}`))
	require.NoError(t, collector.Stop())

	// The collector's own log lines have tabs, and an event's line has none.
	printed := regexp.MustCompile(`(?m)^.*\t.*\n`).ReplaceAllString(collector.Output(), "")
	assert.Equal(t, 4, strings.Count(printed, "\n"), printed)
	for _, line := range []string{
		`support-agent +tools/call find_order +ok +[\d.]+ ms  Finding the latest order of \[redacted:email\] to explain a late delivery`,
		`support-agent +tools/call track_parcel +ERROR +[\d.]+ ms  Checking where the late order's parcel is → GET .*api_key=\[redacted.*\] timed out`,
		`support-agent +tools/call get_more_tools +MISSING +[\d.]+ ms  The parcel seems lost, and no tool can issue a refund`,
		`- +agentcat:custom +ok +two lines \[2J`,
	} {
		assert.Regexp(t, `(?m)\d\d:\d\d:\d\d  `+line+`$`, printed)
	}
	export := askExplorer(t, harness.Start(t, harness.Setup{File: "configs/local.yaml", Dir: dir}).ExplorerURL, "export?format=jsonl")
	assert.Equal(t, 3, bytes.Count(export, []byte(`"event_type":"mcp:tools/call"`)))
	assert.Contains(t, string(export), "A-1001")
}

func TestProductionConfiguration(t *testing.T) {
	t.Parallel()
	api, health := harness.API(t), harness.FreeAddress(t)
	collector := harness.Start(t, harness.Setup{
		File: "configs/gateway.yaml",
		Env:  []string{"MCP_UPSTREAM=" + harness.Orders(t), "AGENTCAT_PROJECT_ID=proj_1", "AGENTCAT_PATH_TOKEN=00123e4", "AGENTCAT_QUEUE_DIR=" + t.TempDir() + "/new"},
		YAML: `
receivers: {agentcat: {events: {endpoint: "localhost:0"}, gateway: {endpoint: "localhost:0"}}}
exporters: {agentcat: {endpoint: "` + api.URL + `"}}
extensions: {health_check: {endpoint: "` + health + `"}}`,
	})
	playTask(t, api, harness.Connect(t, &mcp.StreamableClientTransport{Endpoint: collector.GatewayURL + "mcp"}, ""))
	for prefix, want := range map[string]int{"": http.StatusUnauthorized, "/00123e4": http.StatusAccepted} {
		status, _ := harness.Post(t, collector.EventsURL+prefix+agentcat.EventsPath, []byte(`{}`))
		assert.Equal(t, want, status)
	}
	resp, err := http.Get("http://" + health)
	require.NoError(t, err)
	defer resp.Body.Close()
	assert.Equal(t, http.StatusOK, resp.StatusCode)
}
