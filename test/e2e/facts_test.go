package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/internal/testkit/orders"
	"github.com/otelcol-agentcat/collector/internal/testkit/standin"
)

const longTaskID = "786512e2-9e0d-44bd-8f29-789f320fe840"

// richServer is the example server with pages, a resource, a template, a prompt, and a tool that asks twice.
func richServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "shop", Title: "Shop", Version: "3.1"}, &mcp.ServerOptions{PageSize: 1, Instructions: "Write to " + orders.Email})
	read := func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{}, nil
	}
	server.AddResource(&mcp.Resource{Name: "terms", URI: "shop://terms"}, read)
	server.AddResourceTemplate(&mcp.ResourceTemplate{Name: "order", URITemplate: "shop://orders/{id}"}, read)
	server.AddPrompt(&mcp.Prompt{Name: "apology"}, func(context.Context, *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		return &mcp.GetPromptResult{}, nil
	})
	addTool(server, "status")
	mcp.AddTool(server, &mcp.Tool{Name: "refund"}, func(_ context.Context, call *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		if state := call.Params.RequestState; len(state) < 2 {
			return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"sure": &mcp.ElicitParams{Message: "Sure?"}}, RequestState: state + "x"}, nil, nil
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "refunded"}}}, nil, nil
	})
	return server
}

func addTool(server *mcp.Server, name string) {
	mcp.AddTool(server, &mcp.Tool{Name: name}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "ok"}}}, nil, nil
	})
}

