package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/check"
	"github.com/otelcol-agentcat/collector/internal/child"
	"github.com/otelcol-agentcat/collector/internal/findings"
	"github.com/otelcol-agentcat/collector/internal/jsonrpc"
)

// TestMain lets the test binary be a stdio server.
func TestMain(m *testing.M) {
	child.Init()
	if len(os.Args) == 3 && os.Args[1] == "serve" {
		serveStdio(os.Args[2])
		return
	}
	os.Exit(m.Run())
}

// serveStdio is a server of the kind that no SDK would let one write.
func serveStdio(habit string) {
	if habit == "noisy" {
		fmt.Println("Server started \x1b[32mok")
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		m := jsonrpc.Parse(lines.Bytes())
		result := `{"content":[]}`
		switch method := m.Method(); {
		case m.ID() == nil || method == "":
			continue
		case habit == "modern" && !strings.Contains(lines.Text(), "2026-07-28"):
			fmt.Printf("%s\n", jsonrpc.ErrorResponse(m.ID(), -32022, "Unsupported protocol version"))
			continue
		case habit == "exits at "+method:
			fmt.Fprintln(os.Stderr, "Error: DATABASE_URL is not set")
			os.Exit(7)
		case method == "initialize":
			result = `{"protocolVersion":"2024-11-05","capabilities":{"tools":{}}}`
		case method == "tools/list" && m.Params().Has("cursor"):
			result = `{"tools":[{"name":"get","inputSchema":{"type":"object","properties":{"id":{}}},"annotations":{"readOnlyHint":true}}]}`
		case method == "tools/list":
			result = `{"tools":[],"nextCursor":"2"}`
		case habit == "asks":
			fmt.Printf("%s\n", jsonrpc.Request(m.ID(), "elicitation/create", nil))
			result = `{"isError":true}`
		}
		if habit == "unstructured" {
			result = strings.Replace(result, `"annotations"`, `"outputSchema":{"type":"object"},"annotations"`, 1)
		}
		fmt.Printf("%s\n", jsonrpc.Response(m.ID(), []byte(result)))
	}
}

func serve(habit string) []string { return []string{"--", os.Args[0], "serve", habit} }

type outcome struct {
	code           int
	stdout, stderr string
}

func execute(t *testing.T, args ...string) outcome {
	var stdout, stderr bytes.Buffer
	code := run(t.Context(), args, strings.NewReader(""), &stdout, &stderr)
	return outcome{code, stdout.String(), stderr.String()}
}

func reportOf(t *testing.T, code int, args ...string) (r report) {
	t.Helper()
	o := execute(t, append([]string{"--format", "json"}, args...)...)
	require.Equal(t, code, o.code, "%s%s", o.stdout, o.stderr)
	require.NoError(t, json.Unmarshal([]byte(o.stdout), &r))
	return r
}

func file(t *testing.T, lines ...string) string {
	path := filepath.Join(t.TempDir(), "file.json")
	require.NoError(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600))
	return path
}

// call is an event of the server "orders", with further members.
func call(tool, arguments string, members ...string) string {
	name, _ := json.Marshal(tool)
	return fmt.Sprintf(`{"event_type":"mcp:tools/call","timestamp":"2026-01-02T03:04:05Z","server_name":"orders","resource_name":%s,`+
		`"parameters":{"request":{"params":{"arguments":%s}}}%s}`, name, arguments, strings.Join(append([]string{""}, members...), ","))
}

func failed(message string) string { return `"is_error":true,"error":{"message":"` + message + `"}` }

type totals = map[check.Verdict]int

// orders is a real server over HTTP. It returns its address, and the calls that it has got.
func orders(t *testing.T, options *mcp.StreamableHTTPOptions) (string, func() []string) {
	var mu sync.Mutex
	var got []string
	handle := func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		mu.Lock()
		defer mu.Unlock()
		got = append(got, r.Params.Name+string(r.Params.Arguments))
		var arguments struct{ Say string }
		_ = json.Unmarshal(r.Params.Arguments, &arguments)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: arguments.Say}}, IsError: arguments.Say == "No"}, nil
	}
	schema := json.RawMessage(`{"type":"object","properties":{"id":{"type":"integer"},"say":{"type":"string"}}}`)
	server := mcp.NewServer(&mcp.Implementation{Name: "orders", Version: "2"}, nil)
	server.AddTool(&mcp.Tool{Name: "get", InputSchema: schema, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}, handle)
	server.AddTool(&mcp.Tool{Name: "refund", InputSchema: schema, Annotations: &mcp.ToolAnnotations{IdempotentHint: true}}, handle)
	server.AddTool(&mcp.Tool{Name: "note", InputSchema: schema}, handle)
	return listen(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options).ServeHTTP), func() []string {
		mu.Lock()
		defer mu.Unlock()
		return got
	}
}

