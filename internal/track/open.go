package track

import (
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/otelcol-agentcat/collector/internal/jsonrpc"
	"github.com/otelcol-agentcat/collector/internal/track/callers"
	"github.com/otelcol-agentcat/collector/internal/track/outcome"
)

// Past either limit the oldest open call is given up.
const (
	maxOpenCalls = 10_000
	maxOpenBytes = 256 << 20
)

// openCalls finds a call by session and ID, for a reply or a cancellation that comes on another connection.
type openCalls struct {
	mu sync.Mutex
	// bySession has several calls for an ID if the client used it again before the reply came.
	bySession map[string]map[string][]*call
	byAge     *simplelru.LRU[*call, struct{}]
	bytes     int
}

func newOpenCalls() *openCalls {
	o := &openCalls{bySession: map[string]map[string][]*call{}}
	o.byAge, _ = simplelru.NewLRU(maxOpenCalls, o.unlink) // fails only for a size below 1
	return o
}

func (o *openCalls) add(c *call) {
	session := c.caller.Session
	if session == "" {
		return
	}
	var lost []*call
	o.mu.Lock()
	for o.byAge.Len() >= maxOpenCalls || o.bytes > maxOpenBytes {
		oldest, _, _ := o.byAge.RemoveOldest()
		// A call that is not detached still has its own HTTP response to finish it.
		if oldest.expiry != nil {
			lost = append(lost, oldest)
		}
	}
	if o.bySession[session] == nil {
		o.bySession[session] = map[string][]*call{}
	}
	others := o.bySession[session][c.key]
	if len(others) > 0 {
		others[0].sharesID.Store(true) // any further ones are marked already
		c.sharesID.Store(true)
	}
	o.bySession[session][c.key] = append(others, c)
	o.byAge.Add(c, struct{}{})
	o.bytes += len(c.Message.Raw)
	o.mu.Unlock()
	for _, old := range lost {
		old.fail(outcome.Unanswered)
	}
}

// detach records c as unanswered once the timeout has passed, since no HTTP response is left to finish it.
func (o *openCalls) detach(c *call, timeout time.Duration) {
	o.mu.Lock()
	listed := o.byAge.Contains(c)
	if listed {
		c.expiry = time.AfterFunc(timeout, func() { c.fail(outcome.Unanswered) })
	}
	o.mu.Unlock()
	if !listed {
		c.fail(outcome.Unanswered)
	}
}

func (o *openCalls) remove(c *call) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.byAge.Remove(c)
}

// unlink is called for each call that leaves byAge.
func (o *openCalls) unlink(c *call, _ struct{}) {
	if c.expiry != nil {
		c.expiry.Stop()
	}
	o.bytes -= len(c.Message.Raw)
	calls := o.bySession[c.caller.Session]
	if calls[c.key] = slices.DeleteFunc(calls[c.key], func(other *call) bool { return other == c }); len(calls[c.key]) == 0 {
		delete(calls, c.key)
	}
	if len(calls) == 0 {
		delete(o.bySession, c.caller.Session)
	}
}

// get returns the oldest call with that ID. One that only holds the ID comes last, since it may never be answered.
func (o *openCalls) get(session, key string) *call {
	o.mu.Lock()
	defer o.mu.Unlock()
	calls := o.bySession[session][key]
	if len(calls) == 0 {
		return nil
	}
	return calls[max(slices.IndexFunc(calls, func(c *call) bool { return !c.placeholder }), 0)]
}

// answeredBy returns the call that a reply with that ID is for.
func (o *openCalls) answeredBy(session string, id jsonrpc.ID) *call {
	if c := o.get(session, id.Key()); c != nil {
		return c
	}
	return o.get(session, id.Retyped())
}

func (o *openCalls) of(session string) (calls []*call) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, withID := range o.bySession[session] {
		calls = append(calls, withID...)
	}
	return calls
}

func (o *openCalls) all() []*call {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.byAge.Keys()
}

// holdID notes for a while that a reply with that ID may come, which no later call with the same ID must be given.
func (t *Tracker) holdID(caller *callers.Caller, key string, timeout time.Duration) {
	c := &call{tracker: t, caller: caller, key: key, placeholder: true}
	t.open.add(c)
	t.open.detach(c, timeout)
}
