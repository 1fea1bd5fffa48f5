package mcpspanconnector

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-agentcat/collector/connector/mcpspanconnector/internal/metadata"
	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/recentcalls"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

type tracesToLogs struct {
	component.ShutdownFunc
	next      consumer.Logs
	telemetry *metadata.TelemetryBuilder
	projectID string
	// gatewayCalls is nil without the extension mcp_recent_calls.
	gatewayCalls *recentcalls.Table
}

func (c *tracesToLogs) Start(_ context.Context, host component.Host) error {
	c.gatewayCalls = recentcalls.Find(host.GetExtensions())
	return nil
}

func (*tracesToLogs) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

// ConsumeTraces returns the pipeline's error, so that the sender retries. The same span gives the same event.
func (c *tracesToLogs) ConsumeTraces(ctx context.Context, traces ptrace.Traces) error {
	logs := plog.NewLogs()
	for _, resource := range traces.ResourceSpans().All() {
		records := plog.NewLogRecordSlice()
		repeated := eventlog.RepeatedCalls(resource, c.gatewayCalls)
		for _, scope := range resource.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				if servesRequest(span) && !repeated[span.SpanID()] {
					c.fill(records.AppendEmpty(), span, resource.Resource().Attributes())
				}
			}
		}
		if records.Len() > 0 {
			out := logs.ResourceLogs().AppendEmpty()
			resource.Resource().CopyTo(out.Resource())
			scope := out.ScopeLogs().AppendEmpty()
			scope.Scope().SetName(eventlog.ScopeName)
			records.MoveAndAppendTo(scope.LogRecords())
		}
	}
	n := logs.LogRecordCount()
	if n == 0 {
		return nil
	}
	if err := c.next.ConsumeLogs(ctx, logs); err != nil {
		return err
	}
	c.telemetry.ConnectorMcpSpanEvents.Add(ctx, int64(n))
	return nil
}

// clientMethods are served by the MCP client.
var clientMethods = []string{"sampling/createMessage", "elicitation/create", "roots/list"}

// servesRequest reports whether span is an MCP server's own record of a request.
func servesRequest(span ptrace.Span) bool {
	method := eventlog.Text(span.Attributes(), eventlog.AttrMethod)
	return eventlog.IsServersOwn(span) && !slices.Contains(clientMethods, method) && !strings.HasPrefix(method, "notifications/")
}

// fill keeps the span's other attributes, so that a redaction rule which matches the span matches its event too.
func (c *tracesToLogs) fill(lr plog.LogRecord, span ptrace.Span, resource pcommon.Map) {
	lr.SetObservedTimestamp(pcommon.NewTimestampFromTime(time.Now()))
	lr.SetTraceID(span.TraceID())
	lr.SetSpanID(span.SpanID())
	span.Attributes().CopyTo(lr.Attributes())
	lr.Attributes().RemoveIf(func(key string, _ pcommon.Value) bool {
		return key == eventlog.AttrToolArguments || key == eventlog.AttrToolResult ||
			key == eventlog.AttrRedacted || key == eventlog.AttrLatestStatusCode
	})
	eventlog.Write(lr, c.record(span, resource))
}

func (c *tracesToLogs) record(span ptrace.Span, resource pcommon.Map) *event.Record {
	r := eventlog.ReadAttributes(span.Attributes())
	r.Origin, r.EventType = event.OriginSpan, "mcp:"+r.Method
	r.ProjectID = cmp.Or(r.ProjectID, eventlog.Text(resource, eventlog.AttrProjectID), c.projectID)
	r.ServerName = cmp.Or(r.ServerName, eventlog.Text(resource, eventlog.AttrServiceName))
	r.ServerVersion = cmp.Or(r.ServerVersion, eventlog.Text(resource, eventlog.AttrServiceVersion))
	r.ResourceName = eventlog.SpanResourceName(span, r.Method)
	// A span's session.id is usually the application's own, which AgentCat may have no room for.
	if !agentcat.ValidID(agentcat.PrefixSession, r.SessionID) {
		r.SessionID, r.SessionKey = "", cmp.Or(r.SessionKey, r.SessionID)
	}
	if len(r.Tags) > agentcat.MaxTags {
		r.Tags, _ = agentcat.ValidateTags(r.Tags)
	}

	// With the span as the caller's context, the other exporters put the event in the span's trace.
	r.TraceParent, r.TraceState, r.TraceLink = fmt.Sprintf("00-%s-%s-01", span.TraceID(), span.SpanID()), "", ""
	r.ID = agentcat.DeriveID(agentcat.PrefixEvent, span.TraceID().String()+span.SpanID().String(), "")
	if span.TraceID().IsEmpty() || span.SpanID().IsEmpty() {
		r.ID, r.TraceParent = agentcat.NewID(agentcat.PrefixEvent), ""
	}

	start, end := span.StartTimestamp(), span.EndTimestamp()
	r.Timestamp, r.Duration = cmp.Or(start, end, pcommon.NewTimestampFromTime(time.Now())).AsTime(), nil
	if start != 0 && end >= start {
		r.Duration = new(end.AsTime().Sub(r.Timestamp))
	}
	readFailure(r, span)
	readPayloads(r, span.Attributes())
	return r
}

// readFailure also takes an error that is the caller's fault, which has a code but leaves the span's status unset.
func readFailure(r *event.Record, span ptrace.Span) {
	eventlog.ReadLatestFailure(r, span.Attributes())
	if span.Status().Code() != ptrace.StatusCodeError && r.ErrorType == "" && r.StatusCode == "" {
		return
	}
	exception := pcommon.NewMap()
	for _, e := range span.Events().All() {
		if e.Name() == "exception" {
			exception = e.Attributes()
		}
	}
	code, _ := strconv.Atoi(r.StatusCode)
	r.SetError(agentcat.ErrorData{
		Message: cmp.Or(span.Status().Message(), eventlog.Text(exception, eventlog.AttrExceptionMessage), "Unknown error"),
		Type:    cmp.Or(eventlog.Text(exception, eventlog.AttrExceptionType), r.ErrorType, r.StatusCode),
		Code:    code,
		Stack:   eventlog.Text(exception, eventlog.AttrExceptionStacktrace),
	})
}
