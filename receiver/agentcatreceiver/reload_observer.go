package agentcatreceiver

import (
	"context"
	"errors"
	"sync"

	"github.com/otelcol-agentcat/collector/internal/track/outcome"
)

// reloadObserver hands the gateway's reports to the recorder of the current configuration.
// While there is none, it holds the reports for the next.
type reloadObserver struct {
	mu       sync.Mutex
	recorder *recorder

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
	o.recorder, o.held, o.room, o.dropped, o.droppedCalls = r, nil, limit, 0, 0
}

// detach returns the recorder, which gets no further report. If there is none, it returns how many reports have come since.
func (o *reloadObserver) detach() (r *recorder, waiting int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	r, o.recorder = o.recorder, nil
	return r, len(o.held) + o.dropped
}

func (o *reloadObserver) Emit(report outcome.Report) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.recorder != nil {
		o.recorder.Emit(report)
	} else if size := report.Size(); size <= o.room {
		o.held, o.room = append(o.held, report), o.room-size
	} else if o.dropped++; outcome.IsCall(report) {
		o.droppedCalls++
	}
}
