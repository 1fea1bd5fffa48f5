package eventlog

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

func TestRedacted(t *testing.T) {
	raw := &event.Record{Event: agentcat.Event{ID: "evt_1", ProjectID: "proj_1", Parameters: []byte(`{"password":"hunter2","town":"Ely"}`)}}
	for resource, lr := range All(ToLogs(raw)) {
		lr.Attributes().PutStr("gen_ai.prompt.variable.password", "hunter2")
		resource.Attributes().PutStr(AttrConversationID, "chat-7")
		before := plog.NewLogRecord()
		lr.CopyTo(before)

		redacted, err := Redacted(t.Context(), resource, lr)
		require.NoError(t, err)
		require.True(t, IsRedacted(redacted))
		require.JSONEq(t, `{"password":"[redacted]","town":"Ely"}`, string(Read(redacted).Parameters))
		require.Equal(t, agentcat.DeriveID(agentcat.PrefixSession, "chat-7", "proj_1"), Read(redacted).SessionID)
		require.NotContains(t, redacted.Attributes().AsRaw(), "gen_ai.prompt.variable.password")
		require.Equal(t, before, lr, "other exporters share the record")

		// What a configured processor chose to keep stays.
		lr.Attributes().PutBool(AttrRedacted, true)
		passed, err := Redacted(t.Context(), resource, lr)
		require.NoError(t, err)
		require.Equal(t, raw.Parameters, Read(passed).Parameters)
	}
}
