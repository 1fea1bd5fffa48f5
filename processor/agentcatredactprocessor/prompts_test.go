package agentcatredactprocessor

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-agentcat/collector/internal/eventlog"
)

func TestRulesForArgumentsReachPromptVariables(t *testing.T) {
	given := map[string]any{"address": "1 Main St", "topic": "rain", "user.info": `{"zip":"10115","plan":"gold"}`}
	put := func(attrs pcommon.Map) {
		for name, value := range given {
			require.NoError(t, attrs.PutEmpty(eventlog.AttrPromptVariablePrefix+name).FromRaw(value))
		}
	}
	variables := func(attrs pcommon.Map) map[string]any {
		found := map[string]any{}
		for key, value := range attrs.All() {
			if isPromptVariable(key) {
				found[key[len(eventlog.AttrPromptVariablePrefix):]] = value.AsRaw()
			}
		}
		return found
	}
	for rule, want := range map[string]map[string]any{
		`{mask: [arguments.address], remove: ['arguments.user\.info.zip', arguments.topic]}`: {"address": "[redacted]", "user.info": `{"plan":"gold"}`},
		`{mask: [arguments]}`:        {"address": "[redacted]", "topic": "[redacted]", "user.info": "[redacted]"},
		`{remove: [parameters]}`:     {},
		`{when: 'true', drop: true}`: {},
		`{mask: [result.address]}`:   given,
	} {
		rig := newRig(t, "rules: ["+rule+"]")
		traces := ptrace.NewTraces()
		attrs := traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans().AppendEmpty().Attributes()
		attrs.PutStr(eventlog.AttrMethod, "prompts/get")
		put(attrs)
		assert.Equal(t, want, variables(rig.passTraces(t, traces).ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0).Attributes()), rule)

		logs := eventlog.ToLogs(toolCall("", ""))
		put(firstRecord(logs).Attributes())
		if logs = rig.passLogs(t, logs); logs.LogRecordCount() > 0 {
			assert.Equal(t, want, variables(firstRecord(logs).Attributes()), "on an event: "+rule)
		}
	}
}