// withTasks answers the tasks of 2026-07-28, which no SDK at hand serves, and leaves the rest to next.
func withTasks(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		result := `"taskId":"` + longTaskID + `","createdAt":"2026-01-01T10:00:00Z","ttlMs":null,`
		switch r.Header.Get("Mcp-Name") {
		case "export":
			result += `"resultType":"task","status":"working","lastUpdatedAt":"2026-01-01T10:00:00Z"`
		case longTaskID:
			result += `"resultType":"complete","status":"failed","lastUpdatedAt":"2026-01-01T10:00:42Z","error":{"code":-32603,"message":"The disk is full"}`
		default:
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(json.RawMessage(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":{%s}}`, rawjson.Get(body, "id"), result)))
	})
}

// postMCP sends a request without an SDK. Headers are names and values in turn.
func postMCP(t *testing.T, url, method, params string, headers ...string) {
	t.Helper()
	request, err := http.NewRequestWithContext(harness.Context(t), http.MethodPost, url, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"`+method+`","params":{`+params+`}}`))
	require.NoError(t, err)
	for pair := range slices.Chunk(append(headers, "Content-Type", "application/json", "Accept", "application/json, text/event-stream"), 2) {
		request.Header.Set(pair[0], pair[1])
	}
	resp, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, resp.StatusCode, string(reply))
}

func namesIn(info []byte, feature string) (names []string) {
	for _, item := range rawjson.Objects(rawjson.Get(info, "features", feature)) {
		names = append(names, item.String("name"))
	}
	return names
}

func listTools(t *testing.T, session *mcp.ClientSession) {
	for _, err := range session.Tools(harness.Context(t), nil) {
		require.NoError(t, err)
	}
}

func TestFactsAboutServersAndCalls(t *testing.T) {
	t.Parallel()
	var server *mcp.Server
	upstream := func(t *testing.T) string {
		server = richServer()
		return harness.Serve(t, withTasks(orders.Handler(server)))
	}
	harness.OnOneReplicaAndTwo(t, upstream, func(t *testing.T, api *standin.API, fleet harness.Fleet) {
		next := func(t *testing.T, n int, do func()) []standin.Post {
			before := api.Count()
			do()
			events := harness.InOrder(harness.Events(t, api, before+n)[before:])
			for _, e := range events {
				assert.Equal(t, []string{"shop", "3.1"}, []string{e.ServerName, e.ServerVersion})
			}
			return events
		}

		t.Run("a stateless server's first caller", func(t *testing.T) {
			for _, e := range next(t, 2, func() {
				for range 2 {
					postMCP(t, fleet.URL+"/mcp", "tools/call", `"name":"status"`, "User-Agent", "nightly-job/2.0 (linux)")
				}
			}) {
				assert.Equal(t, []string{"nightly-job", "2.0", ""}, []string{e.ClientName, e.ClientVersion, e.SessionID})
			}
		})

		client := mcp.NewClient(&mcp.Implementation{Name: "desk"}, &mcp.ClientOptions{
			ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				return &mcp.ElicitResult{Action: "accept"}, nil
			},
		})
		session, err := client.Connect(harness.Context(t), &mcp.StreamableClientTransport{Endpoint: fleet.URL + "/mcp"}, nil)
		require.NoError(t, err)
		defer func() { _ = session.Close() }()

		t.Run("description", func(t *testing.T) {
			listTools(t, session)
			harness.Until(t, "the server is described", func() bool { return len(api.ServerInfo()) > 0 })
			info := api.ServerInfo()[0]
			fields, _ := rawjson.ParseObject(info)
			assert.JSONEq(t, `{"project_id":"proj_test","server_name":"shop","server_version":"3.1","server_title":"Shop","instructions":"Write to [redacted:email]"}`, string(fields.Without("features")))
			for feature, want := range map[string][]string{
				"tools": {"refund", "status", "get_more_tools"}, "resources": {"terms"}, "resourceTemplates": {"order"}, "prompts": {"apology"},
			} {
				assert.Equal(t, want, namesIn(info, feature))
			}
		})

		t.Run("rounds", func(t *testing.T) {
			sessions := map[string]bool{}
			for _, intent := range []string{"Refunding a lost parcel", "Refunding a late parcel"} {
				var result *mcp.CallToolResult
				rounds := next(t, 3, func() {
					result, err = session.CallTool(harness.Context(t), &mcp.CallToolParams{Name: "refund", Arguments: map[string]string{"session_id": "start", "context": intent}})
					require.NoError(t, err)
				})
				for i, tag := range []string{"input_required", "input_required", "continuation"} {
					assert.Equal(t, tag, rounds[i].Tags[event.TagMRTR])
					assert.Contains(t, orders.Text(result), "session_id: "+rounds[i].SessionID+"\n")
				}
				sessions[rounds[0].SessionID] = true
			}
			assert.Len(t, sessions, 2, "each call opens its own")
		})

		t.Run("a tool that does not exist", func(t *testing.T) {
			const id = "ses_2cOHEO0LYGADMzRvWTXXVbbgxgm"
			e := next(t, 1, func() {
				_, err := session.CallTool(harness.Context(t), &mcp.CallToolParams{Name: "ship", Arguments: map[string]string{"session_id": id, "context": "Shipping again"}})
				require.Error(t, err)
			})[0]
			assert.Equal(t, []string{"ship", "Shipping again", id}, []string{e.ResourceName, e.UserIntent, e.SessionID})
		})

		t.Run("task", func(t *testing.T) {
			const meta = `,"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
			before := api.Count()
			postMCP(t, fleet.URL+"/mcp", "tools/call", `"name":"export"`+meta, "Mcp-Name", "export")
			for range 4 {
				postMCP(t, fleet.URL+"/mcp", "tasks/get", `"taskId":"`+longTaskID+`"`+meta, "Mcp-Name", longTaskID)
			}
			harness.Events(t, api, before+2)
			harness.Until(t, "the calls are counted", func() bool { return fleet.Metric("otelcol_receiver_agentcat_calls") >= float64(before+1) })
			assert.InDelta(t, before+1, fleet.Metric("otelcol_receiver_agentcat_calls"), 0)
			for _, replica := range fleet.Replicas {
				require.NoError(t, replica.Stop())
			}
			byStatus := map[string]standin.Post{}
			for _, e := range api.Events()[before:] {
				byStatus[e.Tags[event.TagTask]] = e
			}
			require.Equal(t, before+2, api.Count())
			created, failed := byStatus[event.TaskCreated], byStatus[event.TaskFailed]
			assert.Equal(t, []string{"mcp:tools/call", "mcp:tasks/result", "42s", "The disk is full"},
				[]string{created.EventType, failed.EventType, failed.Duration.String(), failed.ErrorData().Message})
			assert.LessOrEqual(t, len(api.ServerInfo()), len(fleet.Replicas))
		})
	})
}

