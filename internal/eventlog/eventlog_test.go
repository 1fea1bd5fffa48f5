package eventlog

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// fill sets most fields by reflection, so that a new field without an attribute fails the round trip.
func fill(t *testing.T, rng *rand.Rand, v reflect.Value) {
	text := func() string {
		return []string{"a", " 世界\n", `"\`, "tools/call", "prompts/get", "resources/read", "mcp:tools/call"}[rng.IntN(7)]
	}
	for field, value := range v.Fields() {
		if field.Anonymous {
			fill(t, rng, value)
			continue
		}
		if rng.IntN(4) == 0 && field.Name != "ID" && field.Name != "Timestamp" {
			continue
		}
		switch at := value.Addr().Interface().(type) {
		case *string:
			*at = text()
		case *json.RawMessage:
			*at = []byte(`{"z": 9007199254740993, "a":"\ud83d","n":` + strconv.Itoa(rng.Int()) + `}`)
		case *time.Time:
			*at = time.Unix(0, 1+rng.Int64N(math.MaxInt64)).UTC()
		case **time.Duration:
			*at = new(time.Duration(rng.Int64N(int64(24 * time.Hour))))
		case **int32:
			*at = new(rng.Int32())
		case **bool:
			*at = new(rng.IntN(2) == 0)
		case *[]string:
			*at = []string{text(), text()}
		case *map[string]string:
			*at = map[string]string{text(): text(), "empty": ""}
		default:
			t.Fatalf("no generator for %s", field.Name)
		}
	}
}

func TestRoundTripThroughOTLP(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	reused := plog.NewLogRecord()
	for range 500 {
		want := new(event.Record)
		fill(t, rng, reflect.ValueOf(want).Elem())
		wire, err := new(plog.ProtoMarshaler).MarshalLogs(ToLogs(want))
		require.NoError(t, err)
		logs, err := new(plog.ProtoUnmarshaler).UnmarshalLogs(wire)
		require.NoError(t, err)
		require.Equal(t, want, Read(first(logs)))

		Write(reused, want)
		require.Equal(t, want, Read(reused), "nothing of the last event stays")
	}
}

func first(logs plog.Logs) plog.LogRecord {
	return logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0)
}

func record(e agentcat.Event) *event.Record { return &event.Record{Event: e} }

func TestLogRecord(t *testing.T) {
	lr := first(ToLogs(record(agentcat.Event{
		ID: "evt_x", SessionID: "ses_x", ProjectID: "proj_1", EventType: "mcp:tools/call", ResourceName: "find", UserIntent: "why\xff",
		Duration: new(1500 * time.Microsecond), IsError: new(true), Parameters: []byte(`{}`), Tags: map[string]string{"env": "prod"},
	})))
	assert.Equal(t, "mcp:tools/call", lr.EventName())
	assert.Equal(t, "tools/call find", lr.Body().Str())
	assert.Equal(t, plog.SeverityNumberError, lr.SeverityNumber())
	assert.Equal(t, "02b19846c7934e219c6e21962a7d2de5", lr.TraceID().String())
	assert.Equal(t, "e312c905e6a8c0b2", lr.SpanID().String())
	assert.Equal(t, map[string]any{
		"agentcat.event.id": "evt_x", "session.id": "ses_x", "agentcat.project.id": "proj_1", "gen_ai.tool.name": "find",
		"agentcat.intent": "why\ufffd", "agentcat.duration_ms": 1.5, "agentcat.is_error": true, "agentcat.parameters": "{}", "agentcat.tag.env": "prod",
	}, lr.Attributes().AsRaw())
}

func TestResourceNameAndSummary(t *testing.T) {
	for eventType, want := range map[string][2]string{
		"mcp:prompts/get":    {"gen_ai.prompt.name", "prompts/get n"},
		"mcp:resources/read": {"mcp.resource.uri", "resources/read"},
		"agentcat:custom":    {"agentcat.resource.name", "agentcat:custom"},
	} {
		lr := first(ToLogs(record(agentcat.Event{EventType: eventType, ResourceName: "n"})))
		assert.Equal(t, map[string]any{want[0]: "n"}, lr.Attributes().AsRaw())
		assert.Equal(t, want[1], lr.Body().Str())
	}
}

func TestOneResourceForEachServer(t *testing.T) {
	a := record(agentcat.Event{ServerName: "a", ServerVersion: "1"})
	logs := ToLogs(a, record(agentcat.Event{}), a)
	require.Equal(t, 2, logs.ResourceLogs().Len())
	var resources []map[string]any
	for resource := range All(logs) {
		resources = append(resources, resource.Attributes().AsRaw())
	}
	named := map[string]any{"service.name": "a", "service.version": "1"}
	assert.Equal(t, []map[string]any{named, named, {"service.name": "mcp-server"}}, resources)
}

func TestWriteKeepsWhatIsNotOurs(t *testing.T) {
	lr := plog.NewLogRecord()
	lr.Attributes().PutStr("team", "checkout")
	lr.SetTraceID(pcommon.TraceID{1})
	assert.Nil(t, Read(lr))
	Write(lr, &event.Record{Facts: event.Facts{Origin: event.OriginSpan}})
	assert.Equal(t, map[string]any{"team": "checkout", "agentcat.origin": "span"}, lr.Attributes().AsRaw())
	assert.Equal(t, pcommon.TraceID{1}, lr.TraceID())
}

func TestTimeThatDoesNotFitIsTheObservedOne(t *testing.T) {
	for _, at := range []time.Time{{}, time.Date(3000, 1, 1, 0, 0, 0, 0, time.UTC)} {
		lr := first(ToLogs(record(agentcat.Event{ID: "evt_x", Timestamp: at})))
		assert.Zero(t, lr.Timestamp())
		assert.Equal(t, lr.ObservedTimestamp().AsTime(), Read(lr).Timestamp)
	}
}

func TestNumbersOfAnotherType(t *testing.T) {
	for value, want := range map[any]*int32{7: new(int32(7)), "7": new(int32(7)), 1e300: new(int32(math.MaxInt32)), "[redacted]": nil, -1: nil, math.NaN(): nil} {
		attrs := pcommon.NewMap()
		require.NoError(t, attrs.FromRaw(map[string]any{"agentcat.input_tokens": value, AttrDuration: value}))
		r := ReadAttributes(attrs)
		assert.Equal(t, want, r.InputTokens, value)
		if want == nil {
			assert.Nil(t, r.Duration)
		} else {
			assert.Equal(t, new(time.Duration(*want)*time.Millisecond), r.Duration)
		}
	}
}

func TestManualListsEveryAttribute(t *testing.T) {
	manual, err := os.ReadFile("../../docs/event-record.md")
	require.NoError(t, err)
	for key := range fieldsByAttr {
		assert.Contains(t, string(manual), "`"+key+"`")
	}
}

// Released names are in users' disk queues, event files and configurations.
func TestReleasedAttributesStayInTheTable(t *testing.T) {
	for _, key := range []string{
		AttrEventID, AttrProjectID, AttrSessionID, AttrIntent, AttrDuration, "agentcat.input_tokens", "agentcat.output_tokens",
		AttrIsError, "user.id", "user.full_name", "client.address", "mcp.server.name", "mcp.server.version", AttrClientName,
		"mcp.client.version", "agentcat.sdk.language", "agentcat.sdk.version", "agentcat.mcpcat_version", "agentcat.actor_id",
		"agentcat.legacy_event_id", "agentcat.tag.", AttrParameters, AttrResponse, AttrError, "agentcat.properties", AttrUserData,
		AttrExtra, AttrServerInfo, AttrSessionKey, AttrMethod, AttrProtocolVersion, AttrTransportSession, AttrRequestID, AttrStatusCode,
		AttrErrorType, AttrTransport, "network.protocol.name", "network.protocol.version", AttrTraceParent, AttrTraceState,
		AttrTraceLink, "agentcat.origin", AttrRedactions, AttrCredentials, AttrOwnTools, "agentcat.call.id",
	} {
		assert.True(t, IsRecordAttr(key), key)
	}
}
