package agentcatreceiver

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"golang.org/x/text/encoding/unicode"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/handoff"
	"github.com/otelcol-agentcat/collector/internal/loopguard"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

func startEvents(t *testing.T, keys string, options ...func(*rig)) *rig {
	r := start(t, "{project_id: proj_1, events: {endpoint: 'localhost:0', "+keys+"}}", options...)
	r.url = r.origin + agentcat.EventsPath
	return r
}

func (r *rig) accepted(got reply) {
	r.t.Helper()
	require.Equal(r.t, http.StatusAccepted, got.status, got.body)
	assert.Equal(r.t, "application/json", got.header.Get("Content-Type"))
	assert.Equal(r.t, `{"status":"accepted"}`, got.body)
}

func (r *rig) refused(got reply, status int, cause string) {
	r.t.Helper()
	assert.Equal(r.t, status, got.status)
	assert.Equal(r.t, "application/json", got.header.Get("Content-Type"))
	assert.Contains(r.t, rawjson.String(rawjson.Get([]byte(got.body), "error")), cause)
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.String()
}

func TestSDKBodiesLeaveNoTwin(t *testing.T) {
	files, err := filepath.Glob("../../test/testdata/sdk-events/*.json")
	require.NoError(t, err)
	require.Len(t, files, 7)
	for _, file := range files {
		r := startEvents(t, "")
		body, err := os.ReadFile(file)
		require.NoError(t, err)
		r.accepted(r.post(string(body)))
		got := r.records(1)[0]
		assert.Empty(t, got.Extra, file)
		assert.Equal(t, "proj_demo", got.ProjectID)
		assert.Equal(t, string(rawjson.Get(body, "parameters")), string(got.Parameters))
	}
}

func TestPaths(t *testing.T) {
	r := startEvents(t, "")
	paths := []string{"/v1/public/events/", "//v1/public/events/", "/v1/public/events", "/prefix//v1/public/events/?a=1"}
	for _, path := range paths {
		r.accepted(r.do(http.MethodPost, r.origin+path, `{}`))
	}
	r.records(len(paths))
	r.refused(r.do(http.MethodPost, r.origin+"/v1/logs", `{}`), http.StatusNotFound, "/v1/public/events/")
	r.refused(r.do(http.MethodGet, r.url, ""), http.StatusMethodNotAllowed, "POST")
}

func TestBodiesAsPeopleSendThem(t *testing.T) {
	const a, b = `{"id":"a","user_intent":"é"}`, `{"id":"b"}`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(a + "\r\n" + b)
	require.NoError(t, err)
	for name, sent := range map[string][]string{
		"array":        {"[" + a + ",\n " + b + "]\n"},
		"lines":        {a + "\n" + b + "\n"},
		"CRLF, blanks": {"\r\n" + a + "\r\n\r\n" + b},
		"BOM":          {"\ufeff[" + a + "," + b + "]"},
		"UTF-16":       {utf16},
		"curl":         {a + b, "Content-Type", "application/x-www-form-urlencoded"},
		"gzip":         {gzipped(a + b), "Content-Encoding", "gzip"},
	} {
		t.Run(name, func(t *testing.T) {
			r := startEvents(t, "")
			r.accepted(r.post(sent[0], sent[1:]...))
			got := r.records(2)
			assert.Equal(t, []string{"a", "é", "b"}, []string{got[0].ID, got[0].UserIntent, got[1].ID})
		})
	}
}

func TestLeniency(t *testing.T) {
	r := startEvents(t, "")
	r.accepted(r.post(`{"event_type":"mcpcat:identify","mcpcat_version":"0.1.17","timestamp":"2026-01-02T05:04:05.123456789+02:00","duration":12.7,
		"parameters":"bare","error":"boom","user_intent":"a\ud83d...","response":{"text":"a\ud83d...","n":9007199254740993},"tags":{"n":1},"new_field":[1]}`))
	r.accepted(r.post(`{"timestamp":"0001-02-03T00:00:00Z","event_type":"agentcat:server_info","project_id":"proj_2"}`))
	r.accepted(r.post(`[]`))
	got := r.records(2)

	assert.True(t, agentcat.ValidID(agentcat.PrefixEvent, got[0].ID))
	assert.Equal(t, "proj_1", got[0].ProjectID)
	assert.Equal(t, time.Date(2026, 1, 2, 3, 4, 5, 123456789, time.UTC), got[0].Timestamp)
	assert.Equal(t, 12700*time.Microsecond, *got[0].Duration)
	assert.Equal(t, "a\ufffd...", got[0].UserIntent)
	assert.Equal(t, `{"text":"a\ud83d...","n":9007199254740993}`, string(got[0].Response))
	assert.Equal(t, `{"new_field":[1]}`, string(got[0].Extra))
	assert.Equal(t, map[string]string{"n": "1"}, got[0].Tags)

	assert.Equal(t, "proj_2", got[1].ProjectID)
	assert.Equal(t, agentcat.EventTypeCustom, got[1].EventType)
	assert.WithinDuration(t, time.Now(), got[1].Timestamp, time.Hour)
}

