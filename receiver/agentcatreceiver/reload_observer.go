package agentcatreceiver

import (
	"errors"
	"sync"

	"github.com/otelcol-agentcat/collector/internal/track/outcome"
)

// reloadObserver implements gateway.Observer with the recorder of the current configuration.
// While there is none, it holds the reports for the next.
type reloadObserver struct {
	mu sync.RWMutex
	// recorder stays set while detached, and its metrics then count for nobody.
	recorder *recorder
	attached bool
	streams  int64

	held []outcome.Report
	// room is the bytes that may still be held. dropped counts the reports that found none, and droppedCalls the calls among them.
	room, dropped, droppedCalls int
}

// attach passes on what was held. After the next detach, up to limit bytes are held.
func (o *reloadObserver) attach(r *recorder, limit int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, report := range o.held {
		r.Emit(report)
	}
	if o.dropped > 0 {
		r.called(o.droppedCalls)
		r.drop(o.dropped, "buffer_full", errors.New("more calls came during the reload than event_buffer_size holds"))
	}
	if o.streams != 0 {
		r.Streams(o.streams)
	}
	o.recorder, o.attached, o.held, o.room, o.dropped, o.droppedCalls = r, true, nil, limit, 0, 0
}

// detach returns the recorder, which gets no further report, or nil if there is none.
func (o *reloadObserver) detach() *recorder {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.attached {
		return nil
	}
	// The next recorder adds the streams again, and may have the same meter.
	if o.attached = false; o.streams != 0 {
		o.recorder.Streams(-o.streams)
	}
	return o.recorder
}

// holding returns how many reports have come since detach.
func (o *reloadObserver) holding() int {
	o.mu.RLock()
	defer o.mu.RUnlock()
	return len(o.held) + o.dropped
}

func (o *reloadObserver) Emit(report outcome.Report) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.attached {
		o.recorder.Emit(report)
	} else if size := report.Size(); size <= o.room {
		o.held, o.room = append(o.held, report), o.room-size
	} else if o.dropped++; outcome.IsCall(report) {
		o.droppedCalls++
	}
}

func (o *reloadObserver) Streams(delta int64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.streams += delta; o.attached {
		o.recorder.Streams(delta)
	}
}

func (o *reloadObserver) metrics() gatewayMetrics {
	o.mu.RLock()
	defer o.mu.RUnlock()
	return o.recorder.gatewayMetrics
}

func (o *reloadObserver) Refused(reason string)     { o.metrics().Refused(reason) }
func (o *reloadObserver) Uninspected(reason string) { o.metrics().Uninspected(reason) }
func (o *reloadObserver) UpstreamFailed()           { o.metrics().UpstreamFailed() }
func (o *reloadObserver) Listed(ok bool)            { o.metrics().Listed(ok) }
func (o *reloadObserver) Cut()                      { o.metrics().Cut() }
