package eventlog

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/runes"
)

// ToLogs returns the records as logs, with one resource for each server.
func ToLogs(records ...*event.Record) plog.Logs {
	type server struct{ name, version string }
	logs := plog.NewLogs()
	byServer := map[server]plog.LogRecordSlice{}
	now := pcommon.NewTimestampFromTime(time.Now())
	for _, r := range records {
		key := server{r.ServerName, r.ServerVersion}
		slice, ok := byServer[key]
		if !ok {
			resource := logs.ResourceLogs().AppendEmpty()
			putText(resource.Resource().Attributes(), AttrServiceName, cmp.Or(r.ServerName, "mcp-server"))
			putText(resource.Resource().Attributes(), AttrServiceVersion, r.ServerVersion)
			scope := resource.ScopeLogs().AppendEmpty()
			scope.Scope().SetName(ScopeName)
			slice = scope.LogRecords()
			byServer[key] = slice
		}
		lr := slice.AppendEmpty()
		lr.SetObservedTimestamp(now)
		Write(lr, r)
	}
	return logs
}

// Write makes lr hold r, in place of any event that it held. Attributes that are no part of a record stay.
// The log record of an event that was made from a span keeps its trace and span IDs.
// Invalid UTF-8 is mended in each value that changes. The bytes of r's payloads must not change afterwards.
func Write(lr plog.LogRecord, r *event.Record) {
	lr.SetEventName(runes.Mend(r.EventType))
	lr.SetTimestamp(timestamp(r.Timestamp))
	setText(lr.Body(), Summary(r))
	severity, severityText := plog.SeverityNumberInfo, "INFO"
	if r.Failed() {
		severity, severityText = plog.SeverityNumberError, "ERROR"
	}
	lr.SetSeverityNumber(severity)
	lr.SetSeverityText(severityText)
	if r.Origin != event.OriginSpan {
		trace, span := r.TraceIDs()
		lr.SetTraceID(trace)
		lr.SetSpanID(span)
	}

	attrs := lr.Attributes()
	writeAttributes(attrs, r)
	for _, f := range event.Lists {
		entries := *f.Of(r)
		if len(entries) == 0 {
			continue
		}
		list := attrs.PutEmptySlice(f.Attr)
		list.EnsureCapacity(len(entries))
		for _, entry := range entries {
			list.AppendEmpty().SetStr(runes.Mend(entry))
		}
	}
}

// maxFields is at least the number of fields.
const maxFields = 96

// writeAttributes changes only those that differ from r, which after redaction are few. It removes the redactions.
func writeAttributes(attrs pcommon.Map, r *event.Record) {
	if attrs.Len() == 0 {
		attrs.EnsureCapacity(24 + len(r.Tags))
	}
	// OTLP lets a key repeat, and only the first may stay.
	var written [maxFields]bool
	writtenTags := make([]string, 0, 8)
	var finder fieldFinder
	attrs.RemoveIf(func(key string, value pcommon.Value) bool {
		if tag, ok := strings.CutPrefix(key, event.Tags.Attr); ok {
			text, has := r.Tags[tag]
			if !has || slices.Contains(writtenTags, tag) {
				return true
			}
			setText(value, text)
			writtenTags = append(writtenTags, tag)
		} else if f := finder.find(key); f != nil {
			if f.has == nil || written[f.index] || !f.has(r) {
				return true
			}
			f.write(r, value)
			written[f.index] = true
		}
		return false
	})
	for i := range fields {
		if f := &fields[i]; !written[i] && f.has != nil && f.has(r) {
			f.write(r, attrs.PutEmpty(f.attr))
		}
	}
	if len(writtenTags) < len(r.Tags) {
		putTags(attrs, r.Tags)
	}
}

// putTags searches attrs for each tag, so callers bound their number.
func putTags(attrs pcommon.Map, tags map[string]string) {
	keys := slices.AppendSeq(make([]string, 0, 8), maps.Keys(tags))
	slices.Sort(keys)
	for _, key := range keys {
		attrs.PutStr(event.Tags.Attr+runes.Mend(key), runes.Mend(tags[key]))
	}
}

// nameAttr gives a task's outcome its tool's attribute, so that conditions about a tool cover its tasks.
func nameAttr(r *event.Record) string {
	if r.NamesTool() {
		return AttrToolName
	}
	return ResourceAttr(r.MCPMethod())
}

// Summary returns the method, or else the event type, with the name of the tool or prompt.
// A resource's URI is left out, since it may be long and private.
func Summary(r *event.Record) string {
	method := r.MCPMethod()
	if attr := nameAttr(r); r.ResourceName != "" && (attr == AttrToolName || attr == AttrPromptName) {
		return method + " " + r.ResourceName
	}
	return cmp.Or(method, r.EventType)
}

// timestamp returns 0, which means unknown, for a time that would wrap around, such as the zero Time.
func timestamp(t time.Time) pcommon.Timestamp {
	if t.Before(time.Unix(0, 0)) || t.After(time.Unix(0, math.MaxInt64)) {
		return 0
	}
	return pcommon.NewTimestampFromTime(t)
}

func putText(attrs pcommon.Map, key, value string) {
	if value != "" {
		attrs.PutStr(key, runes.Mend(value))
	}
}
