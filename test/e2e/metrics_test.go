package e2e

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/internal/testkit/launch"
	"github.com/otelcol-agentcat/collector/internal/testkit/orders"
)

// startMetrics runs a collector that has mcp_metrics, and returns a function that waits for n calls on its page.
func startMetrics(t *testing.T, setup harness.Setup) (*harness.Collector, func(n float64) launch.Metrics) {
	address := harness.FreeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	setup.Env = append(setup.Env, "AGENTCAT_PORT_PROMETHEUS="+port)
	setup.Overrides += "\nconnectors::mcp_metrics: {flush_interval: 20ms, scrape_interval: 100ms}\nexporters::prometheus::endpoint: " + address
	return harness.Start(t, setup), func(n float64) (page launch.Metrics) {
		harness.Until(t, "the calls are counted", func() bool {
			var err error
			page, err = launch.Scrape("http://" + address + "/metrics")
			require.NoError(t, err)
			return page.Sum("mcp_server_operation_calls_total") >= n
		})
		return page
	}
}

func TestMetricsAloneWarnOfNothingAndDropNothing(t *testing.T) {
	t.Parallel()
	upstream := harness.Orders(t)
	c, counted := startMetrics(t, harness.Setup{File: "configs/metrics.yaml", Env: []string{"MCP_UPSTREAM=" + upstream}})
	direct, err := harness.Connect(t, &mcp.StreamableClientTransport{Endpoint: upstream + "/mcp"}, "").ListTools(t.Context(), nil)
	require.NoError(t, err)
	for path, version := range map[string]string{"/mcp": "", "/legacy": "2025-06-18"} {
		client := mcp.NewClient(&mcp.Implementation{Name: "agent api_key=" + orders.CarrierKey}, nil)
		session, err := client.Connect(harness.Context(t), &mcp.StreamableClientTransport{Endpoint: strings.TrimSuffix(c.GatewayURL, "/") + path},
			&mcp.ClientSessionOptions{ProtocolVersion: version})
		require.NoError(t, err)
		listed, err := session.ListTools(t.Context(), nil)
		require.NoError(t, err)
		assert.Equal(t, direct.Tools, listed.Tools)
		_, err = session.CallTool(t.Context(), &mcp.CallToolParams{Name: "track_parcel", Arguments: map[string]string{"parcel": "P-77"}})
		require.NoError(t, err)
		require.NoError(t, session.Close())
	}

	page := counted(2)
	assert.InDelta(t, 2, page.Sum(otelHistogram+"_count", `service_name="orders"`, `service_version="1.4.0"`,
		`gen_ai_tool_name="track_parcel"`, `mcp_client_name="agent api_key=[redacted`, `error_type="tool_error"`), 0)
	assert.NotContains(t, page, orders.CarrierKey)
	own, err := launch.Scrape(c.MetricsURL)
	require.NoError(t, err)
	assert.NotRegexp(t, `(?m)^otelcol_\w*(dropped|failed|refused|unredacted).* [1-9]\S*$`, string(own))
	require.NoError(t, c.Stop())
	assert.NotRegexp(t, `\t(warn|error)\t`, c.Output())
}

func TestMetricsKeepARealToolAmongInventedNames(t *testing.T) {
	t.Parallel()
	const invented = 50
	c, counted := startMetrics(t, harness.Setup{File: "configs/metrics.yaml", Env: []string{"MCP_UPSTREAM=" + harness.Orders(t) + "/mcp"}})
	session := harness.Connect(t, &mcp.StreamableClientTransport{Endpoint: c.GatewayURL}, "")
	_, err := session.ListTools(t.Context(), nil)
	require.NoError(t, err)
	harness.Until(t, "the server is described", func() bool { return c.Metric("otelcol_receiver_accepted_log_records") > 0 })
	for i := range invented {
		_, err = session.CallTool(t.Context(), &mcp.CallToolParams{Name: fmt.Sprint("invented_", i)})
		require.Error(t, err)
	}
	// This tool always fails, so only the listing shows that it is real.
	_, err = session.CallTool(t.Context(), &mcp.CallToolParams{Name: "track_parcel", Arguments: map[string]string{"parcel": "P-77"}})
	require.NoError(t, err)

	page := counted(invented + 1)
	assert.InDelta(t, 1, page.Sum(otelHistogram+"_count", `gen_ai_tool_name="track_parcel"`), 0)
	assert.InDelta(t, invented-20, page.Sum(otelHistogram+"_count", `gen_ai_tool_name="_OTHER"`), 0)
}

func TestMetricsJoinAnotherConfigurationAsTheManualSays(t *testing.T) {
	t.Parallel()
	_, block, found := strings.Cut(manual(t)["docs/metrics.md"], "```yaml\n# with-metrics.yaml")
	require.True(t, found)
	block, _, _ = strings.Cut(block, "```")
	api := harness.API(t)
	c, counted := startMetrics(t, harness.Setup{
		File: "configs/agentcat.yaml", YAML: block, Overrides: "exporters::agentcat::endpoint: " + api.URL,
		Env: []string{"AGENTCAT_PROJECT_ID=proj_test", "MCP_UPSTREAM=" + harness.Orders(t) + "/mcp"},
	})
	steps, err := orders.Play(harness.Context(t), harness.Connect(t, &mcp.StreamableClientTransport{Endpoint: c.GatewayURL}, ""))
	require.NoError(t, err)
	assert.Len(t, harness.Events(t, api, len(steps)), len(steps))
	assert.InDelta(t, len(steps), counted(float64(len(steps))).Sum(otelHistogram+"_count"), 0)
}
