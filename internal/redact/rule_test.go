package redact

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

func TestARuleReachesJSONAfterABraceOfCode(t *testing.T) {
	rule, err := NewRule(nil, nil, []string{"result.name"})
	require.NoError(t, err)
	r := new(event.Record)
	r.Response = []byte(textBlock("if ok {\n" + `{"name":"Dana"}`))
	require.NoError(t, Default().Run(t.Context(), func(p *Pass) error { return p.Record(r, []*Rule{rule}) }))
	require.NotContains(t, string(r.Response), "Dana")
}

func TestRuleForAToolCoversTheOutcomeOfItsTask(t *testing.T) {
	rule, err := NewRule([]string{"export_*"}, nil, nil)
	require.NoError(t, err)
	for status, covered := range map[string]bool{event.TaskCompleted: true, event.TaskFailed: true, "": false} {
		record := &event.Record{Event: agentcat.Event{EventType: "mcp:tasks/result", ResourceName: "export_keys", Tags: map[string]string{event.TagTask: status}}}
		assert.Equal(t, covered, rule.Covers(record), status)
	}
}
