package delivery

import (
	"encoding/json"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// Event is a queued record on its way out. Each payload is nil, or valid JSON other than null.
type Event struct {
	*event.Record
	log plog.LogRecord

	// done has the parts that were taken or given up.
	done Part
	// dropped is why a part was given up.
	dropped Reason
	// failingSince is zero until an attempt has failed.
	failingSince time.Time
	// again is set during an attempt when a part needs another one.
	again bool
}

// Needs reports whether the part is still to be sent.
func (e *Event) Needs(part Part) bool { return e.done&part == 0 }

// Drop gives a part up. The event's other parts are still sent.
func (e *Event) Drop(part Part, reason Reason) {
	e.done |= part
	e.dropped = reason
}

// TraceIDs returns the IDs of the event's span. An event that was made from a span has that span's.
func (e *Event) TraceIDs() (trace [16]byte, span [8]byte) {
	if e.Origin == event.OriginSpan && !e.log.TraceID().IsEmpty() {
		return e.log.TraceID(), e.log.SpanID()
	}
	return e.Record.TraceIDs()
}

// Milliseconds returns the duration, or nil if the event has none.
func (e *Event) Milliseconds() *float64 {
	if e.Duration == nil {
		return nil
	}
	return new(float64(*e.Duration) / float64(time.Millisecond))
}

func readEvents(logs plog.Logs) []*Event {
	events := make([]*Event, 0, logs.LogRecordCount())
	for _, lr := range eventlog.All(logs) {
		e := &Event{Record: eventlog.Read(lr), log: lr}
		mendPayloads(e.Record)
		attrs := lr.Attributes()
		if v, ok := attrs.Get(eventlog.AttrDeliveryDone); ok {
			e.done = Part(v.Int())
		}
		if v, ok := attrs.Get(eventlog.AttrDeliveryDropped); ok {
			e.dropped = Reason(v.Str())
		}
		if v, ok := attrs.Get(eventlog.AttrDeliveryFailingSince); ok {
			e.failingSince = time.UnixMilli(v.Int())
		}
		events = append(events, e)
	}
	return events
}

// writeEvents returns the events with their progress, to be queued again.
func writeEvents(events []*Event) plog.Logs {
	logs, records := newLogs()
	for _, e := range events {
		lr := records.AppendEmpty()
		e.log.CopyTo(lr)
		lr.Attributes().PutInt(eventlog.AttrDeliveryDone, int64(e.done))
		lr.Attributes().PutStr(eventlog.AttrDeliveryDropped, string(e.dropped))
		if !e.failingSince.IsZero() {
			lr.Attributes().PutInt(eventlog.AttrDeliveryFailingSince, e.failingSince.UnixMilli())
		}
	}
	return logs
}

// newLogs returns logs with a single scope. No destination reads the resource, so the queue does not hold it.
func newLogs() (plog.Logs, plog.LogRecordSlice) {
	logs := plog.NewLogs()
	return logs, logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
}

// mendPayloads keeps, as a string, a payload that another processor left as something other than JSON.
func mendPayloads(r *event.Record) {
	for _, payload := range []*json.RawMessage{&r.Parameters, &r.Response, &r.Error, &r.Properties, &r.IdentifyData, &r.Extra} {
		switch {
		case len(*payload) > 0 && !rawjson.Valid(*payload):
			*payload = rawjson.Quote(string(*payload))
		case !rawjson.Present(*payload):
			*payload = nil
		}
	}
}
