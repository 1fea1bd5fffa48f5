package delivery

import (
	"context"
	"net/http"

	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-agentcat/collector/internal/delivery/sendqueue"
)

// Destination turns events into requests. Its methods are called concurrently.
type Destination interface {
	// Admit returns Admitted for a record to queue, Skipped for one that is of no concern, or the reason to drop it.
	Admit(Head) Reason
	// Requests returns the requests for the parts that the events still need.
	// An event that is in none of them is finished.
	Requests(events []*Event) []Request
}

// Head is what decides whether a record is queued. The sender waits for that, so the rest is read only when it is sent.
type Head struct {
	EventType string
	// ProjectID is the record's, or else the one in a server's description.
	ProjectID string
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

// Request carries one part of some events.
type Request struct {
	Part   Part
	Pieces []Piece
	// Send posts all the pieces, or some of them when a request is split to find the one that is refused.
	// A reply other than 2xx is a *StatusError. Without HTTP, a refusal is a permanent consumererror.
	Send func(context.Context, []Piece) error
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
