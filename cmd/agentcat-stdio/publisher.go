package main

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventbuffer"
	"github.com/otelcol-agentcat/collector/internal/redact"
	"github.com/otelcol-agentcat/collector/internal/spool"
	"github.com/otelcol-agentcat/collector/internal/track/outcome"
)

const (
	queueSize = 64 << 20
	// flushTimeout is below the 2 s that the official clients give a server to exit.
	flushTimeout = 1500 * time.Millisecond

	firstRetryDelay = 250 * time.Millisecond
	maxRetryDelay   = 15 * time.Second
	// An event that is only in memory is lost to kill -9, so it goes to the spool soon: after a post that takes
	// spoolTimeout, or after spoolRetries. Those spare it the default redaction while a collector is busy for a moment.
	spoolTimeout = 3 * time.Second
	spoolRetries = 2
)

func newBackOff() *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{InitialInterval: firstRetryDelay, Multiplier: 2, MaxInterval: maxRetryDelay}
}

var errNoAnswer = errors.New("it does not answer")

// publisher gets events to the collector, off the path of the calls: at once if it can, and else through the spool.
type publisher struct {
	collector *collector
	redaction *redaction
	notices   *notices
	queue     *eventbuffer.Buffer[outcome.Report]
	closing   chan struct{}
	started   time.Time
	// exitTimeout ends the wait for a disk that does not answer.
	exitTimeout time.Duration
	// spool and finishResending are nil if the spool is off.
	spool           *spool.Writer
	spoolDir        string
	finishResending func(context.Context)

	// unsettled is how many events are only in memory.
	unsettled atomic.Int64
	// reached reports that the collector has taken a post since events last went to the spool.
	reached        atomic.Bool
	reachedChanged chan struct{}
	// timedOut is when a post last did, or nil if the collector has taken one since.
	timedOut atomic.Pointer[time.Time]
}

// newPublisher spools nothing if opts has no directory.
func newPublisher(opts spool.WriterOptions, redaction *redaction, notices *notices) *publisher {
	p := &publisher{
		collector: newCollector(opts.Collector, notices), redaction: redaction, notices: notices, reachedChanged: make(chan struct{}, 1),
		closing: make(chan struct{}), started: time.Now(), exitTimeout: 5 * time.Second, spoolDir: opts.Directory,
	}
	if opts.Directory != "" {
		opts.Redact = redaction.forDisk
		p.spool = spool.NewWriter(opts)
		p.finishResending = p.startResending(&spool.Reader{
			Directory: opts.Directory, Selection: spool.ForCollector(opts.Collector), Deliver: p.resend, Lost: p.lostInSpool,
		})
	}
	p.queue = eventbuffer.New(queueSize, p.deliver)
	return p
}

func (p *publisher) add(report outcome.Report) {
	if p.unsettled.Add(1); !p.queue.Add(report) {
		p.unsettled.Add(-1)
		p.notices.once("more than %d MiB of events wait in memory, so new ones are dropped. The server is not affected", queueSize>>20)
		p.notices.lost(1, lostToBacklog)
	}
}

func (p *publisher) deliver(ctx context.Context, reports []outcome.Report) {
	defer p.unsettled.Add(-int64(len(reports)))
	if records := outcome.Records(reports, p.notices.panicked); len(records) > 0 {
		p.publish(ctx, records)
	}
}

// publish returns once the collector or the spool has the records, or we exit.
func (p *publisher) publish(ctx context.Context, records []*event.Record) {
	canSpool, last := p.spool != nil, false
	for retries, delays := 0, newBackOff(); ; retries++ {
		send := p.send
		if canSpool {
			send = p.sendBriefly
		}
		done, cause := send(ctx, records)
		if records = records[done:]; cause == nil {
			return
		}
		if p.spool == nil {
			p.notices.once("cannot send events to the collector (%v). The server is not affected. "+
				"Up to %d MiB of events wait for it until we exit; start it, or correct --collector", cause, queueSize>>20)
		} else if last || retries >= spoolRetries || !p.reached.Load() || errors.Is(cause, errNoAnswer) {
			if records = p.keep(records, cause); len(records) == 0 {
				return
			}
			canSpool = false
		}
		if last {
			p.notices.lost(len(records), lostToAbsence)
			return
		}
		select {
		case <-time.After(delays.NextBackOff()):
		case <-p.closing:
			last = true
		}
	}
}

