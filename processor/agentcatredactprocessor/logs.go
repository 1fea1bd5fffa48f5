package agentcatredactprocessor

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/processor/processorhelper"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/processor/agentcatredactprocessor/internal/payload"
	"github.com/otelcol-agentcat/collector/processor/agentcatredactprocessor/internal/scan"
)

func (p *redactProcessor) processLogs(ctx context.Context, logs plog.Logs) (plog.Logs, error) {
	logs.ResourceLogs().RemoveIf(func(resource plog.ResourceLogs) bool {
		ours := false
		resource.ScopeLogs().RemoveIf(func(scope plog.ScopeLogs) bool {
			scope.LogRecords().RemoveIf(func(lr plog.LogRecord) bool {
				if !eventlog.IsEvent(lr) {
					return false
				}
				ours = true
				return !p.run(ctx, func(p pass) error { return p.redactRecord(resource, scope, lr) })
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

func (p pass) redactRecord(resource plog.ResourceLogs, scope plog.ScopeLogs, lr plog.LogRecord) error {
	r, attrs := eventlog.Read(lr), lr.Attributes()
	p.setSession(r, attrs, resource.Resource().Attributes())
	r.SessionKey = ""

	var rules []*rule
	var err error
	if len(p.rules) > 0 && r.EventType != event.TypeServerInfo {
		if r.SessionID != "" {
			attrs.PutStr(eventlog.AttrSessionID, r.SessionID)
		}
		if rules, err = p.matchRules(r, resource, scope, lr); err != nil {
			return err
		}
	}
	if err = p.redact(r, rules); err != nil {
		return err
	}
	if len(r.ServerInfo) > 0 {
		if err = p.redactServerInfo(r); err != nil {
			return err
		}
	}
	earlier := earlierFindings(attrs)
	attrs.RemoveIf(func(key string, _ pcommon.Value) bool {
		return eventlog.IsRecordAttr(key) || key == eventlog.AttrRedactions || key == eventlog.AttrRedacted
	})
	if err = p.redactAttributes(attrs, nil); err != nil {
		return err
	}
	eventlog.Write(lr, r)
	p.writeFindings(attrs, earlier)
	attrs.PutBool(eventlog.AttrRedacted, true)
	return nil
}

// findingSeparator stands between the kind and the path of an entry of agentcat.redactions.
const findingSeparator = " at "

// earlierFindings returns what another collector says that it masked.
func earlierFindings(attrs pcommon.Map) []payload.Finding {
	value, ok := attrs.Get(eventlog.AttrRedactions)
	if !ok || value.Type() != pcommon.ValueTypeSlice {
		return nil
	}
	var findings []payload.Finding
	for _, entry := range value.Slice().All() {
		name, path, _ := strings.Cut(entry.Str(), findingSeparator)
		if kind, known := scan.ParseKind(name); known && path != "" && len(findings) < payload.MaxFindings {
			findings = append(findings, payload.Finding{Path: path, Kind: kind})
		}
	}
	return findings
}

func (p pass) writeFindings(attrs pcommon.Map, earlier []payload.Finding) {
	var entries []string
	for _, f := range slices.Concat(earlier, p.Findings) {
		// Paths are made of the sender's keys, and earlier ones may be anything.
		if len(f.Path) > payload.MaxPathLength || !utf8.ValidString(f.Path) || p.scanner.Edits([]byte(f.Path), scan.All) != nil {
			f.Path = "*"
		}
		entries = append(entries, f.Kind.String()+findingSeparator+f.Path)
	}
	if entries == nil {
		return
	}
	slices.Sort(entries)
	entries = slices.Compact(entries)
	list := attrs.PutEmptySlice(eventlog.AttrRedactions)
	for _, entry := range entries[:min(len(entries), payload.MaxFindings)] {
		list.AppendEmpty().SetStr(entry)
	}
}
