package agentcatexporter

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/exporter/exporterhelper"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/handoff"
	"github.com/otelcol-agentcat/collector/internal/loopguard"
	"github.com/otelcol-agentcat/collector/internal/testkit/deliverytest"
	"github.com/otelcol-agentcat/collector/internal/testkit/standin"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

func newAPI(t *testing.T) *standin.API {
	api := standin.NewAPI()
	t.Cleanup(func() {
		api.Close()
		assert.Empty(t, api.Lost())
	})
	return api
}

func start(t *testing.T, api *standin.API, yaml string) *deliverytest.Rig {
	return deliverytest.Start(t, NewFactory(), "endpoint: "+api.URL+"\n"+yaml)
}

// answer has the API reply with the status that f returns. With 0 it takes the post.
func answer(api *standin.API, f func(*standin.Post) int) {
	api.Intercept(func(w http.ResponseWriter, post *standin.Post) bool {
		status := f(post)
		if status != 0 {
			w.WriteHeader(status)
		}
		return status != 0
	})
}

func TestEventArrivesWithoutWhatIsLocal(t *testing.T) {
	api := newAPI(t)
	rig := start(t, api, `api_token: "hunter2\n"`)
	record := deliverytest.FailedCall(time.UnixMilli(1767225600123))
	record.Facts = event.Facts{Method: "tools/call", RequestID: "7", TransportSession: "local"}
	record.Extra = []byte(`{"new_field":1}`)
	logs := deliverytest.Redacted(record)
	for _, lr := range eventlog.All(logs) {
		lr.Attributes().PutStr(eventlog.AttrRedactions, "local")
		lr.Attributes().PutStr("k8s.pod.name", "local")
		lr.Attributes().PutStr(eventlog.AttrDeliveryDropped, "forged")
	}
	logs.MarkReadOnly()
	require.NoError(t, rig.ConsumeLogs(t.Context(), logs))
	rig.Settle(1)

	post := api.Events()[0]
	assert.Equal(t, `{"id":"evt_x","project_id":"proj_test","session_id":"ses_x","event_type":"mcp:tools/call",`+
		`"timestamp":"2026-01-01T00:00:00.123Z","duration":250,"resource_name":"refund","user_intent":"Undo a double charge",`+
		`"parameters":{"order":9007199254740993},"response":{"isError":true},"is_error":true,`+
		`"error":{"message":"no such order","type":"RangeError","stack":"at refund"},`+
		`"identify_actor_given_id":"u-17","identify_actor_name":"Dana","identify_data":{"plan":"pro"},`+
		`"tags":{"region":"eu"},"properties":{"flags":["a"]},"server_name":"orders","server_version":"1.4.0",`+
		`"client_name":"agent","client_version":"2.0","new_field":1}`, string(post.Body))
	assert.Equal(t, "Token hunter2", post.Header.Get("Authorization"))
	assert.Equal(t, 1, rig.Delivered())
	assert.Empty(t, rig.Logged())
}

func TestMistypedProjectIsNamedOnceAndStillSent(t *testing.T) {
	api := standin.NewAPI()
	defer api.Close()
	rig := start(t, api, "")
	records := deliverytest.Calls("tool", 3)
	records[1].ProjectID, records[2].ProjectID = "porj_123", "prj_456"
	rig.Send(records...)
	rig.Settle(3)

	assert.Equal(t, 3, rig.Delivered())
	assert.Equal(t, 1, strings.Count(rig.Logged(), "does not start with proj_"))
	assert.Contains(t, rig.Logged(), "porj_123")
}

func TestOnlyEventsWithAProjectLeave(t *testing.T) {
	api := newAPI(t)
	rig := start(t, api, "")
	records := deliverytest.Calls("tool", 2)
	records[0].ProjectID = ""
	logs := deliverytest.Redacted(records...)
	logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty().Body().SetStr("an application's log")
	require.NoError(t, rig.ConsumeLogs(t.Context(), logs))
	require.NoError(t, rig.ConsumeLogs(t.Context(), plog.NewLogs()))
	rig.Stop()

	require.Len(t, api.Events(), 1)
	assert.Equal(t, records[1].ID, api.Events()[0].ID)
	assert.Equal(t, 1, rig.Dropped("no_project"))
	assert.Equal(t, 1, rig.Count("agentcat_skipped_records"))
}

func TestOnlyOutputLeavesABatchWithItsSenderIfAProjectIsMissing(t *testing.T) {
	t.Parallel()
	api := newAPI(t)
	rig, ctx := start(t, api, ""), handoff.Refusable(t.Context())
	records := deliverytest.Calls("tool", 3)
	records[1].ProjectID = ""
	require.ErrorIs(t, rig.ConsumeLogs(ctx, deliverytest.Redacted(records[:2]...)), handoff.ErrNoProject)
	require.NoError(t, rig.ConsumeLogs(ctx, deliverytest.Redacted(records[2])))
	rig.Stop()

	require.Len(t, api.Events(), 1)
	assert.Equal(t, records[2].ID, api.Events()[0].ID)
	assert.Zero(t, rig.Dropped("no_project"))
}