// send is one try, for new and for spooled records. It returns how many of them, from the first, need no further one.
func (p *publisher) send(ctx context.Context, records []*event.Record) (done int, err error) {
	p.redaction.refresh()
	var outgoing []*event.Record
	// sources has the index in records of each outgoing one, and then their number. unredactable has those that failed.
	var sources, unredactable []int
	for i, record := range records {
		switch redacted, err := p.redaction.forCollector(record); {
		case err == nil:
			outgoing, sources = append(outgoing, redacted), append(sources, i)
		case !errors.Is(err, redact.ByRule):
			unredactable = append(unredactable, i)
		}
	}
	sources = append(sources, len(records))
	sent, err := p.collector.send(ctx, outgoing)
	if err == nil && sent > 0 {
		p.timedOut.Store(nil)
		p.setReached(true)
	}
	done = sources[sent]
	// Those after done are tried again, and counted then.
	lost, _ := slices.BinarySearch(unredactable, done)
	p.notices.lost(lost, lostToRedaction)
	return done, err
}

// sendBriefly is a try for records that have the spool to go to.
func (p *publisher) sendBriefly(ctx context.Context, records []*event.Record) (int, error) {
	// If every batch waited for a collector that hangs, events would pile up in memory.
	if at := p.timedOut.Load(); at != nil && time.Since(*at) < maxRetryDelay {
		return 0, errNoAnswer
	}
	ctx, cancel := context.WithTimeout(ctx, spoolTimeout)
	defer cancel()
	done, err := p.send(ctx, records)
	if err != nil && ctx.Err() != nil {
		p.timedOut.Store(new(time.Now()))
		return done, errNoAnswer
	}
	return done, err
}

// setReached starts a pass over the spool when the collector comes, and when it goes and may soon be back.
func (p *publisher) setReached(reached bool) {
	if p.reached.Swap(reached) != reached {
		select {
		case p.reachedChanged <- struct{}{}:
		default:
		}
	}
}

// keep writes records to the spool, and returns those that it could not.
func (p *publisher) keep(records []*event.Record, cause error) []*event.Record {
	p.redaction.refresh()
	written, err := p.spool.Write(records)
	p.setReached(false)
	p.notices.lost(written.Unredactable, lostToRedaction)
	if err != nil {
		p.notices.once("cannot send events to the collector (%v), or write them to the spool (%v). The server is not affected. "+
			"Up to %d MiB of events wait in memory until we exit", cause, err, queueSize>>20)
		return written.Rest
	}
	p.notices.once("cannot send events to the collector (%v). The server is not affected. Events wait for it in the spool, %s, "+
		`redacted; --spool-dir "" turns that off`, cause, p.spoolDir)
	if written.Dropped > 0 {
		p.notices.once("the spool is full, so its oldest events are dropped: start the collector, or raise --spool-size")
	}
	return nil
}

// close gives the events that are left one more try, and the spooled ones what remains of the time.
func (p *publisher) close() {
	close(p.closing)
	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		p.queue.Close(ctx)
		// What is spooled is safe, and no reason to wait for a collector that has had its time to answer.
		if !p.reached.Load() && time.Since(p.started) > flushTimeout {
			cancel()
		}
		if p.spool != nil {
			p.finishResending(ctx)
		}
	}()
	select {
	case <-closed:
	case <-time.After(p.exitTimeout):
		p.notices.lost(int(p.unsettled.Load()), lostToSlowExit)
	}
	p.notices.logLosses()
}
