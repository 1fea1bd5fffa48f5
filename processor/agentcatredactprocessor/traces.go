package agentcatredactprocessor

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/redact"
	"github.com/otelcol-agentcat/collector/internal/redact/scan"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

func (p *redactProcessor) processTraces(ctx context.Context, traces ptrace.Traces) (ptrace.Traces, error) {
	for _, resource := range traces.ResourceSpans().All() {
		ours := false
		for _, scope := range resource.ScopeSpans().All() {
			scope.Spans().RemoveIf(func(span ptrace.Span) bool {
				if _, isMCP := span.Attributes().Get(eventlog.AttrMethod); !isMCP {
					return false
				}
				ours = true
				if p.run(ctx, func(p pass) error { return p.redactSpan(resource, scope, span) }) {
					return false
				}
				// The span stays, so that its trace has no gap.
				return !p.run(ctx, func(p pass) error { return p.emptySpan(span) })
			})
		}
		if ours {
			p.run(ctx, func(p pass) error { return p.redactResource(resource.Resource()) })
		}
	}
	return traces, nil
}

// redactSpan treats the span as the event that it describes, so that rules and hooks mean the same for both.
func (p pass) redactSpan(resource ptrace.ResourceSpans, scope ptrace.ScopeSpans, span ptrace.Span) error {
	r := readSpan(span)
	var rules []*redact.Rule
	if len(p.rules) > 0 {
		logs, records, lr := asLogRecord(resource, scope, span, r)
		var err error
		if rules, err = p.matchRules(r, logs, records, lr); err != nil {
			return err
		}
	}
	if p.Hooks.Event != nil {
		p.Hooks.Event = showingFailure(p.Hooks.Event, span)
	}
	return p.rewriteSpan(span, r, rules)
}

// emptySpan is what a span gets in place of being dropped.
func (p pass) emptySpan(span ptrace.Span) error {
	span.Attributes().RemoveIf(func(key string, _ pcommon.Value) bool {
		return slices.Contains(spanPayloads, key) || isPromptVariable(key)
	})
	clearFailure(span)
	r := readSpan(span)
	if eventlog.ResourceAttr(r.Method) == eventlog.AttrResourceURI {
		span.SetName(r.Method)
	}
	p.Hooks = redact.Hooks{}
	return p.rewriteSpan(span, r, nil)
}

func clearFailure(span ptrace.Span) {
	span.Status().SetMessage("")
	for _, e := range span.Events().All() {
		e.Attributes().RemoveIf(func(key string, _ pcommon.Value) bool { return key != eventlog.AttrExceptionType })
	}
}

// showingFailure lets a hook see the span's status as the error. If it changes that, the span loses the failure's texts.
func showingFailure(hook redact.EventHook, span ptrace.Span) redact.EventHook {
	return func(ctx context.Context, e *agentcat.Event) (*agentcat.Event, error) {
		if e.Error != nil || span.Status().Code() != ptrace.StatusCodeError && span.Events().Len() == 0 {
			return hook(ctx, e)
		}
		e.SetError(agentcat.ErrorData{Message: span.Status().Message()})
		shown := string(e.Error)
		changed, err := hook(ctx, e)
		if changed != nil && string(changed.Error) != shown {
			clearFailure(span)
		}
		return changed, err
	}
}

// spanPayloads are the attributes that say what a call was about.
var spanPayloads = func() []string {
	keys := []string{eventlog.AttrToolArguments, eventlog.AttrToolResult, eventlog.AttrResourceURI, eventlog.AttrIntent}
	for _, f := range event.Payloads {
		keys = append(keys, f.Attr)
	}
	return keys
}()

// resourceNames are redacted as attributes of their own, since a span may have several.
var resourceNames = []string{eventlog.AttrToolName, eventlog.AttrPromptName, eventlog.AttrResourceURI, eventlog.AttrResourceName}

// argumentsMember is where the parameters of a span's event hold its arguments.
const argumentsMember = "arguments"

func readSpan(span ptrace.Span) *event.Record {
	attrs := span.Attributes()
	// These would hide the attributes of the conventions from the steps that follow.
	conventions := map[string]string{
		eventlog.AttrParameters: eventlog.AttrToolArguments,
		eventlog.AttrResponse:   eventlog.AttrToolResult,
	}
	for own, conventional := range conventions {
		if _, both := attrs.Get(conventional); both {
			attrs.Remove(own)
		}
	}
	attrs.Remove(eventlog.AttrServerInfo)
	attrs.Remove(eventlog.AttrOwnTools)
	r := eventlog.ReadAttributes(attrs)
	r.EventType, r.Timestamp, r.SessionKey = "mcp:"+r.Method, span.StartTimestamp().AsTime(), ""
	if code, ok := attrs.Get(eventlog.AttrLatestStatusCode); ok && r.StatusCode == "" {
		r.StatusCode = code.AsString()
	}
	if name, ok := attrs.Get(eventlog.ResourceAttr(r.Method)); ok {
		r.ResourceName = name.AsString()
	}
	if value, ok := attrs.Get(eventlog.AttrToolArguments); ok {
		r.Parameters = rawjson.Object{}.With(argumentsMember, asJSON(value))
	}
	if value, ok := attrs.Get(eventlog.AttrToolResult); ok {
		r.Response = asJSON(value)
	}
	return r
}

// asJSON returns an attribute as JSON. Text that is none, as when an SDK cut it short, becomes a string.
func asJSON(value pcommon.Value) json.RawMessage {
	text := value.AsString()
	if raw := []byte(text); rawjson.Valid(raw) {
		return raw
	}
	return rawjson.Quote(text)
}

