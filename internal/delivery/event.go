package delivery

import (
	"encoding/json"
	"time"

	"github.com/otelcol-agentcat/collector/internal/delivery/sendqueue"
	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// Event is a queued record on its way out. Each payload is nil, or valid JSON other than null.
type Event struct {
	*event.Record
	item *sendqueue.Item
	// parts has those for which the attempt has made requests.
	parts Part
}

// needs reports whether any of the parts is still to be sent.
func (e *Event) needs(parts Part) bool { return parts&^Part(e.item.Done) != 0 }

// Drop gives a part up. The event's other parts are still sent.
func (e *Event) Drop(part Part, reason Reason) {
	e.item.Done |= uint8(part)
	e.item.Dropped = string(reason)
}

// TraceIDs returns the IDs of the event's span. An event that was made from a span has that span's.
func (e *Event) TraceIDs() (trace [16]byte, span [8]byte) {
	if e.Origin == event.OriginSpan && !e.item.Log.TraceID().IsEmpty() {
		return e.item.Log.TraceID(), e.item.Log.SpanID()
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

func newEvents(items []*sendqueue.Item) []*Event {
	events := make([]*Event, len(items))
	for i, item := range items {
		events[i] = &Event{Record: eventlog.Read(item.Log), item: item}
		mendPayloads(events[i].Record)
	}
	return events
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
