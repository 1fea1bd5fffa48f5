// Package recentcalls tells which of an MCP server's own spans repeat a call that the gateway records.
//
// The gateway notes a call before it forwards it. So the call is known however early its span comes, and no span has to wait.
// No ID is sure to be on both sides: callers need not send a traceparent, FastMCP's spans have no request ID, and SDKs invent
// session IDs. A span is therefore matched by what it does have, and by its time.
package recentcalls

import (
	"hash/maphash"
	"slices"
	"sort"
	"sync"
	"time"
)

const (
	// clockSkew is how far a server's clock may be from ours. More would take other servers' spans for the gateway's calls.
	clockSkew = 100 * time.Millisecond
	// generationSize bounds the table at about 30 MB. A call and its span take at most 7 entries.
	generationSize = 140_000
)

// Call is what the gateway or a span knows of a request. All but the method may be missing.
type Call struct {
	Method string
	// Name is that of the tool or prompt, or the resource's URI.
	Name      string
	RequestID string
	// Parent is the ID of the caller's span.
	Parent [8]byte
}

// Table holds the latest calls. Its zero value is empty, and it is safe for concurrent use.
type Table struct {
	mu sync.Mutex
	// When current is full it becomes previous, whose calls are forgotten.
	current, previous generation
}

type generation struct {
	// periods has those of each Call's hash, in the order of time. A hash is small, and keeps no URI in memory.
	periods map[uint64][]*period
	claimed map[[8]byte]bool
	size    int
}

// period is a time in which equal calls overlapped. Nothing says which span is whose, so it only counts them.
type period struct {
	start, end      time.Duration
	open, unclaimed int
}

// anyTime stands for the time of a call that is known by its parent, which needs no clock.
const anyTime time.Duration = 0

var seed = maphash.MakeSeed()

// Find returns the table among a collector's extensions, or nil.
func Find[ID comparable, Extension any](extensions map[ID]Extension) *Table {
	for _, extension := range extensions {
		if holder, ok := any(extension).(interface{ RecentCalls() *Table }); ok {
			return holder.RecentCalls()
		}
	}
	return nil
}

// Begin notes a call that is about to be forwarded. Call end once, when it is over.
func (t *Table) Begin(call Call) (end func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.makeRoom()
	now := sinceEpoch(time.Now())
	// Note the call in each form that its span may have.
	var open []*period
	for _, name := range slices.Compact([]string{call.Name, ""}) {
		for _, id := range slices.Compact([]string{call.RequestID, ""}) {
			p := t.add(Call{Method: call.Method, Name: name, RequestID: id}, now)
			p.open++
			open = append(open, p)
		}
		if call.Parent != [8]byte{} {
			t.add(Call{Method: call.Method, Name: name, Parent: call.Parent}, anyTime)
		}
	}
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		now := sinceEpoch(time.Now())
		for _, p := range open {
			p.open--
			p.end = max(p.end, now)
		}
	}
}

// Claim reports whether a span repeats a noted call. A call is claimed by one span only, which may ask again.
func (t *Table) Claim(spanID [8]byte, call Call, start time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.current.claimed[spanID] || t.previous.claimed[spanID] {
		return true
	}
	at := sinceEpoch(start)
	byParent := call.Parent != [8]byte{} && t.take(Call{Method: call.Method, Name: call.Name, Parent: call.Parent}, anyTime)
	byTime := t.take(Call{Method: call.Method, Name: call.Name, RequestID: call.RequestID}, at)
	if !byParent && !byTime {
		return false
	}
	if call.RequestID != "" {
		// Else a span without a request ID could claim the call again.
		t.take(Call{Method: call.Method, Name: call.Name}, at)
	}
	t.makeRoom()
	t.current.claimed[spanID] = true
	t.current.size++
	return true
}

func (t *Table) makeRoom() {
	if t.current.periods == nil || t.current.size >= generationSize {
		t.previous = t.current
		t.current = generation{periods: map[uint64][]*period{}, claimed: map[[8]byte]bool{}}
	}
}

// add counts the call in the period that is still going on, or else in a new one.
func (t *Table) add(call Call, at time.Duration) *period {
	key := maphash.Comparable(seed, call)
	p := ongoing(t.current.periods[key], at)
	if p == nil {
		p = ongoing(t.previous.periods[key], at)
		if p == nil {
			p = &period{start: at, end: at}
		}
		t.current.periods[key] = append(t.current.periods[key], p)
		t.current.size++
	}
	p.unclaimed++
	return p
}

// ongoing returns the last period, unless it ended so long ago that no span can fit both it and a call that begins now.
func ongoing(periods []*period, now time.Duration) *period {
	if n := len(periods); n > 0 && periods[n-1].reaches(now-clockSkew) {
		return periods[n-1]
	}
	return nil
}

// take claims one of the calls that were open at that time, and reports whether there was one.
func (t *Table) take(call Call, at time.Duration) bool {
	key := maphash.Comparable(seed, call)
	for _, periods := range [][]*period{t.current.periods[key], t.previous.periods[key]} {
		begun := sort.Search(len(periods), func(i int) bool { return periods[i].start-clockSkew > at })
		if begun == 0 {
			continue
		}
		if p := periods[begun-1]; p.reaches(at) && p.unclaimed > 0 {
			p.unclaimed--
			return true
		}
	}
	return false
}

func (p *period) reaches(at time.Duration) bool { return p.open > 0 || at <= p.end+clockSkew }

// sinceEpoch reads the wall clock, as spans do. A time.Time would take three times the room.
func sinceEpoch(t time.Time) time.Duration { return time.Duration(t.UnixNano()) }
