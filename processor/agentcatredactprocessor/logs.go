package agentcatredactprocessor

import (
	"context"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/processor/processorhelper"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/handoff"
	"github.com/otelcol-agentcat/collector/internal/redact"
)

func (p *redactProcessor) processLogs(ctx context.Context, logs plog.Logs) (plog.Logs, error) {
	handoff.MarkPassed(ctx)
	record := new(event.Record)
	logs.ResourceLogs().RemoveIf(func(resource plog.ResourceLogs) bool {
		ours := false
		resource.ScopeLogs().RemoveIf(func(scope plog.ScopeLogs) bool {
			scope.LogRecords().RemoveIf(func(lr plog.LogRecord) bool {
				if !eventlog.IsEvent(lr) {
					return false
				}
				ours = true
				return !p.run(ctx, func(p pass) error { return p.redactRecord(record, resource, scope, lr) })
			})
			return ours && scope.LogRecords().Len() == 0
		})
		// The resource comes last, so that rules see it raw.
		return ours && (resource.ScopeLogs().Len() == 0 || !p.run(ctx, func(p pass) error { return p.redactResource(resource.Resource()) }))
	})
	if logs.ResourceLogs().Len() == 0 {
		return logs, processorhelper.ErrSkipProcessingData
	}
	return logs, nil
}

// redactRecord reads lr into r, which serves a whole batch.
func (p pass) redactRecord(r *event.Record, resource plog.ResourceLogs, scope plog.ScopeLogs, lr plog.LogRecord) error {
	others, attrs := eventlog.ReadInto(r, lr), lr.Attributes()
	p.setSession(r, attrs, resource.Resource().Attributes())

	var rules []*redact.Rule
	var err error
	if len(p.rules) > 0 && r.EventType != event.TypeServerInfo {
		if r.SessionID != "" {
			attrs.PutStr(eventlog.AttrSessionID, r.SessionID)
		}
		if rules, err = p.matchRules(r, resource, scope, lr); err != nil {
			return err
		}
	}
	if err = p.Record(r, rules); err != nil {
		return err
	}
	if others {
		attrs.RemoveIf(func(key string, _ pcommon.Value) bool { return key == eventlog.AttrRedacted })
		p.editPromptVariables(attrs, rules)
		if err = p.redactAttributes(attrs, eventlog.IsRecordAttr); err != nil {
			return err
		}
		p.ListMasks(r)
	}
	eventlog.Write(lr, r)
	attrs.PutBool(eventlog.AttrRedacted, true)
	return nil
}

// setSession derives a session for an event that has none, and hides one that gives something away.
// It comes before the rules, whose conditions may ask for the session.
func (p pass) setSession(r *event.Record, attrs, resource pcommon.Map) {
	if !redact.NeedsSession(r) {
		// The redactor does this too, but only after conditions and hooks have seen the session.
		if len(p.rules) > 0 || p.Hooks.Event != nil {
			r.SessionID = p.SafeSession(r.SessionID, r.ProjectID)
		}
		return
	}
	for _, name := range p.cfg.Session.FromAttributes {
		for _, from := range []pcommon.Map{attrs, resource} {
			if value, ok := from.Get(name); ok && redact.DeriveSession(r, value.AsString()) {
				return
			}
		}
	}
}
