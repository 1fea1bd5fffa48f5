package eventlog

import (
	"cmp"
	"iter"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-agentcat/collector/internal/event"
)

// IsEvent reports whether lr is one of our records.
func IsEvent(lr plog.LogRecord) bool {
	id, ok := lr.Attributes().Get(AttrEventID)
	return ok && id.AsString() != ""
}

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
	r, _ := ReadWithOthers(lr)
	return r
}

// ReadWithOthers is like Read, and also reports whether lr has attributes that are no part of a record.
func ReadWithOthers(lr plog.LogRecord) (r *event.Record, others bool) {
	if !IsEvent(lr) {
		return nil, false
	}
	r, others = readAttributes(lr.Attributes())
	r.EventType = lr.EventName()
	r.Timestamp = cmp.Or(lr.Timestamp(), lr.ObservedTimestamp()).AsTime()
	return r, others
}

// ReadAttributes returns as much of a record as attrs hold. Spans use the same names as log records.
func ReadAttributes(attrs pcommon.Map) *event.Record {
	r, _ := readAttributes(attrs)
	return r
}

func readAttributes(attrs pcommon.Map) (r *event.Record, others bool) {
	r = new(event.Record)
	for key, value := range attrs.All() {
		if f := fieldsByAttr[key]; f != nil {
			f.read(r, value)
		} else if tag, ok := strings.CutPrefix(key, event.Tags.Attr); ok {
			if r.Tags == nil {
				r.Tags = map[string]string{}
			}
			r.Tags[tag] = value.AsString()
		} else {
			others = true
		}
	}
	return r, others
}

// IsRecordAttr reports whether key is one that Read and Write deal with.
func IsRecordAttr(key string) bool {
	return fieldsByAttr[key] != nil || strings.HasPrefix(key, event.Tags.Attr)
}
