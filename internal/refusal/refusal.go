// Package refusal decides when a sender gives an event up: once the destination has refused it three times, and has
// taken another event between each two. A refusal that every event gets is an outage, and costs nothing.
//
// Two refusals would not do, since an outage that ends and comes back gives those to a whole backlog.
package refusal

import (
	"errors"
	"net/http"
	"sync"

	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

const refusalsNeeded = 3

// Judge applies the rule for a sender that goes on with other events while a refused one waits.
// The zero value is ready, and is safe for concurrent use.
type Judge struct {
	mu     sync.Mutex
	counts counts
}

type counts struct {
	taken uint64
	// takenAfterAll counts the events that were refused at first. Each shows that the refusals of its time were not
	// about the events, as when one of a balancer's servers answers 404.
	takenAfterAll uint64
}

// History is what a Judge has noted of one event. The zero value is that of an event that was never refused.
type History struct {
	refusals int
	// last has the Judge's counts at the last refusal.
	last counts
}

// Taken notes that the destination took an event.
func (j *Judge) Taken(h *History) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.counts.taken++
	if h.refusals > 0 {
		j.counts.takenAfterAll++
	}
	*h = History{}
}

// Refused notes that the destination refused an event that was sent alone, and reports whether to give it up.
func (j *Judge) Refused(h *History) (final bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	switch {
	case h.refusals == 0 || j.counts.takenAfterAll != h.last.takenAfterAll:
		h.refusals = 1
	case j.counts.taken != h.last.taken:
		h.refusals++
	}
	h.last = j.counts
	return h.refusals >= refusalsNeeded
}

// Confirm applies the rule for a sender that cannot go on until it knows. Each of the events was refused once.
// postAnother repeats an event that the destination took earlier, and post tries one of the events again.
// Confirm returns those to give up. After an error there are none.
func Confirm[T any](events []T, postAnother func() error, post func(T) (refused bool, err error)) ([]T, error) {
	for refusals := 1; refusals < refusalsNeeded && len(events) > 0; refusals++ {
		if err := postAnother(); err != nil {
			return nil, err
		}
		var left []T
		for _, e := range events {
			refused, err := post(e)
			if err != nil {
				return nil, err
			}
			if refused {
				left = append(left, e)
			}
		}
		events = left
	}
	return events, nil
}

// ByCollector reports whether a post to a collector was refused. A collector names its cause, so a bare status is from
// something in between, which knows no more of an event than its size.
func ByCollector(err error) bool {
	reply, ok := errors.AsType[*agentcat.APIError](err)
	return ok && agentcat.IsRefusal(reply.StatusCode) && (reply.Cause != "" || reply.StatusCode == http.StatusRequestEntityTooLarge)
}
