package findings

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

func TestErrorGroupKeepsTheCause(t *testing.T) {
	for message, want := range map[string]string{
		"Request failed with status code 401":                                                 "Request failed with status code 401",
		"Request failed with status code 503":                                                 "Request failed with status code 503",
		"Parcel 401 not found":                                                                "Parcel <n> not found",
		"Parcel 404 not found":                                                                "Parcel <n> not found",
		"HTTP 429: slow down for 30s":                                                         "HTTP 429: slow down for <n>",
		"GET https://a.example/7: 502 Bad Gateway":                                            "GET <path>: 502 Bad Gateway",
		"403 Client Error: Forbidden for url: https://a.example/7":                            "403 Client Error: Forbidden for url: <path>",
		"Client error '404 Not Found' for url 'https://a.example'":                            "Client error '404 Not Found' for url <value>",
		"git exited with code 128":                                                            "git exited with code 128",
		"duplicate key (SQLSTATE 23505)":                                                      "duplicate key (SQLSTATE 23505)",
		"row 7 is not valid UTF-8":                                                            "row <n> is not valid UTF-8",
		`Carrier API: {"message":"Rate limit reached","id":"r1"}`:                             "Carrier API: Rate limit reached",
		`Carrier API: {"message":"Account is closed"}`:                                        "Carrier API: Account is closed",
		`Carrier API: {"message":"Account 7 is closed","id":"cut`:                             `Carrier API: {"message":"Account <n> is closed","id":"cut`,
		`Error code: 429 - {'error': {'message': 'Over 5 a day'}}`:                            `Error code: 429 - {'error': {'message': "Over <n> a day"}}`,
		`{"error":{"message":"limit 5 reached"}}`:                                             "limit <n> reached",
		`{"error":"Bad Request","message":"town is required"}`:                                "Bad Request: town is required",
		`{"code":7,"at":"Leeds"}`:                                                             `{"code":7,"at":<value>}`,
		`{"detail":[{"loc":["body","town"],"msg":"Field required"}]}`:                         "body.town: Field required",
		`[{"path":["rows",0],"message":"Required"},{"path":["rows",1],"message":"Required"}]`: "rows.<n>: Required.",
		"Cannot read properties of undefined (reading 'map')":                                 "Cannot read properties of undefined (reading 'map')",
		"ship() missing 2 arguments: 'town' and 'weight'":                                     "ship() missing <n> arguments: 'town' and 'weight'",
		"{'a': [1, 2]} is not of type 'string'":                                               "<value> is not of type 'string'",
		"MCP error -32001: took 1.5s of 2,000 ms":                                             "took <n> of <n> ms",
		"MCP error -32603:":                                                                   "MCP error -32603:",
		"no row 550e8400-e29b-41d4-a716-446655440000":                                         "no row <id>",
		"no row abcdefab-abcd-abcd-abcd-abcdefabcdef":                                         "no row <id>",
		"no commit 3f2a9c1, 9ab12ef, A-17 or cus_N4x2":                                        "no commit <id> or <id>",
		"expired at 2026-03-02T10:00:00.5Z on 10.0.0.1:80":                                    "expired at <n> on <n>",
		"ENOENT: open '/tmp/a b.txt'":                                                         "ENOENT: open <value>",
		"File not found: notes.md":                                                            "File not found: <value>",
		`can't read /var/log/app.log, C:\x\y.txt, ./a or src/b.go.`:                           "can't read <path> or <path>.",
		"GET https://api.example/v1/x?id=3 failed: read/write":                                "GET <path> failed: read/write",
		"the user's key isn't `abc` or “def”":                                                 "the user's key isn't <value> or <value>",
		"no user [redacted:email:0123456789abcdef] or a@b.example":                            "no user <value> or <value>",
		"Error: boom\r\n    at run (file:///x.js:1:2)":                                        "Error: boom",
		"panic: boom\n\ngoroutine 7 [running]:\nmain.main()":                                  "panic: boom",
		"Traceback (most recent call last):\n  File\nKeyError: 'x'":                           "KeyError: 'x'",
		"注文12345が見つかりません":                                                                     "注文<n>が見つかりません",
	} {
		assert.Equal(t, want, ErrorGroup(message, nil), message)
	}
}

func TestErrorGroupDropsTheCallsOwnValues(t *testing.T) {
	for _, c := range []struct{ message, arguments, want string }{
		{"File not found: notes.md", `{"path":"notes.md"}`, "File not found: <value>"},
		{"File not found: docs/my plan", `{"path":"docs/my plan"}`, "File not found: <value>"},
		{"File not found: /srv/files/my plan", `{"path":"my plan"}`, "File not found: <path>"},
		{"No customer named Al", `{"who":{"names":["Al"]}}`, "No customer named <value>"},
		{"Already there: Al Smith", `{"first":"Al","full":"Al Smith"}`, "Already there: <value>"},
		{"No repository acme/widgets", `{"owner":"acme","repo":"widgets"}`, "No repository <value>"},
		{"顧客田中が見つかりません", `{"name":"田中"}`, "顧客<value>が見つかりません"},
		{"Unknown tags: red, green, blue", `{"tags":["red","green","blue"]}`, "Unknown tags: <value>"},
		{"KeyError: 'alice'", `{"user":"alice"}`, "KeyError: <value>"},
		{"Bad value for 'since'", `{"since":"x"}`, "Bad value for 'since'"},
		{`Not a filter: {"message":"hi"}`, `{"filter":"{\"message\":\"hi\"}"}`, "Not a filter: <value>"},
		{"No postal code 404", `{"code":404}`, "No postal code <n>"},
		{"Depot 7 is closed", `{"fail_with":"Depot 7 is closed"}`, "Depot <n> is closed"},
		// These equal a part of the cause by chance.
		{"Search failed: index not found", `{"query":"found"}`, "Search failed: index not found"},
		{"Failed with status 500", `{"limit":500,"page":"500"}`, "Failed with status 500"},
		{"Closed since 2026-03-02", `{"month":"03"}`, "Closed since <n>"},
		{"'town' is a required property", `{"sort":"town"}`, "'town' is a required property"},
	} {
		assert.Equal(t, c.want, ErrorGroup(c.message, []byte(c.arguments)), c.message)
	}
}

