package explorer

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/catalogue"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/triage"
)

// Overview is the figures of all selected calls.
type Overview struct {
	storage.Figures
	// Previous is the period of the same length before From. It is nil if there is no From, or no time to search it.
	Previous *storage.Figures `json:"previous,omitempty"`
}

// Series is figures over time.
type Series struct {
	// From and To are what the points cover. An open end of the filter becomes the first call, or the last of any outcome.
	From        time.Time `json:"from,omitzero"`
	To          time.Time `json:"to,omitzero"`
	StepSeconds int64     `json:"step_seconds"`
	// Points has every step, also the empty ones: at most about 100, and none if there is nothing to show.
	Points []Point `json:"points"`
	// Previous has as many points, for the period before. It is nil when that of an Overview is.
	Previous []Point `json:"previous,omitempty"`
	Marks    []Mark  `json:"marks"`
	// Future counts calls that are dated after tomorrow, and that the points leave out because the filter has no To.
	Future int64 `json:"future_calls,omitempty"`
}

// Point is one step of a series. Users is not counted.
type Point struct {
	Start time.Time `json:"start"`
	storage.Figures
}

// Mark is a moment at which a server's new version was first seen, or with Tool, a tool's new definition.
type Mark struct {
	Time    time.Time `json:"time"`
	Server  string    `json:"server"`
	Version string    `json:"version"`
	Tool    string    `json:"tool,omitempty"`
	// Previous is the version before a new one, which may have no mark of its own.
	Previous string `json:"-"`
}

// Overview returns the figures of the selected calls, and of the period before.
func (q *Queries) Overview(ctx context.Context, f query.Filter) (Overview, error) {
	return query.Ask(ctx, q.Reader, f, func(ctx context.Context) (Overview, error) {
		aggregations := []storage.Aggregation{storage.FiguresBy(f.Calls())}
		if !f.From.IsZero() {
			before := f
			before.From, before.To = f.From.Add(-max(cmp.Or(f.To, q.Now()).Sub(f.From), 0)), f.From
			if q.CanCount(ctx, before.Calls()) {
				aggregations = append(aggregations, storage.FiguresBy(before.Calls()))
			}
		}
		groups, err := q.Store.Aggregate(ctx, aggregations...)
		if err != nil {
			return Overview{}, err
		}
		overview := Overview{Figures: storage.Only(groups[0]).Figures()}
		if len(groups) > 1 {
			overview.Previous = new(storage.Only(groups[1]).Figures())
		}
		return overview, nil
	})
}

const (
	day       = 24 * time.Hour
	maxPoints = 100
	maxMarks  = 50
)

var (
	steps = []time.Duration{
		time.Minute, 5 * time.Minute, 15 * time.Minute, 30 * time.Minute, time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour,
		day, 2 * day, 7 * day, 30 * day, 365 * day, 3 * 365 * day,
	}
	// A series lies between these, so that its length fits a time.Duration.
	earliest, latest = time.Unix(0, 0).UTC(), time.Date(2250, 1, 1, 0, 0, 0, 0, time.UTC)
)

// Series returns the figures over time, with marks for releases, and for definitions if the filter has a tool.
func (q *Queries) Series(ctx context.Context, f query.Filter) (Series, error) {
	return query.Ask(ctx, q.Reader, f, func(ctx context.Context) (Series, error) {
		s := Series{Points: []Point{}, Marks: []Mark{}}
		if err := q.setRange(ctx, f, &s); err != nil || !s.From.Before(s.To) {
			return s, err
		}
		step := steps[slices.IndexFunc(steps, func(step time.Duration) bool {
			return s.To.Sub(s.From) <= step*(maxPoints-1) || step == steps[len(steps)-1]
		})]
		start := earliest.Add(s.From.Sub(earliest).Truncate(step))
		n := int((s.To.Sub(start) + step - 1) / step)
		s.StepSeconds = int64(step / time.Second)

		current := storage.Aggregation{Selection: f.Calls(), Step: step, Latency: true, Sessions: true}
		current.From, current.To = query.CeilMicrosecond(s.From), query.CeilMicrosecond(s.To)
		aggregations := []storage.Aggregation{triage.VersionsOf(f.Server), current}
		// A shift by whole steps lays the period before over this one.
		shift := time.Duration(n) * step
		if previous := current; !f.From.IsZero() {
			previous.From, previous.To = current.From.Add(-shift), current.To.Add(-shift)
			if q.CanCount(ctx, previous.Selection) {
				aggregations = append(aggregations, previous)
			}
		}
		groups, err := q.Store.Aggregate(ctx, aggregations...)
		if err != nil {
			return s, err
		}
		if s.Points = points(groups[1], start, step, n); len(groups) > 2 {
			s.Previous = points(groups[2], start.Add(-shift), step, n)
		}
		return s, q.setMarks(ctx, f, groups[0], &s)
	})
}

