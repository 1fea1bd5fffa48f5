package delivery

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.uber.org/zap"
)

// health reports the state of the disk queue and of the destination as one status.
// A problem is a recoverable error, so that calls keep coming to this replica.
type health struct {
	host component.Host
	warn Warner

	mu      sync.Mutex
	storage error
	// outages has the parts for which every request has failed since some time.
	outages map[Part]*outage
	stopped bool
}

type outage struct {
	cause error
	// timer sets lasting after downAfter. The next failure could not do that in time, since it may be a long backoff away.
	timer   *time.Timer
	lasting bool
}

func (h *health) setStorage(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.storage = err
	h.publish()
}

// failed notes the failure of a request that began at start.
func (h *health) failed(part Part, start time.Time, cause error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if o := h.outages[part]; o != nil {
		changed := o.cause.Error() != cause.Error()
		o.cause = cause
		if o.lasting {
			h.announce(o, changed)
		}
		return
	}
	o := &outage{cause: cause}
	o.timer = time.AfterFunc(time.Until(start.Add(downAfter)), func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		o.lasting = true
		if h.outages[part] == o && !h.stopped {
			h.announce(o, true)
		}
	})
	h.outages[part] = o
}

// answered notes that the destination took a request, or refused it for good.
func (h *health) answered(part Part) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if o := h.outages[part]; o != nil {
		o.timer.Stop()
		delete(h.outages, part)
		if o.lasting {
			h.publish()
		}
	}
}

func (h *health) connected(part Part, err error) {
	if err != nil {
		h.failed(part, time.Now(), err)
	} else {
		h.answered(part)
	}
}

// stop ends the reports, which would overwrite the collector's own of the shutdown.
func (h *health) stop() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.stopped = true
}

// The methods below need mu.

func (h *health) announce(o *outage, changed bool) {
	h.warn("The destination takes no events, so they wait in the queue: check the endpoint, its key and the network", zap.Error(o.cause))
	if changed {
		h.publish()
	}
}

func (h *health) publish() {
	if h.stopped {
		return
	}
	err := h.storage
	for _, part := range slices.Sorted(maps.Keys(h.outages)) {
		if o := h.outages[part]; o.lasting {
			err = errors.Join(err, fmt.Errorf("no events are being delivered: %w", o.cause))
			break
		}
	}
	if err != nil {
		componentstatus.ReportStatus(h.host, componentstatus.NewRecoverableErrorEvent(err))
	} else {
		componentstatus.ReportStatus(h.host, componentstatus.NewEvent(componentstatus.StatusOK))
	}
}