type sdkCall struct {
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
}

type sdkAnswer struct {
	Result json.RawMessage `json:"result"`
	Error  string          `json:"error"`
}

// sdkAnswers returns calls.json, and what each SDK answers to it. The scripts beside it recorded all but Go's answers.
func sdkAnswers(t *testing.T) (calls []sdkCall, answers map[string][]sdkAnswer) {
	text, err := os.ReadFile("testdata/sdk-results/calls.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &calls))
	answers = map[string][]sdkAnswer{"go": goAnswers(t, calls)}
	files, err := filepath.Glob("testdata/sdk-results/*.jsonl")
	require.NoError(t, err)
	require.Len(t, files, 7)
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		for line := range bytes.Lines(text) {
			var answer sdkAnswer
			require.NoError(t, json.Unmarshal(line, &answer))
			answers[filepath.Base(file)] = append(answers[filepath.Base(file)], answer)
		}
	}
	return calls, answers
}

func goAnswers(t *testing.T, calls []sdkCall) (answers []sdkAnswer) {
	type input struct {
		Name string `json:"name,omitempty"`
		Text string `json:"text,omitempty"`
	}
	handle := func(_ context.Context, _ *mcp.CallToolRequest, in input) (*mcp.CallToolResult, any, error) {
		if in.Name != "" {
			return nil, nil, fmt.Errorf("no customer named %s", in.Name)
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: in.Text}}}, nil, nil
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "parcels"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "customer"}, handle)
	mcp.AddTool(server, &mcp.Tool{Name: "echo"}, handle)
	mcp.AddTool(server, &mcp.Tool{Name: "ship", InputSchema: json.RawMessage(`{"type":"object","required":["town","weight"],"properties":{
		"town":{"type":"string"},"weight":{"type":"number","maximum":30},"speed":{"enum":["standard","express"]}}}`)}, handle)

	near, far := mcp.NewInMemoryTransports()
	_, err := server.Connect(t.Context(), far, nil)
	require.NoError(t, err)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "recorder"}, nil).Connect(t.Context(), near, nil)
	require.NoError(t, err)
	defer func() { assert.NoError(t, session.Close()) }()
	for _, call := range calls {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: call.Tool, Arguments: call.Arguments})
		if err != nil {
			answers = append(answers, sdkAnswer{Error: err.Error()})
			continue
		}
		text, err := json.Marshal(result)
		require.NoError(t, err)
		answers = append(answers, sdkAnswer{Result: text})
	}
	return answers
}

func TestResultsOfTheRealSDKs(t *testing.T) {
	// Each call's cause, in the order of calls.json. Its first word is the argument, where every SDK names it.
	causes := []string{
		"town missing", "town missing", "town missing", "weight missing", "weight missing", "- not a number", "- not a number",
		"- too heavy", "- too heavy", "- no such speed", "- no such speed", "- not a text", "- not a text", "customer unknown", "customer unknown",
		"success false", "- hidden", "", "- no such tool",
	}
	calls, answers := sdkAnswers(t)
	for sdk, all := range answers {
		require.Len(t, all, len(causes), sdk)
		groupOf, causeOf := map[string]string{}, map[string]string{}
		for i, answer := range all {
			message, cause := answer.Error+ReadResult(answer.Result).HiddenFailure(), causes[i]
			require.Equal(t, cause == "", message == "", "%s: %s", sdk, answer.Result)
			if cause == "" {
				continue
			}
			group := ErrorGroup(message, calls[i].Arguments)
			if groupOf[cause] == "" {
				require.Empty(t, causeOf[group], "%s: %q is also the group of %s", sdk, group, cause)
				groupOf[cause], causeOf[group] = group, cause
			}
			assert.Equal(t, groupOf[cause], group, sdk)
			assert.Contains(t, group, strings.TrimPrefix(strings.Fields(cause)[0], "-"), sdk)
			assert.Equal(t, cause == "- no such tool", NamesMissingTool(group, calls[i].Tool), "%s: %s", sdk, group)
		}
	}
}

func TestNamesMissingTool(t *testing.T) {
	for message, want := range map[string]bool{
		"Tool build not found": true, "Unknown tool: build": true, "Error: unknown tool <value>": true, "Tool not found": true,
		"No such tool: 'build'.": true, "The tool <id> does not exist": true,
		"Build tool gradle not found": false, "Build tool <value> not found": false, "Tool gradle not found": false,
		"Unknown tool: gradle": false, "Order not found": false,
	} {
		assert.Equal(t, want, NamesMissingTool(message, "build"), message)
	}
}

func FuzzErrorGroup(f *testing.F) {
	f.Add(`API: {"message":"no 'town' 404"} [1]`, `{"a":["town",404]}`)
	f.Add(`{'error': "{'code': 'x'}"} «`, `"`)
	f.Fuzz(func(t *testing.T, message, arguments string) {
		group := ErrorGroup(strings.ToValidUTF8(message, "?"), []byte(arguments))
		require.LessOrEqual(t, utf8.RuneCountInString(group), maxGroupLength)
		require.NotContains(t, group, valueMark)
		require.True(t, utf8.ValidString(group))
		ReadResult([]byte(`{"structuredContent":{"result":` + string(rawjson.Quote(message)) + `}}`)).HiddenFailure()
	})
}
