package agentcatreceiver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/testkit/orders"
)

// These tests have go-sdk's real client and server at both ends.

func connect(t *testing.T, transport mcp.Transport, version string) *mcp.ClientSession {
	t.Helper()
	session, err := orders.Connect(t.Context(), transport, version)
	require.NoError(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return session
}

func (r *rig) connect(version string) *mcp.ClientSession {
	return connect(r.t, &mcp.StreamableClientTransport{Endpoint: r.url}, version)
}

func call(t *testing.T, session *mcp.ClientSession, tool, arguments string) *mcp.CallToolResult {
	t.Helper()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage("{" + arguments + "}")})
	require.NoError(t, err)
	return result
}

// addEcho adds a tool that returns its raw arguments.
func addEcho(server *mcp.Server, name, properties string) {
	tool := &mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object","properties":{` + properties + `}}`)}
	server.AddTool(tool, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(req.Params.Arguments)}}}, nil
	})
}

func TestTaskInEveryEra(t *testing.T) {
	for _, c := range []struct {
		version string
		options mcp.StreamableHTTPOptions
	}{
		{"2026-07-28", mcp.StreamableHTTPOptions{Stateless: true}},
		{"2026-07-28", mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true}},
		{"2025-11-25", mcp.StreamableHTTPOptions{EventStore: mcp.NewMemoryEventStore(nil)}},
		{"2025-06-18", mcp.StreamableHTTPOptions{JSONResponse: true}},
		{"2025-03-26", mcp.StreamableHTTPOptions{}},
	} {
		t.Run(c.version, func(t *testing.T) {
			server := orders.NewServer()
			r := start(t, gatewayYAML(serve(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &c.options)), "", ""))
			steps, err := orders.Play(t.Context(), r.connect(c.version))
			require.NoError(t, err)
			assert.False(t, steps[0].Result.IsError, "the server rejects unknown arguments: %s", orders.Text(steps[0].Result))
			assert.Contains(t, orders.Text(steps[2].Result), "no further tools")

			got := r.records(3)
			for i, e := range got {
				assert.Equal(t, steps[i].Tool, e.ResourceName)
				assert.Equal(t, steps[i].Arguments["context"], e.UserIntent)
				assert.Equal(t, steps[1].Arguments["session_id"], e.SessionID)
				assert.Equal(t, i == 1, e.Failed())
				assert.NotContains(t, string(e.Response), "mcp_session")
				assert.NotContains(t, e.Tags, event.TagHeaderMismatch)
				assert.Equal(t, []string{"support-agent", "0.9.0", "orders", "1.4.0", c.version, "proj_1"},
					[]string{e.ClientName, e.ClientVersion, e.ServerName, e.ServerVersion, e.ProtocolVersion, e.ProjectID})
			}
		})
	}
}

func TestListOnOneReplicaCallOnAnother(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "paged"}, &mcp.ServerOptions{PageSize: 1})
	addEcho(server, "a_plain", "")
	addEcho(server, "b_declares", `"context":{"type":"string"}`)
	addEcho(server, "c_plain", "")
	upstream := serve(t, orders.Handler(server)) + "/mcp"
	a, b := start(t, gatewayYAML(upstream, "", "")), start(t, gatewayYAML(upstream, "", ""))

	var names []string
	for tool, err := range a.connect("").Tools(t.Context(), nil) {
		require.NoError(t, err)
		names = append(names, tool.Name)
	}
	assert.Equal(t, []string{"a_plain", "b_declares", "c_plain", "get_more_tools"}, names)

	session := b.connect("")
	assert.Equal(t, `{"context":"why"}`, orders.Text(call(t, session, "b_declares", ourArguments)))
	assert.Equal(t, `{"n":9007199254740993}`, orders.Text(call(t, session, "c_plain", `"n":9007199254740993,`+ourArguments)))
	got := b.records(2)
	assert.Equal(t, []string{"", "why"}, []string{got[0].UserIntent, got[1].UserIntent})
	assert.Equal(t, 1, b.count("tool_listings", ""))
}

