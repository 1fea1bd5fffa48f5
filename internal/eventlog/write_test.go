package eventlog

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-agentcat/collector/internal/event"
)

func randomRecord(source *rand.Rand) *event.Record {
	pick := func(choices ...string) string { return choices[source.IntN(len(choices))] }
	r := new(event.Record)
	for _, f := range event.Texts {
		*f.Of(r) = pick("", "", "a", "b", "1", "\xff")
	}
	for _, f := range event.Payloads {
		*f.Of(r) = []byte(pick("", "1", "{}"))
	}
	for _, f := range event.Counts {
		*f.Of(r) = []*int32{nil, new(int32(0)), new(int32(1))}[source.IntN(3)]
	}
	r.Duration = []*time.Duration{nil, new(time.Duration(0)), new(time.Millisecond)}[source.IntN(3)]
	r.IsError = []*bool{nil, new(true), new(false)}[source.IntN(3)]
	r.Method, r.Tags = pick("", event.MethodToolCall, event.MethodPromptGet, "resources/read"), map[string]string{pick("a", "b"): pick("", "c")}
	r.Redactions = []string{"a", "b"}[:source.IntN(3)]
	r.Credentials = r.Redactions[:len(r.Redactions)/2]
	return r
}

func TestWritingOverAnEventLeavesNothingOfIt(t *testing.T) {
	source := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		used, fresh, r := plog.NewLogRecord(), plog.NewLogRecord(), randomRecord(source)
		Write(used, randomRecord(source))
		for _, value := range used.Attributes().All() {
			if source.IntN(4) == 0 {
				require.NoError(t, value.FromRaw([]any{"text", 1, 0.0, true, nil, []any{"a"}}[source.IntN(6)]))
			}
		}
		for _, lr := range []plog.LogRecord{used, fresh} {
			lr.Attributes().PutStr("other", "stays")
			Write(lr, r)
		}
		require.Equal(t, fresh.Attributes().AsRaw(), used.Attributes().AsRaw())
		require.Equal(t, fresh.Body().AsRaw(), used.Body().AsRaw())
	}
}

func TestWriteRemovesRepeatedKeys(t *testing.T) {
	const pair = `{"key":"agentcat.intent","value":{"stringValue":"raw"}},{"key":"agentcat.tag.a","value":{"stringValue":"raw"}}`
	logs, err := new(plog.JSONUnmarshaler).UnmarshalLogs([]byte(`{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"attributes":[` + pair + "," + pair + `]}]}]}]}`))
	require.NoError(t, err)
	lr, r := logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0), new(event.Record)
	require.Equal(t, 4, lr.Attributes().Len())
	r.UserIntent, r.Tags = "masked", map[string]string{"a": "masked"}
	Write(lr, r)
	require.Equal(t, 2, lr.Attributes().Len())
	require.Equal(t, map[string]any{AttrIntent: "masked", "agentcat.tag.a": "masked"}, lr.Attributes().AsRaw())
}