// setRange closes the open ends of the filter. A sender's wrong clock must not squeeze all other calls into one point.
func (q *Queries) setRange(ctx context.Context, f query.Filter, s *Series) error {
	s.From, s.To = f.From, f.To
	if f.From.IsZero() || f.To.IsZero() {
		now := q.Now().UTC()
		past, future := f.Calls(), f.Calls()
		if tomorrow := now.Add(day).Truncate(day).Add(day); f.To.IsZero() && f.From.Before(tomorrow) {
			past.To, future.From = tomorrow, tomorrow
		} else {
			future = future.With(storage.ByClass)
		}
		anyOutcome := f.AnyOutcome().Calls()
		anyOutcome.To = past.To
		groups, err := q.Store.Aggregate(ctx, storage.CountsBy(past), storage.CountsBy(future), storage.CountsBy(anyOutcome))
		if err != nil {
			return err
		}
		shown := storage.Only(groups[0])
		if s.Future = storage.Only(groups[1]).Events; shown.Events == 0 && f.From.IsZero() {
			shown, s.Future = storage.Only(groups[1]), 0
		}
		if shown.Events == 0 && f.From.IsZero() {
			s.To = time.Time{}
			return nil
		}
		s.From, s.To = cmp.Or(f.From, shown.First), cmp.Or(f.To, shown.Last.Add(time.Microsecond))
		// The chart of an error goes on while calls do, so that one can see it stop.
		if last := storage.Only(groups[2]).Last; f.To.IsZero() && !last.Before(s.To) {
			s.To = last.Add(time.Microsecond)
		}
		if f.To.IsZero() && !f.From.IsZero() && s.To.Before(now) {
			s.To = now
		}
	}
	s.From, s.To = clampTime(s.From), clampTime(s.To)
	return nil
}

func clampTime(t time.Time) time.Time {
	switch {
	case t.Before(earliest):
		return earliest
	case t.After(latest):
		return latest
	}
	return t
}

func points(groups []storage.Group, start time.Time, step time.Duration, n int) []Point {
	points := make([]Point, n)
	for i := range points {
		points[i].Start = start.Add(time.Duration(i) * step)
	}
	for i := range groups {
		if at := int(groups[i].Start.Sub(start) / step); at >= 0 && at < n {
			points[at].Figures = groups[i].Figures()
		}
	}
	return points
}

func (q *Queries) setMarks(ctx context.Context, f query.Filter, versions []storage.Group, s *Series) error {
	for server, v := range triage.ReadVersions(versions) {
		for _, name := range v.Names() {
			if previous := v.Previous(name); previous != "" {
				s.Marks = append(s.Marks, Mark{Time: v.Released(name), Server: server, Version: name, Previous: previous})
			}
		}
	}
	if f.Tool != "" {
		c, err := catalogue.Read(ctx, q.Store, f.Server, "")
		if err != nil {
			return err
		}
		for name, forms := range c.Forms {
			for i := 1; i < len(forms) && name.Tool == f.Tool; i++ {
				s.Marks = append(s.Marks, Mark{Time: forms[i].First, Server: name.Server, Version: forms[i].ServerVersion, Tool: name.Tool})
			}
		}
	}
	s.Marks = slices.DeleteFunc(s.Marks, func(m Mark) bool { return m.Time.Before(s.From) || !m.Time.Before(s.To) })
	slices.SortFunc(s.Marks, func(a, b Mark) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Server, b.Server), cmp.Compare(a.Version, b.Version), cmp.Compare(a.Tool, b.Tool))
	})
	s.Marks = s.Marks[max(0, len(s.Marks)-maxMarks):]
	return nil
}