func TestClosedOutputSchemaValidates(t *testing.T) {
	upstream := serve(t, orders.Handler(orders.NewServer())) + "/mcp"
	r := start(t, gatewayYAML(upstream, "", ""))
	through := r.connect("")
	const own = `"email":"a","password":"b"`
	for arguments, lister := range map[string]*mcp.ClientSession{
		own + "," + ourArguments: through,
		own:                      connect(t, &mcp.StreamableClientTransport{Endpoint: upstream}, ""),
	} {
		listed, err := lister.ListTools(t.Context(), nil)
		require.NoError(t, err)
		text, err := json.Marshal(listed.Tools[0].OutputSchema)
		require.NoError(t, err)
		require.Contains(t, string(text), `"additionalProperties":false`)
		var schema jsonschema.Schema
		require.NoError(t, json.Unmarshal(text, &schema))
		resolved, err := schema.Resolve(nil)
		require.NoError(t, err)

		// The SDK keeps numbers as json.Number, which the validator takes for a string.
		text, err = json.Marshal(call(t, through, "find_order", arguments).StructuredContent)
		require.NoError(t, err)
		var structured map[string]any
		require.NoError(t, json.Unmarshal(text, &structured))
		require.NoError(t, resolved.Validate(structured))
		_, mirrored := structured["mcp_session"]
		assert.Equal(t, lister == through, mirrored)
	}
}

func TestCallersSeeTheirOwnSchemas(t *testing.T) {
	servers := map[string]*mcp.Server{}
	for user, properties := range map[string]string{"Bearer ann": `"context":{"type":"string"}`, "Bearer bob": ""} {
		servers[user] = mcp.NewServer(&mcp.Implementation{Name: "s"}, nil)
		addEcho(servers[user], "t", properties)
	}
	r := start(t, gatewayYAML(serve(t, mcp.NewStreamableHTTPHandler(func(req *http.Request) *mcp.Server { return servers[req.Header.Get("Authorization")] },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})), "", ""))
	for range 2 {
		assert.Contains(t, r.post(callOf("1", ourArguments), "Authorization", "Bearer ann").body, `"text":"{\"context\":\"why\"}"`)
		assert.Contains(t, r.post(callOf("1", ourArguments), "Authorization", "Bearer bob").body, `"text":"{}"`)
	}
	assert.Equal(t, 2, r.count("tool_listings", ""))
}

func TestChangedToolsAreLearned(t *testing.T) {
	for version, path := range map[string]string{"2026-07-28": "/mcp", "2025-11-25": "/legacy"} {
		t.Run(version, func(t *testing.T) {
			server := mcp.NewServer(&mcp.Implementation{Name: "s"}, nil)
			addEcho(server, "t", "")
			r := start(t, gatewayYAML(serve(t, orders.Handler(server))+path, "", ""))
			var told, subscribed atomic.Bool
			// A legacy client has opened its stream when Connect returns. A modern one subscribes in the background.
			subscribed.Store(path == "/legacy")
			client := mcp.NewClient(&mcp.Implementation{Name: "c"}, &mcp.ClientOptions{
				ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { told.Store(true) },
			})
			client.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
				return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
					if method == "notifications/subscriptions/acknowledged" {
						subscribed.Store(true)
					}
					return next(ctx, method, req)
				}
			})
			session, err := client.Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: r.url}, &mcp.ClientSessionOptions{ProtocolVersion: version})
			require.NoError(t, err)
			defer func() { require.NoError(t, session.Close()) }()
			require.Equal(t, `{}`, orders.Text(call(t, session, "t", ourArguments)))

			r.until(subscribed.Load)
			addEcho(server, "t", `"context":{"type":"string"}`)
			r.until(told.Load)
			r.until(func() bool { return orders.Text(call(t, session, "t", ourArguments)) == `{"context":"why"}` })
		})
	}
}

