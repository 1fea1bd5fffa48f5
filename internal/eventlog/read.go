package eventlog

import (
	"cmp"
	"iter"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-agentcat/collector/internal/event"
)

// Text returns an attribute of any type as a string, or "" if there is none.
func Text(attrs pcommon.Map, key string) string {
	if value, ok := attrs.Get(key); ok {
		return value.AsString()
	}
	return ""
}

// IsEvent reports whether lr is one of our records.
func IsEvent(lr plog.LogRecord) bool { return Text(lr.Attributes(), AttrEventID) != "" }

// IsReplayed reports whether lr comes from a file, and so is no new call.
func IsReplayed(lr plog.LogRecord) bool { return Text(lr.Attributes(), AttrReplayed) == "true" }

// All yields every log record of logs, ours or not, with its resource.
func All(logs plog.Logs) iter.Seq2[pcommon.Resource, plog.LogRecord] {
	return func(yield func(pcommon.Resource, plog.LogRecord) bool) {
		for _, resource := range logs.ResourceLogs().All() {
			for _, scope := range resource.ScopeLogs().All() {
				for _, lr := range scope.LogRecords().All() {
					if !yield(resource.Resource(), lr) {
						return
					}
				}
			}
		}
	}
}

// Read returns the event that lr holds, or nil if lr is not ours.
// Payloads are not validated, since another processor may have changed them, and must not be written to.
func Read(lr plog.LogRecord) *event.Record {
	if !IsEvent(lr) {
		return nil
	}
	r := new(event.Record)
	ReadInto(r, lr)
	return r
}

// ReadInto is Read for a log record that is ours. It reuses r and its map of tags, and
// reports whether lr has attributes that are no part of a record.
func ReadInto(r *event.Record, lr plog.LogRecord) (others bool) {
	tags := r.Tags
	clear(tags)
	*r = event.Record{}
	r.Tags, r.EventType, r.Timestamp = tags, lr.EventName(), cmp.Or(lr.Timestamp(), lr.ObservedTimestamp()).AsTime()
	return readAttributes(r, lr.Attributes())
}

// ReadAttributes returns as much of a record as attrs hold. Spans use the same names as log records.
func ReadAttributes(attrs pcommon.Map) *event.Record {
	r := new(event.Record)
	readAttributes(r, attrs)
	return r
}

func readAttributes(r *event.Record, attrs pcommon.Map) (others bool) {
	var finder fieldFinder
	for key, value := range attrs.All() {
		if tag, ok := strings.CutPrefix(key, event.Tags.Attr); ok {
			if r.Tags == nil {
				r.Tags = map[string]string{}
			}
			r.Tags[tag] = value.AsString()
		} else if f := finder.find(key); f != nil {
			f.read(r, value)
		} else {
			others = true
		}
	}
	return others
}

// IsRecordAttr reports whether key is one that Read and Write deal with.
func IsRecordAttr(key string) bool {
	return fieldsByAttr[key] != nil || strings.HasPrefix(key, event.Tags.Attr)
}
