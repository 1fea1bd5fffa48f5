package delivery

import (
	"fmt"
	"math/bits"
	"time"

	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/refusal"
)

// route is how the requests for one part have fared. An event's parts may go to different hosts.
type route struct {
	judge refusal.Judge
	// takenAt is when the destination last took a request.
	takenAt time.Time
	// Unless cause is nil, every request has failed for a while, and from downAt on that is an outage.
	cause  error
	downAt time.Time
}

func (e *logsExporter) route(part Part) *route { return &e.routes[bits.TrailingZeros8(uint8(part))] }

// connected is that of Link.
func (e *logsExporter) connected(part Part, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.noteHealth(part, time.Now(), err)
}

// noteHealth takes the failure of a request that began at start, or nil for a final answer. It needs mu.
func (e *logsExporter) noteHealth(part Part, start time.Time, cause error) {
	r := e.route(part)
	if r.cause == nil && cause == nil {
		return
	}
	if r.cause == nil {
		r.downAt = start.Add(downAfter)
		// The next failure may be a long backoff away.
		time.AfterFunc(time.Until(r.downAt), func() {
			e.mu.Lock()
			defer e.mu.Unlock()
			e.reportOutage()
		})
	}
	r.cause = cause
	e.reportOutage()
}

// reportOutage needs mu.
func (e *logsExporter) reportOutage() {
	for i := range e.routes {
		if r := &e.routes[i]; r.cause != nil && !time.Now().Before(r.downAt) && e.stopping.Err() == nil {
			e.outbox.Warn("The destination takes no events, so they wait in the queue: check the endpoint, its key and the network",
				zap.Error(r.cause))
			e.outbox.SetProblem(fmt.Errorf("no events are being delivered: %w", r.cause))
			return
		}
	}
	e.outbox.SetProblem(nil)
}
