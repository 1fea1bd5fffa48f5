package pages

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// maxLanes bounds the timeline's height. The last lane takes all further agents and servers.
const maxLanes = 8

// timeline draws a page of a replay against time, with a lane for each agent on each server.
type timeline struct {
	Lanes []lane
	Ticks []label
	// Breaks are where a long pause was cut out.
	Breaks []position
}

type lane struct {
	Agent, Server string
	Color         int
	Spans         []span
}

type span struct {
	X, Width position
	Class    string
	Number   int
	Text     string
}

func newTimeline(steps []step) (t timeline) {
	if len(steps) < 2 {
		return t
	}
	// Long pauses are cut to a fraction of the time spent working, or they would squeeze the calls into one spot.
	var paused, pauses, end time.Duration
	for _, s := range steps {
		if paused += s.Pause; s.Pause > 0 {
			pauses++
		}
		end = max(end, s.Offset-steps[0].Offset-paused+s.Duration())
	}
	gap := max(end/20, time.Millisecond)
	total := max(end+pauses*gap, time.Millisecond)
	at := func(d time.Duration) position { return position(100 * float64(d) / float64(total)) }

	const tickRoom, leastWidth = 16, 0.6
	removed := steps[0].Offset
	for _, s := range steps {
		if s.Pause > 0 {
			removed += s.Pause - gap
			t.Breaks = append(t.Breaks, at(s.Offset-removed-gap/2))
		}
		x := min(at(s.Offset-removed), 100-leastWidth)
		if len(t.Ticks) == 0 || x-t.Ticks[len(t.Ticks)-1].At >= tickRoom && x <= 100-tickRoom/2 {
			t.Ticks = append(t.Ticks, label{At: x, Text: offset(s.Offset)})
		}
		class := string(s.Outcome)
		if s.Class == storage.ClassReport {
			class = "report"
		}
		name := strings.Join(strings.Fields(cut(60, cmp.Or(s.Tool, s.Type))), " ")
		text := fmt.Sprintf("%d. %s\nStarted: %s\nTook: %s\nOutcome: %s", s.Number, name,
			offset(s.Offset), duration(s.DurationMS), outcomeLabel(s.Outcome))
		l := t.laneOf(s)
		l.Spans = append(l.Spans, span{x, max(at(s.Duration()), leastWidth), class, s.Number, text})
	}
	return t
}

func (t *timeline) laneOf(s step) *lane {
	want := lane{Agent: s.Agent, Server: s.Server, Color: s.Color}
	i := slices.IndexFunc(t.Lanes, func(l lane) bool { return l.Agent == want.Agent && l.Server == want.Server })
	switch {
	case i >= 0:
	case len(t.Lanes) < maxLanes:
		i, t.Lanes = len(t.Lanes), append(t.Lanes, want)
	default:
		i = maxLanes - 1
		t.Lanes[i] = lane{Server: "All others", Spans: t.Lanes[i].Spans}
	}
	return &t.Lanes[i]
}