func TestFactsOfEachSDK(t *testing.T) {
	const parent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
	want := event.Facts{Method: "tools/call", RequestID: "7", TransportSession: "s", TraceParent: parent, Transport: "tcp", NetworkProtocol: "http"}
	for sdk, parameters := range map[string]string{
		"TypeScript 1": `{"request":{"id":7,"params":{"_meta":{"traceparent":"%s"}}},"extra":{"sessionId":"s","requestInfo":{"headers":{"a":"b"}}}}`,
		"TypeScript 2": `{"request":{},"extra":{"sessionId":"s","mcpReq":{"id":7},"http":{"req":{"headers":{"traceparent":"%s"}}}}}`,
		"Python":       `{"arguments":{},"extra":{"requestId":"7","meta":{"traceparent":"%s"},"requestInfo":{"headers":{"mcp-session-id":"s"}}}}`,
		"Go":           `{"name":"t","extra":{"requestId":7,"header":{"Traceparent":["%s"],"Mcp-Session-Id":["s"]}}}`,
	} {
		r := startEvents(t, "")
		r.accepted(r.post(`{"event_type":"mcp:tools/call","parameters":` + fmt.Sprintf(parameters, parent) + `}`))
		assert.Equal(t, want, r.records(1)[0].Facts, sdk)
	}
	for members, want := range map[string][2]string{
		`"response":{"isError":true},"error":{"message":"x"}`:  {"", "tool_error"},
		`"error":{"message":"MCP error -32602: no such tool"}`: {"-32602", ""},
		`"error":{"message":"x","code":-32603}`:                {"-32603", "-32603"},
	} {
		r := startEvents(t, "")
		r.accepted(r.post(`{"event_type":"mcp:tools/call","is_error":true,` + members + `}`))
		got := r.records(1)[0]
		assert.Equal(t, want, [2]string{got.StatusCode, got.ErrorType}, members)
	}
}

func TestServerInfo(t *testing.T) {
	r := startEvents(t, "")
	r.accepted(r.do(http.MethodPost, r.origin+agentcat.ServerInfoPath, `{"serverName":"orders","server_name":"orders","serverVersion":"1","features":{"tools":[]}}`))
	got := r.records(1)[0]
	assert.Equal(t, []string{event.TypeServerInfo, "orders", "proj_1"}, []string{got.EventType, got.ServerName, got.ProjectID})
	assert.Equal(t, `{"server_name":"orders","features":{"tools":[]},"server_version":"1","project_id":"proj_1"}`, string(got.ServerInfo))
}

func TestBadBodiesAreRefusedWholeAndNeverQuoted(t *testing.T) {
	r := startEvents(t, "max_request_body_size: 100000, allowed_projects: [proj_1]")
	for _, c := range []struct {
		body   string
		status int
		cause  string
	}{
		{"", 400, "empty"},
		{" \n", 400, "empty"},
		{`{}` + "\n" + `{"hunter2":hunter2}`, 400, "not valid JSON at byte 14"},
		{`{"duration":NaN}`, 400, "not valid JSON"},
		{`[{"a":"hunter2"}`, 400, "ends in the middle"},
		{`{}]`, 400, "not valid JSON"},
		{`[{},"hunter2"]`, 400, "Event 2 is not a JSON object"},
		{`[[{}]]`, 400, "Event 1 is not a JSON object"},
		{`{"a":` + strings.Repeat("[", 20000), 400, "nested more than"},
		{`{}{"project_id":"hunter2"}`, 403, "event 2 is not in allowed_projects"},
		{strings.Repeat(" ", 100001), 413, "max_request_body_size of 100000"},
		{strings.Repeat("{}", 10001), 413, "at most 10000 events"},
	} {
		got := r.post(c.body)
		r.refused(got, c.status, c.cause)
		assert.NotContains(t, got.body, "hunter2")
	}
	r.refused(r.post(gzipped(strings.Repeat(" ", 20<<20)), "Content-Encoding", "gzip"), 413, "max_request_body_size")
	r.refused(r.post("{}", "Content-Encoding", "gzip"), 400, "Content-Encoding")
	r.refused(r.post("{}", "Content-Encoding", "hunter2"), 400, "Content-Encoding")
	assert.Zero(t, r.sink.LogRecordCount())
	assert.Equal(t, 15, r.count("refused_requests", ""))
	assert.NotContains(t, r.logged(), "hunter2")
}

func TestManyTagsKeepTheFirstFifty(t *testing.T) {
	r := startEvents(t, "")
	var tags rawjson.Builder
	for i := range 100_000 {
		tags.String(fmt.Sprintf("k%06d", i), "v")
	}
	r.accepted(r.post(`{"tags":` + string(tags.Bytes()) + `}`))
	got := r.records(1)[0].Tags
	assert.Len(t, got, 50)
	assert.Contains(t, got, "k000049")
	tags.String("one too many", "v")
	r.refused(r.post(`{"tags":`+string(tags.Bytes())+`}`), http.StatusRequestEntityTooLarge, "more than 100000 members")
}

