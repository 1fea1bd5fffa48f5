package eventfile

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// Skip says why something in a file gives no event, in words that can follow a count.
type Skip string

// The reasons.
const (
	Broken       Skip = "cut short or not JSON"
	TooLong      Skip = "longer than 256 MiB"
	NoEvent      Skip = "not an event"
	BadBatch     Skip = "a batch that is not valid OTLP"
	OtherOTLP    Skip = "traces or metrics"
	OtherProgram Skip = "log records of another program"
)

// Event is an event of a file, unless Skipped is set.
type Event struct {
	// Line is where its object starts, from 1.
	Line    int
	Skipped Skip

	// An event is either a single object, or a log record of a batch.
	single   []byte
	resource plog.ResourceLogs
	scope    plog.ScopeLogs
	log      plog.LogRecord
}

// Record returns the event's fields.
func (e Event) Record() *event.Record {
	if e.single == nil {
		return eventlog.Read(e.log)
	}
	r := new(event.Record)
	_ = r.UnmarshalJSON(e.single) // fails only for a value that is no object
	return r
}

// JSON returns an object that the events endpoint takes. A log record gets a batch of its own, with its resource.
func (e Event) JSON() []byte {
	if e.single != nil {
		return e.single
	}
	logs := plog.NewLogs()
	resource := logs.ResourceLogs().AppendEmpty()
	e.resource.Resource().CopyTo(resource.Resource())
	resource.SetSchemaUrl(e.resource.SchemaUrl())
	scope := resource.ScopeLogs().AppendEmpty()
	e.scope.Scope().CopyTo(scope.Scope())
	scope.SetSchemaUrl(e.scope.SchemaUrl())
	e.log.CopyTo(scope.LogRecords().AppendEmpty())
	batch, _ := new(plog.JSONMarshaler).MarshalLogs(logs) // it writes to memory
	return batch
}

// Events yields each event of a file, and each thing that it skips. Like [Objects], it holds one object at a time.
func Events(r io.Reader) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		line, column := 0, 0
		for object, err := range Objects(r) {
			if err != nil {
				yield(Event{}, err)
				return
			}
			if column++; object.Line != line {
				line, column = object.Line, 0
			}
			for _, e := range eventsOf(object, column) {
				if e.Line = line; !yield(e, nil) {
					return
				}
			}
		}
	}
}

// IsEvent reports whether an object is a single event, as the explorer exports it and SDKs post it.
func IsEvent(object rawjson.Object) bool { return object.Has("event_type") || object.Has("eventType") }

// eventsOf reads an object, which has so many before it on its line.
func eventsOf(object Object, column int) []Event {
	if object.Skipped != "" {
		// An array on one line loses all that follows the damage, and the count must show that.
		lost := max(1, bytes.Count(object.Text, []byte(`"event_type"`)), bytes.Count(object.Text, []byte(`"eventType"`)))
		events := slices.Repeat([]Event{{Skipped: object.Skipped}}, lost)
		for _, batch := range Salvage(object.Text) {
			events = append(events, eventsOfBatch(batch)...)
		}
		return events
	}
	members, _ := rawjson.ParseObject(object.Text)
	switch kind := KindOf(members); {
	case kind == Batch:
		return eventsOfBatch(object.Text)
	case kind == OtherSignal:
		return []Event{{Skipped: OtherOTLP}}
	case !IsEvent(members):
		return []Event{{Skipped: NoEvent}}
	case strings.TrimSpace(rawjson.Text(members.Get("id"))) == "":
		// The collector would make up another ID at each replay.
		id := agentcat.DeriveID(agentcat.PrefixEvent, fmt.Sprintf("%d %d %s", object.Line, column, rawjson.Minimal(object.Text)), "")
		return []Event{{single: members.With("id", rawjson.Quote(id))}}
	}
	return []Event{{single: object.Text}}
}

func eventsOfBatch(batch []byte) (events []Event) {
	logs, err := new(plog.JSONUnmarshaler).UnmarshalLogs(batch)
	if err != nil {
		return []Event{{Skipped: BadBatch}}
	}
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			for _, lr := range scope.LogRecords().All() {
				e := Event{resource: resource, scope: scope, log: lr}
				if !eventlog.IsEvent(lr) {
					e = Event{Skipped: OtherProgram}
				}
				events = append(events, e)
			}
		}
	}
	return events
}
