package delivery

import (
	"context"
	"net/http"

	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-agentcat/collector/internal/delivery/sendqueue"
)

// Destination is where an exporter sends events. Its functions are called concurrently.
type Destination struct {
	// Admit returns Admitted for a record to queue, Skipped for one that is of no concern, or the reason to drop it.
	Admit func(Head) Reason
	// Parts has a Batcher for each part. An event is finished once it needs none of them.
	Parts []Batcher
}

// Head is what decides whether a record is queued. The sender waits for that, so the rest is read only when it is sent.
type Head struct {
	EventType string
	// ProjectID is the record's, or else the one in a server's description.
	ProjectID string
	// Timestamp is the record's, or else its arrival.
	Timestamp pcommon.Timestamp
}

// Part names one of the things that a destination is sent for an event, such as a log and a metric.
// Parts are bits, from 1 up. Disk queues hold them, so a part keeps its value for good.
type Part uint8

// AllParts has the bit of every part.
const AllParts = ^Part(0)

// Piece is an event's share of a request.
type Piece struct {
	Event *Event
	Data  []byte
}

// Logs returns copies of the pieces' log records, for a destination that takes them as they are.
func Logs(pieces []Piece) plog.Logs {
	b := sendqueue.NewBuilder()
	for _, piece := range pieces {
		b.Append(piece.Event.item)
	}
	return b.Logs
}

// Batcher packs one part of events into requests that a destination's limits allow.
type Batcher struct {
	Part Part
	// MaxPieces and MaxBytes bound a request, unless they are 0. The bytes are those of its pieces, with a comma for each.
	MaxPieces, MaxBytes int
	// MaxPieceBytes bounds a piece. A larger one is dropped.
	MaxPieceBytes int
	// Encode returns an event's piece, or nothing if the event has no such part. It may also drop the part.
	// Without Encode, each event has a piece with no data.
	Encode func(*Event) []byte
	// Send posts the pieces of a request, or some of them when it is split to find the one that is refused.
	// A reply other than 2xx is a *StatusError. Without HTTP, a refusal is a permanent consumererror.
	Send func(context.Context, []Piece) error
}

// request carries one part of some events.
type request struct {
	*Batcher
	pieces []Piece
}

// requests returns the requests for the events that need the part.
func (b *Batcher) requests(events []*Event) (all []request) {
	size := 0
	for _, e := range events {
		var data []byte
		if b.Encode != nil && e.needs(b.Part) {
			data = b.Encode(e)
		}
		if len(data) > b.MaxPieceBytes {
			e.Drop(b.Part, TooLarge)
		}
		if !e.needs(b.Part) || b.Encode != nil && len(data) == 0 {
			continue
		}
		if len(all) == 0 || len(all[len(all)-1].pieces) == b.MaxPieces || b.MaxBytes > 0 && size+len(data)+1 > b.MaxBytes {
			all, size = append(all, request{Batcher: b}), 0
		}
		last := &all[len(all)-1]
		last.pieces, size = append(last.pieces, Piece{Event: e, Data: data}), size+len(data)+1
		e.parts |= b.Part
	}
	return all
}

// Reason says why an event was not delivered.
type Reason string

// What Admit returns for a record that is not dropped.
const (
	Admitted Reason = ""
	Skipped  Reason = "skipped"
)

// The values of the reason attribute.
const (
	NoProject        Reason = "no_project"
	TooLarge         Reason = "too_large"
	OutOfTime        Reason = "timestamp_out_of_range"
	Expired          Reason = "expired"
	StoreFailed      Reason = "store_failed"
	rejected         Reason = "rejected"
	unredactable     Reason = "unredactable"
	retriesExhausted Reason = "retries_exhausted"
	rateLimited      Reason = "rate_limited"
	queueFull        Reason = "queue_full"
	refused                 = Reason(sendqueue.SenderLeft)
	shutdown                = Reason(sendqueue.Shutdown)
	damaged                 = Reason(sendqueue.Damaged)
)

// Link is what a destination needs of a started exporter.
type Link struct {
	// Client follows no redirect, and times each request.
	Client *http.Client
	// Holds stops requests for as long as the destination asks.
	Holds *Holds
	Warn  Warner
	// Connected is for a destination with a client of its own, which may wait for a connection without failing a request.
	// It is told the result of each try to connect, for the exporter's health.
	Connected func(Part, error)
}

// DefaultClientConfig returns the HTTP settings of an exporter that makes so many requests at once.
func DefaultClientConfig(concurrency int) confighttp.ClientConfig {
	cfg := confighttp.NewDefaultClientConfig()
	cfg.Timeout = requestTimeout
	pool := cfg.Keepalive.Get()
	pool.MaxIdleConns, pool.MaxIdleConnsPerHost = 4*concurrency, 4*concurrency
	return cfg
}