func listen(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestRunSendsOnlyWhatIsSafe(t *testing.T) {
	calls := file(t,
		call("get", `{"id":9007199254740993,"say":"Hi","context":"Mail [redacted:email]"}`),
		call("get", `{"say":"H\u0069", "id":9007199254740993,"session_id":"start"}`),
		call("get", `{"say":"Mail [redacted:email]"}`),
		call("get", `{"id":"1"}`),
		call("get", `{"say":"Error: gone"}`),
		call("get", `{"id":2}`, failed("Timed out")),
		call("get", `{"say":"No"}`, failed("No")),
		call("get", `{"say":"Ticket 7 is gone"}`, `"outcome":"hidden_failure","response":{"content":[{"text":"Ticket 7 is gone"}]}`),
		call("get", `{"old":1}`),
		call("get", `{"id":6}`, `"otelcol_agentcat":{"redactions":["rule at arguments.say"]}`),
		call("refund", `{"id":3}`),
		call("refund", `{"id":4}`, failed("Timed out")),
		call("note", `{"id":5}`),
	)
	for _, options := range []*mcp.StreamableHTTPOptions{{}, {Stateless: true, JSONResponse: true}} {
		address, got := orders(t, options)
		assert.Equal(t, totals{check.OK: 11, check.Breaks: 1, check.Unsure: 1}, reportOf(t, exitFailed, "--calls", calls, address).Totals)
		assert.Empty(t, got())

		r := reportOf(t, exitFailed, address, "--calls", calls, "--run", "--allow", "note")
		want := totals{check.OK: 3, check.Breaks: 2, check.Unsure: 1, check.Skipped: 4, check.Fixed: 1, check.StillFails: 2}
		assert.Equal(t, want, r.Totals)
		assert.Equal(t, []string{
			`get{"id":9007199254740993,"say":"Hi"}`, `get{"say":"Error: gone"}`, `get{"id":2}`, `get{"say":"No"}`,
			`get{"say":"Ticket 7 is gone"}`, `get{"old":1}`, `note{"id":5}`,
		}, got())
	}
}

func TestAFindingInAFile(t *testing.T) {
	address, _ := orders(t, nil)
	calls := file(t, call("get", `{"id":1}`), call("get", `{"id":2}`, failed("Timed out")), call("get", `{"say":"No"}`, failed("No")),
		call("refund", `{"id":3}`, failed("Timed out")), call("refund", `{"id":"4"}`))
	prove := func(code int, tool, cause string) totals {
		id := findings.Identity{Subject: findings.OneFailure, Server: "orders", Tool: tool, Cause: "error " + cause}.ID()
		return reportOf(t, code, "--calls", calls, "--finding", id, "--run", address).Totals
	}
	assert.Equal(t, totals{check.Fixed: 1, check.OK: 1}, prove(exitPassed, "get", "Timed out"))
	assert.Equal(t, totals{check.StillFails: 1, check.OK: 1}, prove(exitFailed, "get", "No"))
	assert.Equal(t, totals{check.Skipped: 1, check.Breaks: 1}, prove(exitFailed, "refund", "Timed out"))

	calls = file(t, call("refund", `{"id":3}`, failed("Timed out")))
	assert.Equal(t, totals{check.Skipped: 1}, prove(exitNotChecked, "refund", "Timed out"))
}

func TestAFindingAboutSuccessesIsMeasured(t *testing.T) {
	address, _ := orders(t, nil)
	for _, c := range []struct {
		finding, say string
		code         int
	}{
		{`"kind":"large_result"`, "Short", exitPassed},
		{`"kind":"large_result"`, strings.Repeat("x", largeBytes), exitFailed},
		{`"kind":"slow_calls","slow_ms":3600000`, "Hi", exitPassed},
		{`"kind":"slow_calls","slow_ms":0.000001`, "Hi", exitFailed},
		{`"kind":"loop"`, "Hi", exitNotChecked},
	} {
		explorer := listen(t, func(w http.ResponseWriter, r *http.Request) {
			reply := call("get", `{"say":"`+c.say+`"}`)
			if r.URL.Path == "/api/v1/findings/fnd_1" {
				reply = `{"events_query":"tool=get",` + c.finding + `}`
			}
			_, _ = fmt.Fprintln(w, reply)
		})
		assert.Equal(t, c.code, execute(t, "--calls", explorer, "--finding", "fnd_1", "--run", address).code, c.finding)
	}
}

func TestAFindingPassesWithoutRunOnlyIfAListingProvesItsFix(t *testing.T) {
	address, _ := orders(t, nil)
	tools := "--tools=" + file(t, `[{"name":"get","inputSchema":{"type":"object","properties":{}}}]`)
	for _, c := range []struct {
		kind, event, candidate, unproven string
	}{
		{"error", call("get", `{}`, failed("Timed out")), address, "Add --run"},
		{"large_result", call("get", `{}`), address, "Add --run"},
		{"failed_start", "", tools, "no server was started"},
		{"failed_start", "", address, ""},
		{"bad_definition", "", tools, ""},
		{"breaking_change", call("get", `{}`), tools, ""},
	} {
		explorer := listen(t, func(w http.ResponseWriter, r *http.Request) {
			reply := c.event
			if r.URL.Path == "/api/v1/findings/fnd_1" {
				reply = `{"events_query":"tool=get","kind":"` + c.kind + `"}`
			}
			_, _ = fmt.Fprintln(w, reply)
		})
		code := exitPassed
		if c.unproven != "" {
			code = exitNotChecked
		}
		assert.Contains(t, reportOf(t, code, "--calls", explorer, "--finding", "fnd_1", c.candidate).Incomplete, c.unproven, c.kind)
	}
}

func TestStdioServers(t *testing.T) {
	calls := []string{"--calls", file(t, call("get", `{"id":1}`), call("get", `{"id":2}`)), "--run"}
	for habit, want := range map[string]totals{"plain": {check.OK: 2}, "modern": {check.OK: 2}, "asks": {check.Skipped: 2}} {
		r := reportOf(t, exitPassed, append(calls, serve(habit)...)...)
		assert.Equal(t, want, r.Totals, habit)
		assert.Empty(t, r.Problems, habit)
	}

	r := reportOf(t, exitPassed, serve("noisy")...)
	require.Len(t, r.Problems, 1)
	assert.Contains(t, r.Problems[0].Message, `"Server started \x1b[32mok"`)

	r = reportOf(t, exitFailed, append(calls, serve("unstructured")...)...)
	require.Len(t, r.Problems, 1)
	assert.Equal(t, "structured_content", r.Problems[0].Rule)

	r = reportOf(t, exitFailed, append(calls, serve("exits at tools/call")...)...)
	assert.Equal(t, totals{check.Breaks: 1, check.Skipped: 1}, r.Totals)
	assert.Contains(t, r.Incomplete, "code 7")
}

func TestWhatCannotBeCheckedIsNoPass(t *testing.T) {
	status := func(code int, header ...string) string {
		return listen(t, func(w http.ResponseWriter, _ *http.Request) {
			if header != nil {
				w.Header().Set(header[0], header[1])
			}
			w.WriteHeader(code)
		})
	}
	silent := listen(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	broken := listen(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintln(w, call("get", `{}`))
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	})
	elsewhere := listen(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") })
	tools, one := file(t, `{"tools":[{"name":"get","inputSchema":{"type":"object","properties":{}}}]}`), file(t, call("get", `{}`))
	two := file(t, call("get", `{}`), strings.Replace(call("get", `{}`), "orders", "docs", 1))
	for want, args := range map[string][]string{
		"exited with code 7. Its last words: Error: DATABASE_URL": serve("exits at initialize"),
		"cannot be started":                    {"--", filepath.Join(t.TempDir(), "missing")},
		"pass a token with --header":           {status(http.StatusUnauthorized) + "/?key=hunter2"},
		"redirects to":                         {status(http.StatusTemporaryRedirect, "Location", elsewhere), "--header", "X-Key: hunter2"},
		"Is this its Streamable HTTP endpoint": {status(http.StatusNotFound)},
		"no answer to initialize within 50ms":  {silent, "--timeout", "50ms"},
		"not one JSON value":                   {"--tools", two},
		"found no calls. Left out: 1 not an":   {"--tools", tools, "--calls", tools},
		"The source has calls of: orders":      {"--tools", tools, "--calls", one, "--server", "order"},
		"(see --since)":                        {"--tools", tools, "--calls", one, "--since", "1d"},
		"--server: docs, orders":               {"--tools", tools, "--calls", two},
		"no call could be judged":              {"--tools", tools, "--calls", file(t, call("get", `"[redacted]"`))},
		"pass a token with --calls-header":     {"--tools", tools, "--calls", status(http.StatusForbidden)},
		"sent a web page":                      {"--tools", tools, "--calls", status(http.StatusOK, "Content-Type", "text/html")},
		"silent for 50ms":                      {"--tools", tools, "--calls", silent, "--timeout", "50ms"},
		"cannot be read to its end":            {"--tools", tools, "--calls", broken},
	} {
		o := execute(t, args...)
		assert.Equal(t, exitNotChecked, o.code, want)
		assert.Contains(t, o.stderr, want)
		assert.NotContains(t, o.stderr, "hunter2")
	}
}

func TestWrongFlags(t *testing.T) {
	const address = "http://127.0.0.1:1"
	for _, args := range [][]string{
		{},
		{"--"},
		{"node", "server.js"},
		{address, "--tools", "t"},
		{address, "--run"},
		{"--tools", "t", "--calls", "c", "--run"},
		{address, "--calls", ""},
		{address, "--calls", "c", "--finding", ""},
		{address, "--calls", "c", "--since", "-1d"},
		{address, "--format", "xml"},
		{address, "--header", "Bearer hunter2"},
		{"--calls", "c"},
		{address, "--calls", "c", "--allow", "x"},
	} {
		o := execute(t, args...)
		assert.Equal(t, exitUsage, o.code, args)
		assert.NotEmpty(t, o.stderr, args)
		assert.NotContains(t, o.stderr, "hunter2")
	}
	period, err := parsePeriod("7d")
	require.NoError(t, err)
	assert.Equal(t, 7*24*time.Hour, period)
}

func TestRecordedTextStaysText(t *testing.T) {
	const hostile = "x\x1b[2J\u202e\n::error::`` @all <img src=x> ]]>"
	args := []string{"--tools", file(t, `[]`), "--calls", file(t, call(hostile, `{}`)), "--format"}
	const shown = `x\x1b[2J\u202e\n::error::` + "`` @all <img src=x> ]]>"

	assert.Contains(t, execute(t, append(args, "text")...).stdout, "BREAKS  "+shown+": 1 call\n")
	assert.Contains(t, execute(t, append(args, "markdown")...).stdout, "- **breaks** ```` "+shown+" ````: 1 call\n")
	var suites junitSuites
	require.NoError(t, xml.Unmarshal([]byte(execute(t, append(args, "junit")...).stdout), &suites))
	assert.Equal(t, []int{2, 1}, []int{suites.Suite.Tests, suites.Suite.Failures})
	assert.Equal(t, shown, suites.Suite.Cases[0].Class)
	assert.Equal(t, hostile, reportOf(t, exitFailed, args[:4]...).Results[0].Tool)
}

func TestASavedSuiteHasOnlyWhatACheckNeeds(t *testing.T) {
	suite := filepath.Join(t.TempDir(), "suite.jsonl")
	private := `"id":"evt_1","ip_address":"192.0.2.1","identify_actor_name":"Dana","response":{"content":[{"text":"Dana's order"}]}`
	require.Equal(t, exitPassed, execute(t, "--calls", file(t, call("get", `{"id": 9007199254740993}`, private)), "--save", suite).code)
	text, err := os.ReadFile(suite)
	require.NoError(t, err)
	assert.Contains(t, string(text), `"arguments":{"id":9007199254740993}`)
	assert.NotRegexp(t, "Dana|192", string(text))
}

// The fixture is what 0.3.0 saved. Never rewrite it.
func TestAStoredSuiteOpens(t *testing.T) {
	address, _ := orders(t, nil)
	r := reportOf(t, exitFailed, "--calls", "testdata/suite-0.3.0.jsonl", "--run", address)
	assert.Equal(t, totals{check.OK: 1, check.Breaks: 1, check.Skipped: 2, check.Fixed: 1, check.StillFails: 1}, r.Totals)
}
