package e2e

import (
	"context"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/internal/testkit/orders"
	"github.com/otelcol-agentcat/collector/internal/testkit/standin/vendors"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

type dashboardTable = map[string]vendors.Row

// dashboardSetup is configs/vendors.yaml with both vendors' MCP analytics on.
func (s *vendorStack) dashboardSetup(t *testing.T) harness.Setup {
	setup := s.setup(t, "batch: {flush_timeout: 20ms}")
	setup.Env = append(setup.Env, "SENTRY_MCP_ANALYTICS=true", "POSTHOG_MCP_ANALYTICS=true")
	return setup
}

func (s *vendorStack) awaitDashboards(t *testing.T, c *harness.Collector, events int) {
	s.awaitDelivery(t, c, "agentcat_sentry", events)
	s.awaitDelivery(t, c, "agentcat_posthog", events)
	require.NoError(t, c.Stop())
}

func TestVendorsDashboardsShowTheGatewaysCalls(t *testing.T) {
	t.Parallel()
	s := newVendorStack(t)
	setup := s.dashboardSetup(t)
	collector := harness.Start(t, setup)
	steps, err := orders.Play(harness.Context(t), harness.Connect(t, &mcp.StreamableClientTransport{Endpoint: collector.GatewayURL}, ""))
	require.NoError(t, err)
	s.awaitDashboards(t, collector, len(steps))

	tools := dashboardTable{"find_order": {Calls: 1}, "track_parcel": {Calls: 1, Errors: 1}}
	assert.Equal(t, tools, s.posthog.MCPTable("$mcp_tool_name"))
	assert.Equal(t, dashboardTable{"support-agent": {Calls: 2, Errors: 1}}, s.posthog.MCPTable("$mcp_client_name"))
	assert.Equal(t, dashboardTable{"tool_error": {Calls: 1, Errors: 1}}, s.posthog.MCPTable("$mcp_error_type"))
	assert.Len(t, s.posthog.MCPTable("$mcp_client_user_agent"), 1)
	sessions := slices.Collect(maps.Values(s.posthog.MCPSessions()))
	require.Len(t, sessions, 1)
	assert.ElementsMatch(t, []string{"find_order", "track_parcel"}, sessions[0])
	assert.Equal(t, []string{"The parcel seems lost, and no tool can issue a refund"}, s.posthog.MissingCapabilities())
	assert.Empty(t, s.posthog.Persons())

	tools["get_more_tools"] = vendors.Row{Calls: 1}
	assert.Equal(t, tools, s.sentry.MCPTable("mcp.tool.name"))
	for attribute, value := range map[string]string{"mcp.client.name": "support-agent", "mcp.transport": "http", "network.transport": "tcp"} {
		assert.Equal(t, dashboardTable{value: {Calls: 3, Errors: 1}}, s.sentry.MCPTable(attribute))
	}
	for _, secret := range []string{orders.Email, orders.Password, orders.CarrierKey} {
		assert.NotContains(t, s.posthog.Traffic()+s.sentry.Traffic(), secret)
	}
}

func TestVendorsDashboardsShowEveryMethod(t *testing.T) {
	t.Parallel()
	s, ctx := newVendorStack(t), harness.Context(t)
	server := richServer()
	server.AddResource(&mcp.Resource{Name: "terms", URI: "shop://terms"}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: "No refunds"}}}, nil
	})
	setup := s.dashboardSetup(t)
	setup.Overrides = `receivers::agentcat::gateway::servers: [{name: shop, upstream: {endpoint: "` + harness.Serve(t, withTasks(orders.Handler(server))) + `/mcp"},
		send_server_info: false, methods: [tools/call, tools/list, resources/read, prompts/get], identify: {user_id: "header:X-User"}}]`
	collector := harness.Start(t, setup)

	client := mcp.NewClient(&mcp.Implementation{Name: "desk"}, &mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept"}, nil
		},
	})
	session, err := client.Connect(ctx, &mcp.StreamableClientTransport{Endpoint: collector.GatewayURL}, nil)
	require.NoError(t, err)
	defer func() { _ = session.Close() }()
	listTools(t, session)
	_, err = session.CallTool(ctx, &mcp.CallToolParams{Name: "refund", Arguments: map[string]string{"session_id": "start", "context": "Refunding"}})
	require.NoError(t, err)
	_, err = session.CallTool(ctx, &mcp.CallToolParams{Name: "ship"})
	require.Error(t, err)
	_, err = session.ReadResource(ctx, &mcp.ReadResourceParams{URI: "shop://terms"})
	require.NoError(t, err)
	_, err = session.GetPrompt(ctx, &mcp.GetPromptParams{Name: "apology"})
	require.NoError(t, err)
	const meta = `,"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
	postMCP(t, collector.GatewayURL, "tools/call", `"name":"export"`+meta, "Mcp-Name", "export", "X-User", "u-17")
	postMCP(t, collector.GatewayURL, "tasks/get", `"taskId":"`+longTaskID+`"`+meta, "Mcp-Name", longTaskID, "X-User", "u-17")
	s.awaitDashboards(t, collector, 10)

	// A tool that does not exist is the caller's mistake, which Sentry's own SDK does not count as a failure either.
	assert.Equal(t, dashboardTable{
		"tools/list": {Calls: 2}, "tools/call refund": {Calls: 3}, "tools/call ship": {Calls: 1}, "resources/read": {Calls: 1},
		"prompts/get apology": {Calls: 1}, "tools/call export": {Calls: 1}, "tasks/result export": {Calls: 1, Errors: 1},
	}, s.sentry.MCPTable("span.description"))
	assert.Equal(t, dashboardTable{"refund": {Calls: 3}, "ship": {Calls: 1}, "export": {Calls: 1}}, s.sentry.MCPTable("mcp.tool.name"))
	assert.Equal(t, dashboardTable{"shop://terms": {Calls: 1}}, s.sentry.MCPTable("mcp.resource.uri"))
	assert.Equal(t, dashboardTable{"apology": {Calls: 1}}, s.sentry.MCPTable("mcp.prompt.name"))

	assert.Equal(t, dashboardTable{"refund": {Calls: 3}, "ship": {Calls: 1, Errors: 1}, "export": {Calls: 1}}, s.posthog.MCPTable("$mcp_tool_name"))
	assert.Len(t, s.posthog.MCPTable("agentcat_call_id"), 2, "one for the rounds, and one for the task")
	for name, resource := range map[string]string{"$mcp_resource_read": "shop://terms", "$mcp_prompt_get": "apology", "mcp_tasks_result": "export"} {
		require.Len(t, s.posthog.Properties(name), 1, name)
		assert.Equal(t, resource, s.posthog.Properties(name)[0].String("$mcp_resource_name"))
	}
	assert.Contains(t, s.posthog.Traffic(), `"$mcp_listed_tool_names":["refund"`)
	assert.Equal(t, []string{"u-17"}, s.posthog.Persons())
}

func TestVendorsDashboardsShowTheEventsOfAnSDK(t *testing.T) {
	t.Parallel()
	for name, send := range map[string]func(*testing.T, harness.Setup) *harness.Collector{
		"posted": func(t *testing.T, setup harness.Setup) *harness.Collector {
			collector := harness.Start(t, setup)
			for _, sample := range repositoryFiles(t, "test/testdata/sdk-events/*.json") {
				object, _ := rawjson.ParseObject([]byte(sample))
				status, _ := harness.Post(t, collector.EventsURL+agentcat.EventsPath, object.With("timestamp", rawjson.Quote(time.Now().Format(time.RFC3339))))
				require.Equal(t, http.StatusAccepted, status)
			}
			return collector
		},
		"queued by release 0.1.0": func(t *testing.T, setup harness.Setup) *harness.Collector {
			require.NoError(t, os.CopyFS(filepath.Join(setup.Dir, "agentcat-queue"), os.DirFS("testdata/queue-0.1.0")))
			return harness.Start(t, setup)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newVendorStack(t)
			s.awaitDashboards(t, send(t, s.dashboardSetup(t)), 7)

			tools := dashboardTable{"find_order": {Calls: 1}, "refund": {Calls: 1, Errors: 1}}
			assert.Equal(t, tools, s.posthog.MCPTable("$mcp_tool_name"))
			assert.Equal(t, []string{"Need a tool that changes a delivery address"}, s.posthog.MissingCapabilities())
			for _, name := range []string{"$mcp_initialize", "$mcp_tools_list", "$mcp_custom", "$identify", "$exception"} {
				assert.Len(t, s.posthog.Properties(name), 1, name)
			}
			assert.Equal(t, []string{"u-17"}, s.posthog.Persons())

			tools["get_more_tools"] = vendors.Row{Calls: 1}
			assert.Equal(t, tools, s.sentry.MCPTable("mcp.tool.name"))
			assert.Equal(t, dashboardTable{"http": {Calls: 5, Errors: 1}}, s.sentry.MCPTable("mcp.transport"))
			assert.NotContains(t, s.posthog.Traffic()+s.sentry.Traffic(), "example-token-not-real")
		})
	}
}