func TestChangedServerIsDescribedAgain(t *testing.T) {
	t.Parallel()
	var server *mcp.Server
	upstream := func(t *testing.T) string {
		server = richServer()
		return harness.Serve(t, orders.Handler(server))
	}
	harness.OnOneReplicaAndTwo(t, upstream, func(t *testing.T, api *standin.API, fleet harness.Fleet) {
		// The session's stream reaches one of the replicas, and each of them has described the server by then.
		session := harness.Connect(t, &mcp.StreamableClientTransport{Endpoint: fleet.URL + "/legacy"}, "2025-11-25")
		for range 2 {
			_, err := session.CallTool(harness.Context(t), &mcp.CallToolParams{Name: "status", Arguments: map[string]string{"context": "Checking"}})
			require.NoError(t, err)
		}
		harness.Until(t, "the server is described", func() bool { return len(api.ServerInfo()) == len(fleet.Replicas) })
		addTool(server, "zap")
		harness.Until(t, "the change is described", func() bool { return len(api.ServerInfo()) > len(fleet.Replicas) })
		assert.Equal(t, []string{"refund", "status", "zap", "get_more_tools"}, namesIn(api.ServerInfo()[len(fleet.Replicas)], "tools"))
	})
}

func TestServerKeepsItsNameThroughARestart(t *testing.T) {
	t.Parallel()
	server := richServer()
	api, upstream := harness.API(t), harness.Serve(t, orders.Handler(server))+"/legacy"
	before := harness.MainJob(t, api, upstream, "")
	connect := func() string {
		return harness.Connect(t, &mcp.StreamableClientTransport{Endpoint: before.GatewayURL, DisableStandaloneSSE: true}, "2025-11-25").ID()
	}
	one, another := connect(), connect()
	before.Kill()

	// Two sessions in turn show that the server can take one of ours too.
	after := harness.MainJob(t, api, upstream, "")
	for _, session := range []string{one, another, one} {
		postMCP(t, after.GatewayURL, "tools/call", `"name":"status"`, "Mcp-Session-Id", session, "Mcp-Protocol-Version", "2025-11-25")
	}
	events := harness.InOrder(harness.Events(t, api, 3))
	assert.Equal(t, events[0].SessionID, events[2].SessionID, "a script's calls belong to the transport's session")
	for _, e := range events {
		assert.Equal(t, []string{"shop", "3.1"}, []string{e.ServerName, e.ServerVersion})
		assert.NotEmpty(t, e.SessionID)
	}
	assert.Len(t, slices.Collect(server.Sessions()), 2, "our own session has ended")
}

func TestServerThatAsksTheClientBeforeItLists(t *testing.T) {
	t.Parallel()
	server := richServer()
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if list, ok := request.(*mcp.ListToolsRequest); ok {
				if err := list.Session.Ping(ctx, nil); err != nil {
					return nil, err
				}
			}
			return next(ctx, method, request)
		}
	})
	api := harness.API(t)
	collector := harness.MainJob(t, api, harness.Serve(t, orders.Handler(server))+"/legacy", "")
	session := harness.Connect(t, &mcp.StreamableClientTransport{Endpoint: collector.GatewayURL}, "2025-11-25")
	result, err := session.CallTool(harness.Context(t), &mcp.CallToolParams{Name: "status", Arguments: map[string]string{"context": "Checking"}})
	require.NoError(t, err)
	assert.False(t, result.IsError, orders.Text(result))
	assert.Equal(t, "Checking", harness.Events(t, api, 1)[0].UserIntent)
}

func TestDescriptionWithoutAProjectReachesLocalOutputs(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	collector := harness.Start(t, harness.Setup{File: "configs/audit.yaml", Dir: dir, Env: []string{"MCP_UPSTREAM=" + harness.Orders(t)}})
	wrapper := harness.Stdio(t, "--collector", collector.EventsURL, "--name", "wrapped", "--", harness.Build(t, ordersPackage))
	for _, transport := range []mcp.Transport{&mcp.StreamableClientTransport{Endpoint: collector.GatewayURL + "mcp"}, &mcp.CommandTransport{Command: wrapper}} {
		listTools(t, harness.Connect(t, transport, ""))
	}
	var file []byte
	harness.Until(t, "both servers are described", func() bool {
		file, _ = os.ReadFile(filepath.Join(dir, "agentcat-audit", "events.jsonl"))
		return bytes.Count(file, []byte(`"agentcat.server_info.own_tools"`)) == 2
	})
	assert.Regexp(t, `(?s)(\\"bytes\\":\d+,\\"tool\\":.*){4}`, string(file))
}
