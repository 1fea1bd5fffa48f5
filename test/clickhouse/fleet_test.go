package clickhouse

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/internal/testkit/traffic"
)

func member(endpoint string, env ...string) harness.Setup {
	return harness.Setup{
		File:      "configs/clickhouse.yaml",
		Env:       append(env, "CLICKHOUSE_ENDPOINT="+endpoint, "CLICKHOUSE_USERNAME="+manualName, "CLICKHOUSE_PASSWORD="+password),
		Overrides: "exporters: {agentcat_explorer: {retry_on_failure: {initial_interval: 100ms, max_interval: 1s}}}",
	}
}

func request(t *testing.T, method, url string) (int, string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	require.NoError(t, err)
	resp, err := http.DefaultClient.Do(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	return resp.StatusCode, string(body)
}

func get(t *testing.T, url string) string {
	t.Helper()
	code, body := request(t, http.MethodGet, url)
	require.Equal(t, http.StatusOK, code, "%s: %s", url, body)
	return body
}

func status(t *testing.T, c *harness.Collector) (s explorer.Status) {
	require.NoError(t, json.Unmarshal([]byte(get(t, c.ExplorerURL+"/api/v1/status")), &s))
	return s
}

func awaitDelivery(t *testing.T, c *harness.Collector, events int) {
	harness.Until(t, "the store has the events", func() bool { return c.Metric("otelcol_exporter_agentcat_delivered_events") >= float64(events) })
}

func TestTwoCollectorsAnswerAsSQLiteDoes(t *testing.T) {
	t.Parallel()
	e := startEngine(t, t.TempDir())
	one, other := harness.Start(t, member(e.url)), harness.Start(t, member(e.url))
	local := harness.Start(t, harness.Setup{File: "configs/local.yaml", Overrides: "service: {telemetry: {metrics: {level: normal}}}"})
	// A third of the events reach both collectors.
	history := traffic.History(time.Now())
	for c, records := range map[*harness.Collector][2]int{one: {0, 2}, other: {1, 3}, local: {0, 3}} {
		part := history[records[0]*len(history)/3 : records[1]*len(history)/3]
		require.NoError(t, traffic.Post(t.Context(), c.EventsURL, part))
		awaitDelivery(t, c, len(part))
	}

	last := history[len(history)-1]
	user := url.PathEscape(history[slices.IndexFunc(history, func(r *event.Record) bool { return r.IdentifyActorGivenID != "" })].IdentifyActorGivenID)
	session := history[slices.IndexFunc(history, func(r *event.Record) bool { return r.SessionID != "" })].SessionID
	tool := "tools/" + url.PathEscape(last.ServerName) + "/" + url.PathEscape(last.ResourceName)
	compare := func(routes ...string) {
		for i, route := range routes {
			assert.JSONEq(t, get(t, local.ExplorerURL+"/api/v1/"+route), get(t, []*harness.Collector{one, other}[i%2].ExplorerURL+"/api/v1/"+route), route)
		}
	}
	compare("overview", "series", "findings", "tools", tool, "sessions", "sessions/"+session, "events?limit=50", "events?q=order&outcome=error",
		"events/"+last.ID, "errors", "missing", "clients", "users", "releases", "redactions")
	assert.Equal(t, get(t, local.ExplorerURL+"/api/v1/export?format=csv&outcome=error"), get(t, one.ExplorerURL+"/api/v1/export?format=csv&outcome=error"))
	for _, page := range []string{"", "tools", tool, "sessions", "sessions/" + session, "events", "events/" + last.ID, "errors", "missing", "clients", "users", "releases", "redactions"} {
		assert.NotContains(t, get(t, other.ExplorerURL+"/"+page), "ClickHouse at", page)
	}

	_, want := request(t, http.MethodDelete, local.ExplorerURL+"/api/v1/users/"+user)
	_, got := request(t, http.MethodDelete, one.ExplorerURL+"/api/v1/users/"+user)
	assert.Regexp(t, `"deleted": ?[1-9]`, got)
	assert.JSONEq(t, want, got)
	compare("overview", "users", "sessions", "tools")

	code, refusal := request(t, http.MethodGet, one.ExplorerURL+"/api/v1/backup")
	assert.Equal(t, http.StatusNotImplemented, code)
	assert.Contains(t, refusal, "BACKUP DATABASE agentcat")
}

func TestEachCompression(t *testing.T) {
	t.Parallel()
	e := startEngine(t, t.TempDir())
	for _, compression := range []string{"gzip", "deflate", "zstd", "lz4"} {
		database := e.options().Database
		setup := member(e.url)
		setup.Env = append(setup.Env, "CLICKHOUSE_DATABASE="+database, "CLICKHOUSE_USERNAME="+database)
		setup.YAML = "exporters::agentcat_explorer::clickhouse::compression: " + compression
		c := harness.Start(t, setup)
		require.NoError(t, traffic.Post(t.Context(), c.EventsURL, []*event.Record{call("evt_1", time.Now())}))
		harness.Until(t, "the call is in the store", func() bool {
			s := status(t, c)
			require.Empty(t, s.Problem, compression)
			return s.Events == 1
		})
	}
	output, err := harness.Setup{
		File: "configs/clickhouse.yaml", YAML: "exporters::agentcat_explorer::clickhouse::compression: snappy",
	}.Command(t, "validate").Exec().CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(output), "ClickHouse cannot read snappy")
}

func TestEventsWaitWhileTheDatabaseIsDown(t *testing.T) {
	t.Parallel()
	address := harness.FreeAddress(t)
	setup := member("http://"+address, "MCP_UPSTREAM="+harness.Orders(t)+"/mcp")
	setup.Dir = t.TempDir()
	c := harness.Start(t, setup)
	client := harness.Connect(t, &mcp.StreamableClientTransport{Endpoint: c.GatewayURL}, "")
	for range 5 {
		_, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: "find_order", Arguments: json.RawMessage(`{"email":"a@example.org"}`)})
		require.NoError(t, err)
	}
	assert.Contains(t, status(t, c).Problem, "cannot reach ClickHouse at http://"+address)
	_, page := request(t, http.MethodGet, c.ExplorerURL+"/tools")
	assert.Contains(t, page, "cannot reach ClickHouse")
	require.NoError(t, client.Close())
	require.NoError(t, c.Stop())
	assert.NotContains(t, c.Output(), password)

	c = harness.Start(t, setup)
	startEngineAt(t, t.TempDir(), address)
	harness.Until(t, "the calls are in the store", func() bool { s := status(t, c); return s.Events == 5 && s.Problem == "" })
}

func TestADatabaseThatNeverAnswersHoldsUpNoShutdown(t *testing.T) {
	t.Parallel()
	asked := make(chan struct{}, 100)
	c := harness.Start(t, member(harness.Serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		asked <- struct{}{}
		<-r.Context().Done()
	}))))
	require.NoError(t, traffic.Post(t.Context(), c.EventsURL, []*event.Record{call("evt_1", time.Now())}))
	<-asked
	assert.NoError(t, c.Stop())
}
