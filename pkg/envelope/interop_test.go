package envelope_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/pkg/envelope"
)

var interopArguments = []string{
	`{"region":"Hello, 世界","dry":true,"where":{"shard":4.2e1}}`,
	`{"region":" padded\n","where":{"shard":-9007199254740991}}`,
	`{"region":"=?base64?a?b?=","dry":null}`,
	`{}`,
}

// sdkServer is the official Go SDK's server, with a tool that echoes its arguments.
func sdkServer() http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "s", Version: "1"}, nil)
	server.AddTool(&mcp.Tool{Name: "sql", InputSchema: json.RawMessage(schema)}, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(req.Params.Arguments)}}}, nil
	})
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
}

func TestSDKServerAcceptsBuild(t *testing.T) {
	server := httptest.NewServer(sdkServer())
	defer server.Close()
	post := func(e envelope.Envelope) []byte {
		body := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":` + string(e.Params) + `}`
		req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL, bytes.NewBufferString(body))
		require.NoError(t, err)
		req.Header = e.Header
		req.Header.Set("Content-Type", "application/json")
		req.Header.Set("Accept", "application/json, text/event-stream")
		resp, err := server.Client().Do(req)
		require.NoError(t, err)
		defer resp.Body.Close()
		reply, err := io.ReadAll(resp.Body)
		require.NoError(t, err)
		return reply
	}
	for _, arguments := range append(interopArguments, `{"region":""}`) {
		built, err := envelope.Build(envelope.Input{
			Era: envelope.Era20260728, Method: "tools/call", Params: []byte(`{"name":"sql","arguments":` + arguments + `}`), ParamHeaders: bindings(t),
		})
		require.NoError(t, err)
		reply := post(built)
		result, err := envelope.DecodeResult(rawjson.Get(reply, "result"))
		require.NoError(t, err, "%s", reply)
		assert.Equal(t, arguments, rawjson.Objects(rawjson.Get(result.Raw, "content"))[0].String("text"))

		// The server does look at the headers.
		built.Header.Set("Mcp-Param-Region", "elsewhere")
		assert.Equal(t, strconv.Itoa(envelope.CodeHeaderMismatch), string(rawjson.Get(post(built), "error", "code")))
	}
}

func TestVerifyAcceptsSDKClient(t *testing.T) {
	next, bound := sdkServer(), bindings(t)
	var mirrored atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		message, _ := rawjson.ParseObject(body)
		assert.NoError(t, envelope.Verify(r.Header, message.String("method"), message.Get("params"), bound), "%s", body)
		if r.Header.Get("Mcp-Param-Region") != "" {
			mirrored.Add(1)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(w, r)
	}))
	defer server.Close()

	for _, era := range []envelope.Era{envelope.Era20250326, envelope.Era20251125, envelope.Era20260728} {
		client := mcp.NewClient(&mcp.Implementation{Name: "c", Version: "1"}, nil)
		session, err := client.Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: server.URL}, &mcp.ClientSessionOptions{ProtocolVersion: string(era)})
		require.NoError(t, err)
		_, err = session.ListTools(t.Context(), nil)
		require.NoError(t, err)
		for _, arguments := range interopArguments {
			_, err = session.CallTool(t.Context(), &mcp.CallToolParams{Name: "sql", Arguments: json.RawMessage(arguments)})
			require.NoError(t, err)
		}
		require.NoError(t, session.Close())
	}
	assert.Equal(t, int32(3), mirrored.Load())
}