// asLogRecord returns what conditions see of a span: a log record with its attributes, and with those of its event.
func asLogRecord(
	resource ptrace.ResourceSpans, scope ptrace.ScopeSpans, span ptrace.Span, r *event.Record,
) (plog.ResourceLogs, plog.ScopeLogs, plog.LogRecord) {
	logs := plog.NewResourceLogs()
	resource.Resource().CopyTo(logs.Resource())
	records := logs.ScopeLogs().AppendEmpty()
	scope.Scope().CopyTo(records.Scope())
	lr := records.LogRecords().AppendEmpty()
	span.Attributes().CopyTo(lr.Attributes())
	lr.SetEventName(r.EventType)
	lr.SetTimestamp(span.StartTimestamp())
	lr.SetTraceID(span.TraceID())
	lr.SetSpanID(span.SpanID())
	lr.Body().SetStr(eventlog.Summary(r))
	for key, raw := range map[string][]byte{eventlog.AttrParameters: r.Parameters, eventlog.AttrResponse: r.Response} {
		if raw != nil {
			lr.Attributes().PutStr(key, string(raw))
		}
	}
	if span.Status().Code() == ptrace.StatusCodeError {
		lr.SetSeverityNumber(plog.SeverityNumberError)
		lr.Attributes().PutBool(eventlog.AttrIsError, true)
	}
	return logs, records, lr
}

func (p pass) rewriteSpan(span ptrace.Span, r *event.Record, rules []*redact.Rule) error {
	// Events that are made from the span take their session from these, so no two may get the same mask.
	r.SessionID, r.TransportSession = p.SafeSession(r.SessionID, r.ProjectID), p.SafeSession(r.TransportSession, r.ProjectID)
	if id, ok := span.Attributes().Get(eventlog.AttrConversationID); ok && id.Type() == pcommon.ValueTypeStr {
		id.SetStr(p.SafeSession(id.Str(), r.ProjectID))
	}
	if err := p.Record(r, rules); err != nil {
		return err
	}
	if err := p.redactFailure(span, r, rules); err != nil {
		return err
	}
	writeSpan(span.Attributes(), r)
	p.editPromptVariables(span.Attributes(), rules)
	err := p.redactAttributes(span.Attributes(), func(key string) bool {
		return key == eventlog.AttrToolArguments || key == eventlog.AttrToolResult ||
			eventlog.IsRecordAttr(key) && !slices.Contains(resourceNames, key)
	})
	for _, link := range span.Links().All() {
		err = cmp.Or(err, p.redactAttributes(link.Attributes(), nil))
		link.TraceState().FromRaw(p.TraceState(link.TraceState().AsRaw()))
	}
	span.TraceState().FromRaw(p.TraceState(span.TraceState().AsRaw()))
	// The name holds that of the tool or prompt, or with some SDKs a resource's URI.
	span.SetName(p.ShortText(span.Name(), "span.name", attributeSet(eventlog.ResourceAttr(r.Method)), p.cfg.Limits.MaxStringSize))
	return err
}

// redactFailure covers the status and the events. Rules see each as the event's error.
func (p pass) redactFailure(span ptrace.Span, r *event.Record, rules []*redact.Rule) error {
	afterRules := func(member, text string) string {
		if len(rules) == 0 || text == "" {
			return text
		}
		failure := event.Record{Facts: r.Facts}
		failure.Error = rawjson.Object{}.With(member, rawjson.Quote(text))
		p.ApplyRules(rules, &failure)
		return cmp.Or(rawjson.String(rawjson.Get(failure.Error, member)), rawjson.String(failure.Error))
	}
	message, err := p.HookText(afterRules("message", span.Status().Message()))
	span.Status().SetMessage(p.ShortText(message, "error", scan.All, p.cfg.Limits.MaxStringSize))
	for _, e := range span.Events().All() {
		for key, member := range map[string]string{eventlog.AttrExceptionMessage: "message", eventlog.AttrExceptionStacktrace: "stack"} {
			if value, ok := e.Attributes().Get(key); ok {
				value.SetStr(afterRules(member, value.AsString()))
			}
		}
		e.SetName(p.ShortText(e.Name(), "span.event", scan.All, event.MaxName))
		err = cmp.Or(err, p.redactAttributes(e.Attributes(), nil))
	}
	return err
}

// writeSpan changes the attributes that the span has. It adds none.
func writeSpan(attrs pcommon.Map, r *event.Record) {
	lr := plog.NewLogRecord()
	eventlog.Write(lr, r)
	attrs.RemoveIf(func(key string, value pcommon.Value) bool {
		switch {
		case key == eventlog.AttrToolArguments:
			// A rule or a limit may have left one string in place of all the parameters.
			if rawjson.Kind(r.Parameters) == '"' {
				return !setPayload(value, r.Parameters)
			}
			return !setPayload(value, rawjson.Get(r.Parameters, argumentsMember))
		case key == eventlog.AttrToolResult:
			return !setPayload(value, r.Response)
		case !eventlog.IsRecordAttr(key) || slices.Contains(resourceNames, key):
			return false
		}
		redacted, kept := lr.Attributes().Get(key)
		if kept && redacted.AsString() != value.AsString() {
			redacted.CopyTo(value)
		}
		return !kept && value.AsString() != ""
	})
}

// setPayload undoes asJSON, and reports whether there is a payload. A map or list that had to change becomes JSON text.
func setPayload(value pcommon.Value, raw []byte) bool {
	switch before := []byte(value.AsString()); {
	case raw == nil:
		return false
	case rawjson.Kind(raw) == '"' && rawjson.Kind(before) != '"' || !rawjson.Valid(before):
		value.SetStr(rawjson.Text(raw))
	case !bytes.Equal(bytes.TrimSpace(raw), bytes.TrimSpace(before)):
		value.SetStr(string(raw))
	}
	return true
}
