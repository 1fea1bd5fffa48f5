package sendqueue

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/xpdata/request"

	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/refusal"
)

// Progress is what the queue remembers of an event between attempts.
type Progress struct {
	// Done has a bit for each part of the event that was taken or given up.
	Done uint8
	// Dropped is why a part was given up.
	Dropped string
	// FailingSince is zero until a request with the event has failed.
	FailingSince time.Time
	// Refusals has an element for each part that was refused. It is kept in memory only.
	Refusals map[uint8]*refusal.History

	finished bool
}

// Outcome is what an attempt did with an event.
type Outcome uint8

// The outcomes.
const (
	// Postponed events have parts that were not tried.
	Postponed Outcome = iota
	// Failed events are tried again after a backoff.
	Failed
	// Finished events were delivered, or dropped for good.
	Finished
	// Abandoned events were dropped, but a sender that waits for the result should offer them again.
	Abandoned
)

// Item is an event during an attempt. The consumer sets the outcome.
type Item struct {
	Log    plog.LogRecord
	Source Source
	Progress
	Outcome Outcome
	// RetryAfter is how long the destination asked a failed event to wait.
	RetryAfter time.Duration

	// tried says that Load returned the event, which then had the parts of doneBefore done.
	tried      bool
	doneBefore uint8
}

// Fail notes a failed try at the event, after which it waits for retryAfter or longer.
func (i *Item) Fail(retryAfter time.Duration) {
	i.Outcome, i.RetryAfter = Failed, max(i.RetryAfter, retryAfter)
	i.FailingSince = cmp.Or(i.FailingSince, time.Now())
}

// FailingFor returns how long ago the event first failed, or 0.
func (i *Item) FailingFor() time.Duration {
	if i.FailingSince.IsZero() {
		return 0
	}
	return time.Since(i.FailingSince)
}

// Source is the resource and the scope of a log record. The zero value stands for empty ones.
type Source struct {
	Resource plog.ResourceLogs
	Scope    plog.ScopeLogs
}

// Items returns the events of logs, with the progress that is stored in them.
func Items(logs plog.Logs) []*Item {
	items := make([]*Item, 0, logs.LogRecordCount())
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			for _, lr := range scope.LogRecords().All() {
				items = append(items, &Item{Log: lr, Source: Source{resource, scope}, Progress: storedProgress(lr.Attributes())})
			}
		}
	}
	return items
}

func storedProgress(attrs pcommon.Map) (p Progress) {
	if v, ok := attrs.Get(eventlog.AttrDeliveryDone); ok {
		p.Done = uint8(v.Int())
	}
	p.Dropped = eventlog.Text(attrs, eventlog.AttrDeliveryDropped)
	if v, ok := attrs.Get(eventlog.AttrDeliveryFailingSince); ok {
		p.FailingSince = time.UnixMilli(v.Int())
	}
	return p
}

// Builder copies events into new logs.
type Builder struct {
	Logs plog.Logs
	// records is the scope that the last event went into, and source the one that it came from.
	records plog.LogRecordSlice
	source  Source
}

// NewBuilder returns one with empty logs.
func NewBuilder() *Builder { return &Builder{Logs: plog.NewLogs()} }

// Append returns the copy of an event, which is without the progress that was stored in it.
func (b *Builder) Append(item *Item) plog.LogRecord {
	if source := item.Source; b.Logs.ResourceLogs().Len() == 0 || source != b.source {
		resource := b.Logs.ResourceLogs().AppendEmpty()
		scope := resource.ScopeLogs().AppendEmpty()
		if source != (Source{}) {
			source.Resource.Resource().CopyTo(resource.Resource())
			resource.SetSchemaUrl(source.Resource.SchemaUrl())
			source.Scope.Scope().CopyTo(scope.Scope())
			scope.SetSchemaUrl(source.Scope.SchemaUrl())
		}
		b.records, b.source = scope.LogRecords(), source
	}
	lr := b.records.AppendEmpty()
	item.Log.CopyTo(lr)
	lr.Attributes().RemoveIf(func(key string, _ pcommon.Value) bool { return strings.HasPrefix(key, eventlog.AttrDeliveryPrefix) })
	return lr
}

// decode reads an entry: the events, and the sender's metadata, which an auth extension may need.
func decode(data []byte) (context.Context, []*Item, error) {
	ctx, logs, err := request.UnmarshalLogs(data)
	if err != nil {
		return ctx, nil, err
	}
	items := Items(logs)
	if len(items) == 0 || slices.ContainsFunc(items, func(item *Item) bool { return !eventlog.IsEvent(item.Log) }) {
		return ctx, nil, errors.New("the entry holds something other than events")
	}
	return ctx, items, nil
}

// unfinished returns the events that are not finished, with their progress.
func unfinished(items []*Item) plog.Logs {
	b := NewBuilder()
	for _, item := range items {
		if item.finished {
			continue
		}
		lr := b.Append(item)
		lr.Attributes().PutInt(eventlog.AttrDeliveryDone, int64(item.Done))
		lr.Attributes().PutStr(eventlog.AttrDeliveryDropped, item.Dropped)
		if !item.FailingSince.IsZero() {
			lr.Attributes().PutInt(eventlog.AttrDeliveryFailingSince, item.FailingSince.UnixMilli())
		}
	}
	return b.Logs
}