func TestQueueInMemoryIsBoundedInBytes(t *testing.T) {
	t.Parallel()
	api := newAPI(t)
	answer(api, func(*standin.Post) int { return http.StatusServiceUnavailable })
	large := deliverytest.Calls("tool", 1)[0]
	large.ClientName = strings.Repeat("x", 64<<20)
	for yaml, want := range map[string]error{"": exporterhelper.ErrQueueIsFull, "sending_queue: {sizer: bytes, queue_size: 100000000}": nil} {
		rig := start(t, api, yaml)
		rig.Send(large)
		require.ErrorIs(t, rig.ConsumeLogs(t.Context(), deliverytest.Redacted(deliverytest.Calls("tool", 1)...)), want)
		rig.Stop()
	}
}

func TestEventsThatSkippedTheProcessorAreRedactedBeforeTheQueue(t *testing.T) {
	api, dir := newAPI(t), t.TempDir()
	rig := deliverytest.StartIn(t, dir, NewFactory(), diskConfig(api))
	for _, record := range deliverytest.Calls("tool", 20) {
		record.Parameters, record.ServerName = []byte(`{"password":"hunter2"}`), "password=hunter2"
		logs := eventlog.ToLogs(record)
		logs.MarkReadOnly()
		require.NoError(t, rig.ConsumeLogs(t.Context(), logs))
	}
	rig.Settle(20)
	assert.Equal(t, 20, api.Count())
	assert.JSONEq(t, `{"password":"[redacted]"}`, string(api.Events()[0].Parameters))
	assert.Equal(t, 20, rig.Count("agentcat_unredacted_events"))
	assert.Equal(t, 1, rig.Log.FilterMessageSnippet("add agentcat_redact").Len())
	file, err := os.ReadFile(filepath.Join(dir, queueFile))
	require.NoError(t, err)
	assert.True(t, bytes.Contains(file, []byte("[redacted]")))
	assert.False(t, bytes.Contains(file, []byte("hunter2")))
}

func TestRecordWithoutATimeGetsTheTimeItWasObserved(t *testing.T) {
	api := newAPI(t)
	rig := start(t, api, "")
	logs := deliverytest.Redacted(deliverytest.Calls("tool", 1)...)
	for _, lr := range eventlog.All(logs) {
		lr.SetTimestamp(0)
		lr.SetObservedTimestamp(1767225600e9)
	}
	require.NoError(t, rig.ConsumeLogs(t.Context(), logs))
	rig.Settle(1)
	assert.Equal(t, int64(1767225600), api.Events()[0].Timestamp.Unix())
}

func TestServerInfo(t *testing.T) {
	const (
		whole = `{"project_id":"proj_test","features":{"tools":[{"name":"a","inputSchema":{},"outputSchema":{},"title":"A"},7]}}`
		small = `{"project_id":"proj_test","features":{"tools":[{"name":"a","title":"A"},7]}}`
	)
	for name, c := range map[string]struct {
		limit int
		want  []string
	}{
		"whole":             {len(whole), []string{whole}},
		"without schemas":   {len(small), []string{small}},
		"too large even so": {10, nil},
	} {
		t.Run(name, func(t *testing.T) {
			api := newAPI(t)
			answer(api, func(post *standin.Post) int {
				if post.ID == "" && len(post.Body) > c.limit {
					return http.StatusRequestEntityTooLarge
				}
				return 0
			})
			rig := start(t, api, deliverytest.Fast)
			rig.Send(&event.Record{
				Event:      agentcat.Event{ID: "evt_1", ProjectID: "proj_test", EventType: event.TypeServerInfo},
				ServerInfo: []byte(strings.Replace(whole, "proj_test", "", 1)),
			})
			others := rig.UntilRejected(1 - len(c.want))
			rig.Settle(1 + others)
			assert.Equal(t, strings.Join(c.want, ""), string(bytes.Join(api.ServerInfo(), nil)))
			assert.Equal(t, 1-len(c.want), rig.Dropped("rejected"))
			assert.Len(t, api.Events(), others)
		})
	}
}

func TestLoopKeepsEventsAndNamesItsCause(t *testing.T) {
	api := newAPI(t)
	answer(api, func(post *standin.Post) int {
		if post.Header.Get(loopguard.Header) == loopguard.Mark(api.URL) {
			return http.StatusLoopDetected
		}
		return 0
	})
	rig := start(t, api, deliverytest.Fast)
	rig.Send(deliverytest.Calls("tool", 3)...)
	rig.Until("it has tried again", func() bool { return rig.Count("agentcat_failed_requests", "cause", "508") > 9 })
	assert.Equal(t, 1, rig.Log.FilterMessageSnippet(loopguard.Cause).Len())

	api.Intercept(nil)
	rig.Settle(3)
	rig.Stop()
	require.Equal(t, 3, api.Count())
	assert.Regexp(t, `^[0-9a-f]{32}$`, api.Events()[0].Header.Get(loopguard.Header), "the mark shows no token")
}
