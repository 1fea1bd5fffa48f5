package ingest

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/eventfile"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// postBody returns the reply, and what reached the pipeline. Only proj_1 is allowed.
func postBody(body string, headers ...string) (*httptest.ResponseRecorder, plog.Logs) {
	logs := plog.NewLogs()
	handler := NewHandler(Options{
		ProjectID: "proj_1", AllowedProjects: []string{"proj_1"}, MaxSize: 20 << 20, Logger: zap.NewNop(), Refused: func(context.Context, string) {},
		Consume: func(_ context.Context, got plog.Logs) error { logs = got; return nil },
	})
	req, reply := httptest.NewRequest(http.MethodPost, agentcat.EventsPath, strings.NewReader(body)), httptest.NewRecorder()
	for _, name := range headers {
		req.Header.Set(name, "true")
	}
	handler.ServeHTTP(reply, req)
	return reply, logs
}

func batchOf(records ...string) string {
	return `{"resourceLogs":[{"resource":{"attributes":[` + attribute("host.name", "web-1") + `]},"scopeLogs":[{"logRecords":[` + strings.Join(records, ",") + "]}]}]}\n"
}

func attribute(key, value string) string {
	return fmt.Sprintf(`{"key":%q,"value":{"stringValue":%q}}`, key, value)
}

func logRecord(eventType string, attributes ...string) string {
	return fmt.Sprintf(`{"timeUnixNano":"1700000000123456789","eventName":%q,"traceId":"0af7651916cd43dd8448eb211c80319c","spanId":"b7ad6b7169203331","attributes":[%s]}`,
		eventType, strings.Join(append(attributes, attribute(eventlog.AttrEventID, "evt_1")), ","))
}

func TestBatchKeepsWhatAnEventHasNoFieldFor(t *testing.T) {
	reply, logs := postBody(batchOf(logRecord("mcp:ping", attribute("team", "checkout"), attribute("agentcat.origin", "span"),
		attribute(eventlog.AttrRedacted, "true"), attribute(eventlog.AttrDeliveryDone, "1"), attribute(eventlog.AttrServerInfo, "{}"))))
	require.Equal(t, http.StatusAccepted, reply.Code, reply.Body)
	require.Equal(t, 1, logs.LogRecordCount())
	for resource, lr := range eventlog.All(logs) {
		assert.Equal(t, map[string]any{"host.name": "web-1"}, resource.Attributes().AsRaw())
		assert.Equal(t, "0af7651916cd43dd8448eb211c80319c b7ad6b7169203331 1700000000123456789", fmt.Sprint(lr.TraceID(), lr.SpanID(), uint64(lr.Timestamp())))
		assert.Equal(t, map[string]any{
			"agentcat.event.id": "evt_1", "agentcat.project.id": "proj_1", "agentcat.origin": "span", "agentcat.replayed": true, "team": "checkout",
		}, lr.Attributes().AsRaw())
	}
}

func TestDescriptionInABatchNamesTheProjectThatWasJudged(t *testing.T) {
	_, logs := postBody(batchOf(logRecord("agentcat:server_info", attribute(eventlog.AttrServerInfo, `{"project_id":"proj_2"}`), attribute(eventlog.AttrOwnTools, "[]"))))
	require.Equal(t, 1, logs.LogRecordCount())
	for _, lr := range eventlog.All(logs) {
		r := eventlog.Read(lr)
		assert.Equal(t, []string{"agentcat:server_info", `{"project_id":"proj_1"}`, "[]"}, []string{r.EventType, string(r.ServerInfo), string(r.OwnTools)})
	}
}

func TestSingleEventsAreReplayedOnlyIfTheSenderSaysSo(t *testing.T) {
	for want, headers := range map[int][]string{1: nil, 2: {eventfile.ReplayHeader}} {
		_, logs := postBody(`{"resource_name":"a"}`+batchOf(logRecord("mcp:ping")), headers...)
		require.Equal(t, 2, logs.LogRecordCount())
		replayed := 0
		for _, lr := range eventlog.All(logs) {
			if _, ok := lr.Attributes().Get(eventlog.AttrReplayed); ok {
				replayed++
			}
		}
		assert.Equal(t, want, replayed)
	}
}

func TestFileThatCannotBecomeEventsIsRefusedWhole(t *testing.T) {
	good := batchOf(logRecord("mcp:ping"))
	for _, c := range []struct {
		body   string
		status int
		cause  string
	}{
		{batchOf(`{"body":{"stringValue":"hunter2"}}`), 400, "Object 2 is OTLP data other than events"},
		{`{ "resourceSpans":[]}`, 400, "otlp receiver"},
		{`{"resource_metrics":[]}`, 400, "otlp receiver"},
		{`{"resourceLogs":"hunter2"}`, 400, "not a batch of OTLP logs"},
		{good[:60], 400, "agentcat-replay"},
		{batchOf(logRecord("mcp:ping", attribute(eventlog.AttrProjectID, "proj_2"))), 403, "event 2"},
		{batchOf("{}" + strings.Repeat(",{}", maxEvents-1)), 413, "agentcat-replay"},
		{strings.Repeat("{}", maxEvents-1) + good, 413, "at most 10000 events"},
		{batchOf(`{"attributes":[{}` + strings.Repeat(",{}", maxBatchValues) + `]}`), 413, "at most 10000 events"},
	} {
		reply, logs := postBody(good + c.body)
		assert.Equal(t, c.status, reply.Code, c.cause)
		assert.Contains(t, reply.Body.String(), c.cause)
		assert.NotContains(t, reply.Body.String(), "hunter2")
		assert.Zero(t, logs.LogRecordCount())
	}
}