func TestPathTokens(t *testing.T) {
	r := startEvents(t, "path_tokens: [old-token, new-token]")
	r.accepted(r.do(http.MethodPost, r.origin+"/old-token//v1/public/events/", `{}`))
	r.accepted(r.do(http.MethodPost, r.origin+"/new-token/v1/public/server-info/", `{}`))
	for _, prefix := range []string{"", "/new", "/new-token2", "/new-token/.."} {
		r.refused(r.do(http.MethodPost, r.origin+prefix+agentcat.EventsPath, `{}`), http.StatusUnauthorized, "path_tokens")
	}
	r.records(2)
	assert.NotContains(t, r.logged(), "-token")
}

func TestWebPagePostsOnlyIfCORSAllowsIt(t *testing.T) {
	const listed = "cors: {allowed_origins: ['https://App.example', 'https://*.example.com']}"
	for _, c := range []struct {
		keys, origin string
		allowed      bool
	}{
		{"", "", true},
		{"", "https://app.example", false},
		{"", "http://localhost:3000", false},
		{"", "null", false},
		{"", "http://rebound.example", false},
		{listed, "", true},
		{listed, "https://app.example", true},
		{listed, "https://shop.example.com", true},
		{listed, "https://other.example", false},
		{"cors: {allowed_origins: ['*']}", "https://other.example", true},
		{"response_headers: {Access-Control-Allow-Origin: 'https://app.example'}", "https://other.example", false},
	} {
		t.Run(c.keys+" "+c.origin, func(t *testing.T) {
			r := startEvents(t, c.keys)
			// A browser posts text/plain without asking first. To it, a page that has pointed its own name at loopback is of our origin.
			headers := []string{"Content-Type", "text/plain", "Host", "rebound.example"}
			if c.origin != "" {
				headers = append(headers, "Origin", c.origin)
			}
			for _, path := range []string{agentcat.EventsPath, agentcat.ServerInfoPath} {
				got := r.do(http.MethodPost, r.origin+path, `{}`, headers...)
				if c.allowed {
					r.accepted(got)
				} else {
					r.refused(got, http.StatusForbidden, "cors::allowed_origins")
				}
			}
			if !c.allowed {
				assert.Zero(t, r.sink.LogRecordCount())
				assert.Equal(t, 2, r.count("refused_requests", "origin"))
			}
		})
	}
}

func TestRefusingPipeline(t *testing.T) {
	r := startEvents(t, "", into(func(context.Context, plog.Logs) error { return errors.New("full") }))
	got := r.post(`{}`)
	r.refused(got, http.StatusServiceUnavailable, "try again")
	assert.Contains(t, r.logged(), "refused a request: pipeline")
	assert.NotEmpty(t, got.header.Get("Retry-After"))
}

func TestPostThatOutwaitsTheWriteTimeoutGets503(t *testing.T) {
	for _, result := range []error{errors.New("not stored"), nil} {
		r := startEvents(t, "write_timeout: 500ms", into(func(ctx context.Context, _ plog.Logs) error {
			<-ctx.Done()
			return result
		}))
		r.refused(r.post(`{}`), http.StatusServiceUnavailable, "try again")
	}
}

// needingProject refuses as the agentcat exporter does, where it is the only output.
func needingProject(ctx context.Context, _ plog.Logs) error {
	if handoff.IsRefusable(ctx) {
		return handoff.ErrNoProject
	}
	return nil
}

func TestPipelineThatNeedsAProject(t *testing.T) {
	r := startEvents(t, "", into(needingProject))
	r.refused(r.post(`{}`), http.StatusBadRequest, "AGENTCAT_PROJECT_ID")
	assert.Contains(t, r.logged(), "no_project")
}

func TestOwnExporterIsTurnedAway(t *testing.T) {
	r := startEvents(t, "")
	r.refused(r.post(`{}`, loopguard.Header, r.exporter.DestinationMark()), http.StatusLoopDetected, "AGENTCAT_API_URL")
	r.accepted(r.post(`{}`, loopguard.Header, "another collector's"))
}

func TestSlowAndEndlessSenders(t *testing.T) {
	const limits = "read_timeout: 300ms, max_request_body_size: 1000"
	for _, r := range []*rig{startEvents(t, limits), start(t, gatewayYAML("http://127.0.0.1:1/mcp", "", limits))} {
		for want, rest := range map[string]string{
			"HTTP/1.1 408": "Content-Length: 100\r\n\r\n{",
			"HTTP/1.1 413": "Transfer-Encoding: chunked\r\n\r\nffffff\r\n" + strings.Repeat(" ", 2000),
		} {
			conn, err := net.Dial("tcp", strings.TrimPrefix(r.origin, "http://"))
			require.NoError(t, err)
			_, err = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: localhost\r\n%s", strings.TrimPrefix(r.url, r.origin), rest)
			require.NoError(t, err)
			status := make([]byte, len(want))
			_, err = io.ReadFull(conn, status)
			require.NoError(t, err)
			assert.Equal(t, want, string(status))
			require.NoError(t, conn.Close())
		}
	}
}
