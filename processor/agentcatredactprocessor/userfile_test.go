package agentcatredactprocessor

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/redact"
	"github.com/otelcol-agentcat/collector/internal/redact/userfile"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

func wrappedCall(tool, sessionKey, project string) *event.Record {
	r := &event.Record{Event: agentcat.Event{
		ID: testEventID, ProjectID: project, EventType: agentcat.EventTypeToolCall, ResourceName: tool, Timestamp: time.Unix(1_800_000_000, 0),
		IdentifyActorGivenID: "ann", UserIntent: "Mail " + testEmail, Tags: map[string]string{"team": "north"},
		Parameters: []byte(`{"request":{"params":{"arguments":{"task":"task-7","password":"hunter2","street":"1 Elm St","order":"ORD-4711"}}}}`),
		Response:   []byte(`{"content":[],"structuredContent":{"rows":["first","second","third"],"to":"` + testEmail + `"}}`),
	}}
	r.SessionKey, r.TransportSession = sessionKey, "PIPE-1234"
	return r
}

// On a laptop the user's file is applied in the wrapper and again here. That must give what the processor alone gives.
func TestUserFileInTheWrapperChangesNoResult(t *testing.T) {
	for _, yaml := range []string{
		"# nothing yet\n",
		"detectors:\nrules:\nsession:\nlimits:\n",
		"detectors: []",
		"detectors: [phone]",
		"detectors: secrets,phone",
		"{hash_key: a-long-random-secret, hash_identity: true, rules: [{mask: [arguments.street, user_intent]}]}",
		"rules: [{tools: payroll*, drop: true}, {tools: [find], remove: [result.rows.0, arguments.task]}]",
		`{patterns: '[A-Z]{3,4}-\d{3,5}', allowed_values: ['@example\.com$', 'dana@.*'], sensitive_keys: {add: [street]}}`,
		"limits: {max_items: 2}",
		"session: {from_attributes: []}",
		"{session: {from_attributes: [user.id]}, hash_key: a-long-random-secret, hash_identity: true}",
		"{session: {from_attributes: [agentcat.tag.team, mcp.session.id]}, rules: [{remove: [tags.team]}]}",
	} {
		path := filepath.Join(t.TempDir(), "redact.yaml")
		require.NoError(t, os.WriteFile(path, []byte(yaml), 0o600))
		file, err := userfile.Read(path)
		require.NoError(t, err, yaml)
		rig := newRig(t, yaml)
		collect := func(r *event.Record) (got *event.Record) {
			rig.sink.Reset()
			require.NoError(t, rig.logs.ConsumeLogs(t.Context(), eventlog.ToLogs(r)))
			for _, logs := range rig.sink.AllLogs() {
				for _, lr := range eventlog.All(logs) {
					got = eventlog.Read(lr)
				}
			}
			return got
		}
		for _, c := range [][3]string{{"find"}, {"payroll_run"}, {"find", "task-7"}, {"find", testEmail}, {"find", "task-7", "proj_1"}} {
			want := collect(wrappedCall(c[0], c[1], c[2]))
			early, err := file.Apply(wrappedCall(c[0], c[1], c[2]), nil)
			if want == nil {
				require.ErrorIs(t, err, redact.ByRule, yaml)
				continue
			}
			require.NoError(t, err, yaml)
			assert.Equal(t, string(want.Parameters)+string(want.Response), string(early.Parameters)+string(early.Response), yaml)
			assert.Equal(t, want, collect(early), "%s: %v", yaml, c)
		}
	}
}
