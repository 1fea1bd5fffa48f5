package eventlog

import (
	"context"
	"sync"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-agentcat/collector/internal/redact"
)

var defaultRedactor = sync.OnceValue(redact.Default)

// IsRedacted reports whether lr has passed the processor, or Redacted.
func IsRedacted(lr plog.LogRecord) bool { return Text(lr.Attributes(), AttrRedacted) == "true" }

// Redacted returns the event lr as an exporter may store or send it, and never changes lr. That is lr itself if it has
// passed the processor. Otherwise it is a new record with the default redaction, and without the attributes that are no
// part of an event. After an error, which is a [redact.Reason], the event must be dropped.
func Redacted(ctx context.Context, resource pcommon.Resource, lr plog.LogRecord) (plog.LogRecord, error) {
	if IsRedacted(lr) {
		return lr, nil
	}
	r, redacted := Read(lr), plog.NewLogRecord()
	for _, key := range []string{AttrSessionKey, AttrConversationID, AttrTransportSession} {
		for _, attrs := range []pcommon.Map{lr.Attributes(), resource.Attributes()} {
			if value, ok := attrs.Get(key); ok && redact.NeedsSession(r) {
				redact.DeriveSession(r, value.AsString())
			}
		}
	}
	if err := defaultRedactor().Event(ctx, r); err != nil {
		return redacted, err
	}
	redacted.SetObservedTimestamp(lr.ObservedTimestamp())
	redacted.SetTraceID(lr.TraceID())
	redacted.SetSpanID(lr.SpanID())
	Write(redacted, r)
	redacted.Attributes().PutBool(AttrRedacted, true)
	return redacted, nil
}
