package main

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

const ownRules = `
rules:
  - {tools: [payroll], drop: true}
  - {tools: [find], remove: [arguments.street]}
allowed_values: ['help@example\.com']
`

func (e *endpoint) saveRules(t *testing.T, content string) {
	if e.redactFile == "" {
		e.redactFile = filepath.Join(t.TempDir(), "redact.yaml")
	}
	require.NoError(t, os.WriteFile(e.redactFile, []byte(content), 0o600))
}

func callsOf(tools ...string) (records []*event.Record) {
	for _, tool := range tools {
		r := &event.Record{Event: agentcat.Event{
			EventType: agentcat.EventTypeToolCall, ResourceName: tool, UserIntent: "Ask help@example.com", IdentifyActorGivenID: "ann",
			Parameters: []byte(`{"arguments":{"street":"1 Elm St","to":"dana@example.com"}}`), Response: []byte(`"in Leeds"`),
		}}
		r.SetError(agentcat.ErrorData{Message: "Nobody in Leeds", Type: "not_found"})
		records = append(records, r)
	}
	return records
}

func onDisk(t *testing.T, dir string) (content string) {
	paths, err := filepath.Glob(filepath.Join(dir, "v1", "*.jsonl"))
	require.NoError(t, err)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		content += string(data)
	}
	return content
}

func TestUsersRulesHoldForTheCollectorAndForTheSpool(t *testing.T) {
	for _, status := range []int{http.StatusAccepted, http.StatusServiceUnavailable} {
		e, dir := startEndpoint(t, always(status)), t.TempDir()
		e.saveRules(t, ownRules)
		p, exit := e.publisher(dir)
		p.publish(t.Context(), callsOf("payroll", "find", "payroll"))
		e.saveRules(t, "")
		p.publish(t.Context(), callsOf("payroll"))
		require.NoError(t, os.Remove(e.redactFile))
		p.publish(t.Context(), callsOf("payroll"))
		assert.NotContains(t, exit(), "lost")
		got := strings.Join(e.posts(), "") + onDisk(t, dir)
		assert.Equal(t, 1, strings.Count(got, "\n"), status)
		assert.NotRegexp(t, "payroll|Elm St|dana@", got)
		assert.Contains(t, got, "Ask help@example.com")
	}
}

func TestRulesThatCannotBeUnderstoodCostThePayloadsUntilTheyAreCorrected(t *testing.T) {
	for _, status := range []int{http.StatusAccepted, http.StatusServiceUnavailable} {
		e, dir := startEndpoint(t, always(status)), t.TempDir()
		e.saveRules(t, "rules:\n\t- drop: true\n")
		p, exit := e.publisher(dir)
		read := callsOf("file:///Leeds")
		read[0].EventType = "mcp:resources/read"
		p.publish(t.Context(), callsOf("find"))
		p.publish(t.Context(), append(read, withDescription()[1]))
		warnings := exit()
		assert.Equal(t, 1, strings.Count(warnings, "no payload is recorded until you correct "+e.redactFile+": yaml: line 2"), warnings)
		got := strings.Join(e.posts(), "") + onDisk(t, dir)
		assert.Equal(t, 2, strings.Count(got, `"type":"not_found"`))
		assert.Contains(t, got, `"resource_name":"find"`)
		assert.NotRegexp(t, `Leeds|Elm|example|"ann"|server_name`, got)
	}

	e := startEndpoint(t, always(http.StatusAccepted))
	e.saveRules(t, "rule: []")
	p, exit := e.publisher("")
	p.publish(t.Context(), callsOf("find"))
	// An editor empties the file as it saves the correction.
	e.saveRules(t, "")
	p.publish(t.Context(), callsOf("find"))
	e.saveRules(t, ownRules)
	p.publish(t.Context(), callsOf("find"))
	exit()
	assert.NotContains(t, strings.Join(e.posts(), ""), "Elm St")
	assert.Regexp(t, `^[^@]*\n.*help@example.com.*\n$`, strings.Join(e.posts(), ""))
}

func TestSpooledEventsWaitForRulesThatCanBeUnderstoodAndThenObeyThem(t *testing.T) {
	e, dir := startEndpoint(t, always(http.StatusServiceUnavailable)), t.TempDir()
	p, exit := e.publisher(dir)
	p.publish(t.Context(), callsOf("payroll", "find"))
	exit()

	e.saveRules(t, "rule: []")
	e.answer(http.StatusAccepted)
	_, exit = e.publisher(dir)
	assert.Contains(t, exit(), "no payload is recorded")
	assert.Empty(t, e.posts())

	e.saveRules(t, ownRules)
	_, exit = e.publisher(dir)
	e.waitFor(t, "in Leeds")
	exit()
	assert.NotRegexp(t, "payroll|Elm St", e.posts()[0])
	assert.Empty(t, onDisk(t, dir))
}
