package main

import (
	"log"
	"maps"
	"slices"
	"sync"
)

// The causes of lost events, as they follow "events lost to".
const (
	lostToAbsence   = "the collector's absence"
	lostToBacklog   = "a full queue in memory"
	lostToRefusal   = "the collector's refusal"
	lostToRedaction = "failed redaction"
	lostToSlowExit  = "a spool that was too slow at exit"
	lostToPanic     = "faults in tracking"
)

// notices is what the wrapper says about its events on standard error: each kind of trouble once, and the losses at exit.
type notices struct {
	logger *log.Logger
	said   sync.Map

	mu     sync.Mutex
	losses map[string]int
}

func newNotices(logger *log.Logger) *notices {
	return &notices{logger: logger, losses: map[string]int{}}
}

// once logs a message, unless one of the same format came before it.
func (n *notices) once(format string, args ...any) {
	if _, said := n.said.LoadOrStore(format, true); !said {
		n.logger.Printf(format, args...)
	}
}

func (n *notices) lost(events int, cause string) {
	if events > 0 {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.losses[cause] += events
	}
}

// panicked counts an event that a panic cost. Only the first is logged with its stack.
func (n *notices) panicked(err error) {
	n.once("tracking failed on a call, which has no event. The server is not affected. Please report this fault: %v", err)
	n.lost(1, lostToPanic)
}

func (n *notices) logLosses() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, cause := range slices.Sorted(maps.Keys(n.losses)) {
		n.logger.Printf("events lost to %s: %d", cause, n.losses[cause])
	}
}