func TestMirroredHeadersReachARealServer(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "s"}, nil)
	addEcho(server, "t", `"region":{"type":"string","x-mcp-header":"Region"}`)
	r := start(t, gatewayYAML(serve(t, orders.Handler(server))+"/mcp", "header_validation: enforce", ""))
	session := r.connect("")
	_, err := session.ListTools(t.Context(), nil)
	require.NoError(t, err)
	assert.Equal(t, `{"region":"Zürich"}`, orders.Text(call(t, session, "t", `"region":"Zürich",`+ourArguments)))

	const forged = `{"jsonrpc":"2.0","id":4,"method":"tools/call","params":{"name":"t","arguments":{"region":"a"},"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`
	got := r.post(forged, "Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "tools/call", "Mcp-Name", "t", "Mcp-Param-Region", "b")
	assert.Equal(t, http.StatusBadRequest, got.status)
	assert.Contains(t, got.body, `"id":4,"error":{"code":-32020`)
	assert.Equal(t, 1, r.count("refused_requests", "header_mismatch"))
	assert.Equal(t, "Mcp-Param-Region", r.records(2)[1].Tags[event.TagHeaderMismatch])
}

func TestCancellation(t *testing.T) {
	for version, path := range map[string]string{"2026-07-28": "/mcp", "2025-11-25": "/legacy"} {
		t.Run(version, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			var cancelled atomic.Bool
			server := mcp.NewServer(&mcp.Implementation{Name: "s"}, nil)
			server.AddTool(&mcp.Tool{Name: "t", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				cancel()
				<-ctx.Done()
				cancelled.Store(true)
				return nil, ctx.Err()
			})
			r := start(t, gatewayYAML(serve(t, orders.Handler(server))+path, "", ""))
			_, err := r.connect(version).CallTool(ctx, &mcp.CallToolParams{Name: "t"})
			require.ErrorIs(t, err, context.Canceled)
			r.until(cancelled.Load)
			assert.Equal(t, "cancelled", r.records(1)[0].ErrorType)
			assert.Equal(t, 1, r.logs.Len(), "only the start is logged: %s", r.logged())
		})
	}
}

func TestHTTPWithSSE(t *testing.T) {
	origin := serve(t, orders.Handler(orders.NewServer()))
	for _, c := range []struct{ upstream, keys, path string }{
		{origin, "", "/sse"},
		{origin + "/sse", "", "/sse"},
		{origin + "/sse", "path: /orders", "/orders"},
		{origin, "path: /orders", "/orders/sse"},
	} {
		t.Run(fmt.Sprint(c.keys, c.path), func(t *testing.T) {
			r := start(t, gatewayYAML(c.upstream, c.keys, ""))
			session := connect(t, &mcp.SSEClientTransport{Endpoint: r.origin + c.path}, "2024-11-05")
			// Before any listing, so that ours has to share the stream.
			assert.False(t, call(t, session, "find_order", `"email":"a","password":"b",`+ourArguments).IsError)
			steps, err := orders.Play(t.Context(), session)
			require.NoError(t, err)
			for _, e := range r.records(4)[1:] {
				assert.Equal(t, []string{steps[1].Arguments["session_id"], "support-agent"}, []string{e.SessionID, e.ClientName})
			}
		})
	}
}

func TestStatelessServerThatIsRedeployedUnderAConnectedClient(t *testing.T) {
	var deployed atomic.Pointer[mcp.Server]
	deploy := func(version string) {
		server := mcp.NewServer(&mcp.Implementation{Name: "parcels", Version: version}, nil)
		server.AddTool(&mcp.Tool{Name: "track", InputSchema: json.RawMessage(`{"type":"object"}`)},
			func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return nil, errors.New("crash in " + version)
			})
		deployed.Store(server)
	}
	upstream := serve(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return deployed.Load() }, &mcp.StreamableHTTPOptions{Stateless: true}))
	for _, era := range []string{"2025-06-18", "2026-07-28"} {
		deploy("1.0.1")
		r := start(t, gatewayYAML(upstream, "", ""))
		session := r.connect(era)
		for i, want := range []string{"1.0.1", "", "1.1.0"} {
			_, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "track"})
			require.Error(t, err)
			e := r.records(i + 1)[i]
			assert.Equal(t, []string{"parcels", want}, []string{e.ServerName, e.ServerVersion}, era)
			assert.NotEqual(t, "Go-http-client", e.ClientName, era)
			deploy("1.1.0")
		}
	}
}
