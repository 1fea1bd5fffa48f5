package agentcat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"
)

// The size of the queue, the number of senders and the waits of 1, 2 and 4 seconds are those of AgentCat's SDKs.
const (
	defaultQueueEvents = 10_000
	defaultQueueBytes  = 64 << 20
	maxSenders         = 5
	maxAttempts        = 4
	firstWait          = time.Second
	// maxRetryAfter keeps a server from holding a sender for as long as it likes.
	maxRetryAfter = 30 * time.Second
)

var (
	// ErrQueueFull is why an event was dropped to make room for a newer one, or was too large to queue.
	ErrQueueFull = errors.New("agentcat: the publisher's queue is full")
	// ErrClosed is why an event was refused after [Publisher.Close], or dropped because Close could wait no longer.
	ErrClosed = errors.New("agentcat: the publisher is closed")
)

// PublisherOptions configures a [Publisher]. The zero value is valid.
type PublisherOptions struct {
	// MaxEvents and MaxBytes bound what waits to be sent. Beyond either, the oldest events are dropped.
	// Below 1 they mean 10,000 events and 64 MiB.
	MaxEvents, MaxBytes int
	// OnDrop, if set, is told of each queued event that is given up. The error is [ErrQueueFull], [ErrClosed] or
	// that of the last attempt. OnDrop is called concurrently, and must not call Flush or Close.
	OnDrop func(eventID string, err error)
}

// Publisher sends custom events in the background, as publishCustomEvent does in AgentCat's SDKs.
//
// It posts up to 5 events at once, in no fixed order. It tries each 4 times, with waits of 1, 2 and 4 seconds, or what
// Retry-After asks for up to 30 seconds. No status is final, since a wrong URL gets a 4xx too.
// The queue is in memory: call Close before the program ends. A Publisher is safe for concurrent use.
type Publisher struct {
	client *Client
	opts   PublisherOptions
	// ctx ends when Close stops waiting.
	ctx    context.Context
	cancel context.CancelFunc

	mu      sync.Mutex
	queue   []*queuedEvent
	bytes   int
	senders int
	closed  bool
	// unsettled holds the events that are queued or in flight.
	unsettled map[*queuedEvent]struct{}
	// dropped and lastDrop are what the next Flush reports.
	dropped  int
	lastDrop error
}

type queuedEvent struct {
	id   string
	body []byte
	// settled is closed once the event is delivered or dropped.
	settled chan struct{}
}

// NewPublisher returns a publisher that posts through client.
func NewPublisher(client *Client, opts PublisherOptions) *Publisher {
	opts.MaxEvents = cmp.Or(max(opts.MaxEvents, 0), defaultQueueEvents)
	opts.MaxBytes = cmp.Or(max(opts.MaxBytes, 0), defaultQueueBytes)
	p := &Publisher{client: client, opts: opts, unsettled: map[*queuedEvent]struct{}{}}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	return p
}

// PublishCustomEvent queues the event that [Client.PublishCustomEvent] would post, and returns at once.
// It keeps no reference to data. An error means that the event was not queued.
func (p *Publisher) PublishCustomEvent(sessionID, projectID string, data CustomEventData) error {
	event, err := customEvent(sessionID, projectID, data)
	if err != nil {
		return err
	}
	body, err := event.stampedJSON()
	if err != nil {
		return err
	}
	evicted, err := p.enqueue(&queuedEvent{id: event.ID, body: body, settled: make(chan struct{})})
	for _, e := range evicted {
		p.settle(e, ErrQueueFull)
	}
	return err
}

func (p *Publisher) enqueue(e *queuedEvent) (evicted []*queuedEvent, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.closed:
		return nil, ErrClosed
	case len(e.body) > p.opts.MaxBytes:
		return nil, fmt.Errorf("%w: the event has %d bytes, and MaxBytes is %d", ErrQueueFull, len(e.body), p.opts.MaxBytes)
	}
	p.unsettled[e] = struct{}{}
	if p.senders < maxSenders {
		p.senders++
		go p.send(e)
		return nil, nil
	}
	p.queue, p.bytes = append(p.queue, e), p.bytes+len(e.body)
	for len(p.queue) > p.opts.MaxEvents || p.bytes > p.opts.MaxBytes {
		evicted = append(evicted, p.dequeue())
	}
	return evicted, nil
}

// dequeue takes the oldest event. The caller holds mu.
func (p *Publisher) dequeue() *queuedEvent {
	e := p.queue[0]
	p.queue[0] = nil
	p.queue, p.bytes = p.queue[1:], p.bytes-len(e.body)
	return e
}

// send delivers e and then what is queued. It ends with the queue, so an idle publisher has no goroutine.
func (p *Publisher) send(e *queuedEvent) {
	for ; e != nil; e = p.next() {
		p.settle(e, p.deliver(e.body))
	}
}

func (p *Publisher) next() *queuedEvent {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.queue) == 0 {
		p.senders--
		return nil
	}
	return p.dequeue()
}

func (p *Publisher) deliver(body []byte) error {
	for attempt := 1; p.ctx.Err() == nil; attempt++ {
		err := p.client.post(p.ctx, EventsPath, body)
		if err == nil || attempt == maxAttempts && p.ctx.Err() == nil {
			return err
		}
		select {
		case <-time.After(max(firstWait<<(attempt-1), retryAfter(err))):
		case <-p.ctx.Done():
		}
	}
	return ErrClosed
}

// retryAfter returns how long the API has asked us to wait, or 0.
func retryAfter(err error) time.Duration {
	if reply, ok := errors.AsType[*APIError](err); ok {
		if seconds, err := strconv.ParseUint(reply.Header.Get("Retry-After"), 10, 31); err == nil {
			return min(time.Duration(seconds)*time.Second, maxRetryAfter)
		}
	}
	return 0
}

// settle records that e was delivered, or dropped because of err.
func (p *Publisher) settle(e *queuedEvent, err error) {
	if err != nil && p.opts.OnDrop != nil {
		p.opts.OnDrop(e.id, err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil {
		p.dropped, p.lastDrop = p.dropped+1, err
	}
	delete(p.unsettled, e)
	close(e.settled)
}

// Flush waits until every event that was queued before the call is delivered or dropped, or until ctx ends.
// If events were dropped since the last Flush that completed, its error says how many and wraps the last cause.
func (p *Publisher) Flush(ctx context.Context) error {
	p.mu.Lock()
	awaited := slices.Collect(maps.Keys(p.unsettled))
	p.mu.Unlock()
	for _, e := range awaited {
		select {
		case <-e.settled:
		case <-ctx.Done():
			return ctx.Err()
		}
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	dropped := p.dropped
	if p.dropped = 0; dropped > 0 {
		return fmt.Errorf("agentcat: %d events were dropped, the last because of: %w", dropped, p.lastDrop)
	}
	return nil
}

// Close refuses further events and flushes the queue. If ctx ends first, it drops what is left with [ErrClosed].
// Once it has returned, no request is in flight and OnDrop is not called again.
func (p *Publisher) Close(ctx context.Context) error {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	defer p.cancel()
	defer context.AfterFunc(ctx, p.cancel)()
	return p.Flush(context.WithoutCancel(ctx))
}
