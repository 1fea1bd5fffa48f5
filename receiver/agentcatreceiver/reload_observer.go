package agentcatreceiver

import (
	"context"
	"errors"
	"sync"

	"github.com/otelcol-agentcat/collector/internal/track/outcome"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/metadata"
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
		r.telemetry.ReceiverAgentcatCalls.Add(context.Background(), int64(o.droppedCalls))
		r.drop(o.dropped, "buffer_full", errors.New("more calls came during the reload than event_buffer_size holds"))
	}
	o.recorder, o.attached, o.held, o.room, o.dropped, o.droppedCalls = r, true, nil, limit, 0, 0
	o.countStreams(o.streams)
}

// detach returns the recorder, which gets no further report, or nil if there is none.
func (o *reloadObserver) detach() *recorder {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.attached {
		return nil
	}
	// The next recorder adds the streams again, and may have the same meter.
	o.countStreams(-o.streams)
	o.attached = false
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
	o.streams += delta
	o.countStreams(delta)
}

func (o *reloadObserver) countStreams(delta int64) {
	if o.attached && delta != 0 {
		o.recorder.telemetry.ReceiverAgentcatOpenStreams.Add(context.Background(), delta)
	}
}

func (o *reloadObserver) Metrics() *metadata.TelemetryBuilder {
	o.mu.RLock()
	defer o.mu.RUnlock()
	return o.recorder.telemetry
}
