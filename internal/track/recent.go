package track

import (
	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/recentcalls"
)

// noteAsRecent lets the server's own span of the call be recognized, if the call gets an event and the server gets the call.
func (c *call) noteAsRecent() {
	t := c.tracker
	if t.settings.RecentCalls == nil || !t.opts.records(c.method) || c.reportsMissing {
		return
	}
	table := t.settings.RecentCalls()
	if table == nil {
		return
	}
	parent, ok := event.ParseTraceParent(c.meta.String("traceparent"))
	if !ok {
		parent, _ = event.ParseTraceParent(headerValue(c.header, "Traceparent"))
	}
	c.endRecent = table.Begin(recentcalls.Call{Method: c.method, Name: c.name, RequestID: rawjson.Text(c.id), Parent: parent.SpanID})
}
