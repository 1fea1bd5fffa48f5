package agentcatconsoleexporter

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
)

var now = time.Date(2026, 3, 12, 18, 0, 0, 0, time.FixedZone("", 2*60*60))

func printed(t *testing.T, events ...string) string {
	t.Helper()
	var records []*event.Record
	for _, members := range events {
		r := new(event.Record)
		require.NoError(t, r.UnmarshalJSON([]byte(`{"id":"evt_1",`+members+`}`)))
		records = append(records, r)
	}
	logs := eventlog.ToLogs(records...)
	logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().AppendEmpty().Body().SetStr("another program's log")
	var out strings.Builder
	for _, r := range new(consoleExporter).records(t.Context(), logs) {
		out.WriteString(line(r, now) + "\n")
	}
	return out.String()
}

func TestLines(t *testing.T) {
	const call = `"event_type":"mcp:tools/call","client_name":"claude-code",`
	assert.Equal(t, `2026-03-11 23:59:59  -                   agentcat:custom                  ok
09:14:03  claude-code         tools/call find_order            ok        12.0 ms  Finding the order
09:14:05  claude-code         tools/call track_parcel          ERROR   3000.0 ms  Looking for the parcel → timed out
09:14:09  claude-code         tools/call get_more_tools        MISSING    0.0 ms  No tool refunds
`, printed(t,
		call+`"timestamp":"2026-03-12T07:14:05Z","server_name":"shipping","resource_name":"track_parcel","duration":3000,"user_intent":"Looking for the parcel","is_error":true,"error":{"message":"timed out"}`,
		call+`"timestamp":"2026-03-12T07:14:03Z","resource_name":"find_order","duration":12,"user_intent":"Finding the order"`,
		call+`"timestamp":"2026-03-12T07:14:09Z","resource_name":"get_more_tools","duration":0,"user_intent":"No tool refunds"`,
		`"timestamp":"2026-03-12T07:14:10Z","event_type":"agentcat:server_info"`,
		`"timestamp":"2026-03-11T21:59:59Z","event_type":"agentcat:custom"`,
	))
}

func TestStrangersTextStaysText(t *testing.T) {
	const odd = `"a\r\n\u001b[2J\u009b\u202e\u2028%s"`
	got := printed(t, `"timestamp":"2026-03-12T07:14:03Z","event_type":"mcp:tools/call","is_error":true,`+
		`"client_name":`+odd+`,"resource_name":`+odd+`,"user_intent":`+odd+`,"error":{"message":`+odd+`}`)
	assert.Equal(t, "09:14:03  a [2J %s            tools/call a [2J %s              ERROR              a [2J %s → a [2J %s\n", got)
}

func TestAnUnredactedEventGetsTheDefaultRedaction(t *testing.T) {
	got := printed(t, `"timestamp":"2026-03-12T07:14:03Z","event_type":"x","user_intent":"Mail dana@example.com",`+
		`"is_error":true,"error":{"message":"password=hunter2 is wrong"}`)
	assert.Contains(t, got, "Mail [redacted:email] → password=[redacted")
	assert.NotContains(t, got, "hunter2")
}

func TestLongTextIsCut(t *testing.T) {
	got := printed(t, `"timestamp":"2026-03-12T07:14:03Z","event_type":"x","user_intent":"`+strings.Repeat("é", 5000)+`"`)
	assert.True(t, strings.HasSuffix(got, "  "+strings.Repeat("é", textWidth-1)+"…\n"), got)
}
