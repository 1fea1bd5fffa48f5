package soak

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// answer is what the sender of an event learned.
type answer uint8

const (
	unanswered answer = iota
	acknowledged
	refused
	called
	failedCall
	spooled
)

var answerNames = [...]string{"posted, no answer", "posted, 202", "posted, 503", "called", "called, no answer", "spooled"}

type line struct {
	answer   answer
	arrivals uint8
}

// stage is the lines from an audit to the next, and what the collector had counted of them.
type stage struct {
	from, to int
	// droppedCalls is the receiver's count, and refusedPosts the exporter's less that.
	droppedCalls, refusedPosts int
	// diskWorked is false if events of calls may have waited in memory, where a kill loses them uncounted.
	diskWorked bool
}

// ledger has a line for each event.
type ledger struct {
	mu    sync.Mutex
	lines []line

	stages []stage
	// counted has the collector's counts at the last audit, and the line after it.
	counted stage
}

func (l *ledger) issue(n int) (first int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines = append(l.lines, make([]line, n)...)
	return len(l.lines) - n
}

func (l *ledger) answered(first, n int, a answer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := range n {
		l.lines[first+i].answer = a
	}
}

func (l *ledger) arrived(number int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines[number].arrivals = min(l.lines[number].arrivals, 254) + 1
}

// count returns how many of the lines have that answer, and how many of those have not arrived.
func (l *ledger) count(from, to int, a answer) (all, missing int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, line := range l.lines[from:to] {
		if line.answer == a {
			if all++; line.arrivals == 0 {
				missing++
			}
		}
	}
	return all, missing
}

// read returns the collector's counts, once the gateway's buffer is empty. The senders must be quiet.
func (l *ledger) read(t *testing.T, c *collector) stage {
	c.await("the gateway's buffer is empty", func() bool { return c.metrics().Sum("otelcol_receiver_agentcat_buffer_size") == 0 })
	const dropped = "otelcol_exporter_agentcat_dropped_events"
	metrics := c.metrics()
	notTaken, calls := metrics.Sum(dropped, `reason="queue_full"`)+metrics.Sum(dropped, `reason="refused"`), metrics.Sum("otelcol_receiver_agentcat_dropped_events")
	require.InDelta(t, notTaken, metrics.Sum(dropped), 0, "the exporter gave up events that it had taken")
	return stage{to: l.issue(0), droppedCalls: int(calls), refusedPosts: int(notTaken - calls)}
}

// audit ends a stage.
func (l *ledger) audit(t *testing.T, c *collector, diskWorked bool) {
	before, now := l.counted, l.read(t, c)
	l.counted = now
	l.stages = append(l.stages, stage{before.to, now.to, now.droppedCalls - before.droppedCalls, now.refusedPosts - before.refusedPosts, diskWorked})
}

// skip ends a stage that was interrupted, since a kill or a reload takes the counts with it.
func (l *ledger) skip(t *testing.T, c *collector) { l.counted = l.read(t, c) }

func (l *ledger) check(t *testing.T) {
	all, missing := l.count(0, l.issue(0), acknowledged)
	assert.Zero(t, missing, "acknowledged events were lost")
	assert.Greater(t, all, *events/4, "too few events were acknowledged to show anything")
	for _, s := range l.stages {
		// Part of a post that could not be stored may have been delivered before the 503.
		all, missing := l.count(s.from, s.to, refused)
		assert.True(t, missing <= s.refusedPosts && s.refusedPosts <= all, "%+v: %d events got 503, and %d of them never arrived", s, all, missing)
		if _, missing := l.count(s.from, s.to, called); s.diskWorked {
			assert.Equal(t, s.droppedCalls, missing, "%+v: calls without an event", s)
		}
	}
}

func (l *ledger) String() string {
	var table strings.Builder
	for a, name := range answerNames {
		all, missing := l.count(0, l.issue(0), answer(a))
		if all > 0 {
			fmt.Fprintf(&table, "%-18s %8d, of which %7d never arrived\n", name, all, missing)
		}
	}
	repeats := 0
	for _, line := range l.lines {
		repeats += max(int(line.arrivals)-1, 0)
	}
	fmt.Fprintf(&table, "%-18s %8d", "repeats", repeats)
	return table.String()
}
