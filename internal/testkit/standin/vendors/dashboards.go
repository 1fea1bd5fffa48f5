package vendors

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// These methods filter and group what was received as the vendors' own MCP dashboards do.
// README.md names the queries that they follow.

// Row is a line of a dashboard's table.
type Row struct{ Calls, Errors int }

func tally(table map[string]Row, key string, failed bool) {
	row := table[key]
	row.Calls++
	if failed {
		row.Errors++
	}
	table[key] = row
}

// MCPTable groups the spans with the operation mcp.server by an attribute, or by span.description.
func (s *Sentry) MCPTable(attribute string) map[string]Row {
	table := map[string]Row{}
	for _, payload := range s.Transactions() {
		var t sentryTransaction
		_ = json.Unmarshal(payload, &t) // it was checked on arrival
		trace := t.Contexts.Trace
		key, has := trace.Data[attribute]
		if attribute == "span.description" {
			key, has = t.Name, true
		}
		if trace.Op == "mcp.server" && has {
			tally(table, key, trace.Status == "internal_error")
		}
	}
	return table
}

// Properties returns those of each item with that name.
func (p *PostHog) Properties(name string) (all []rawjson.Object) {
	for _, raw := range p.Items() {
		if item, _ := rawjson.ParseObject(raw); item.String("event") == name {
			all = append(all, item.Object("properties"))
		}
	}
	return all
}

func (p *PostHog) toolCalls() []rawjson.Object {
	return slices.DeleteFunc(p.Properties("$mcp_tool_call"), func(call rawjson.Object) bool {
		return call.String("$mcp_source") != "posthog_mcp_analytics"
	})
}

// MCPTable groups tool calls by a property.
func (p *PostHog) MCPTable(property string) map[string]Row {
	table := map[string]Row{}
	for _, call := range p.toolCalls() {
		if call.Has(property) {
			tally(table, rawjson.Text(call.Get(property)), string(call.Get("$mcp_is_error")) == "true")
		}
	}
	return table
}

// MCPSessions returns the sessions of the overview, each with the tools that its own page lists with a duration.
func (p *PostHog) MCPSessions() map[string][]string {
	sessions, calls := map[string][]string{}, p.toolCalls()
	for _, call := range calls {
		if id := cmp.Or(call.String("$mcp_session_id"), call.String("$session_id")); id != "" {
			sessions[id] = nil
		}
	}
	for _, call := range calls {
		id := call.String("$session_id")
		tools, listed := sessions[id]
		if _, err := strconv.Atoi(string(call.Get("$mcp_duration_ms"))); listed && err == nil {
			sessions[id] = append(tools, call.String("$mcp_tool_name"))
		}
	}
	return sessions
}

// MissingCapabilities returns the text of each report.
func (p *PostHog) MissingCapabilities() (texts []string) {
	for _, report := range p.Properties("$mcp_missing_capability") {
		texts = append(texts, report.String("$mcp_intent"))
	}
	return texts
}

// Persons returns the distinct IDs for which PostHog would create a profile.
func (p *PostHog) Persons() (ids []string) {
	for _, raw := range p.Items() {
		item, _ := rawjson.ParseObject(raw)
		if string(item.Object("properties").Get("$process_person_profile")) != "false" {
			ids = append(ids, item.String("distinct_id"))
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
