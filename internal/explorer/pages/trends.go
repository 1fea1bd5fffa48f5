package pages

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// trends are calls, errors, latency and sessions over time, against the period before.
type trends struct {
	explorer.Overview
	Series explorer.Series
	// recent is what is compared with its period before: the page's own range, or the last day if that has no start.
	recent explorer.Overview
	view   *view
}

func (t *trends) load(ctx context.Context) error {
	v := t.view
	err := query.InParallel(ctx,
		func(ctx context.Context) (err error) { t.Overview, err = v.queries.Overview(ctx, v.Filter); return err },
		func(ctx context.Context) (err error) { t.Series, err = v.queries.Series(ctx, v.Filter); return err },
		func(ctx context.Context) (err error) {
			if f := v.Filter; f.From.IsZero() && f.To.IsZero() {
				f.From, f.To = v.last(day)
				t.recent, err = v.queries.Overview(ctx, f)
			}
			return err
		},
	)
	if t.Previous != nil {
		t.recent = t.Overview
	}
	// A period without a call is nothing to compare with.
	if !slices.ContainsFunc(t.Series.Previous, func(p explorer.Point) bool { return p.Calls > 0 }) {
		t.Series.Previous = nil
	}
	return err
}

// measure is one figure of a chart.
type measure struct {
	Name, Class string
	of          func(storage.Figures) float64
}

var (
	callsMeasure    = measure{"Calls", "primary", func(f storage.Figures) float64 { return float64(f.Calls) }}
	sessionsMeasure = measure{"Sessions", "primary", func(f storage.Figures) float64 { return float64(f.Sessions) }}
	errorsMeasure   = measure{"Errors", "error", func(f storage.Figures) float64 { return float64(f.Errors) }}
	hiddenMeasure   = measure{"Hidden failures", "hidden_failure", func(f storage.Figures) float64 { return float64(f.HiddenFailures) }}
	tasksMeasure    = measure{"Failed tasks", "failed_task", func(f storage.Figures) float64 { return float64(f.FailedTasks) }}
	p95Measure      = measure{"p95", "primary", func(f storage.Figures) float64 { return timed(f.P95MS) }}
	p50Measure      = measure{"p50", "secondary", func(f storage.Figures) float64 { return timed(f.P50MS) }}
)

// timed tells a step without a timed call from a quick one.
func timed(ms float64) float64 { return cmp.Or(ms, math.NaN()) }

func whole(n float64) string { return count(int64(n)) }

// tile is a figure with its chart.
type tile struct {
	Title, Figure string
	Link          link
	// Notes are further figures, each with a link to its rows.
	Notes  []menuItem
	Change *change
	Legend []measure
	Chart  *chart
}

// change is a figure against the period before. It is not called worse or better: findings judge that, on evidence.
type change struct {
	Text, Against, Detail string
}

// Tiles returns the four tiles.
func (t *trends) Tiles() []tile {
	v := t.view
	calls, sessions := v.Calls(), v.Calls().To("sessions")
	tiles := []tile{
		{
			Title: "Calls", Figure: count(t.Calls), Link: calls, Change: t.change(callsMeasure.of, whole),
			Chart: t.bars("Calls", calls, callsMeasure),
		},
		t.FailureTile(),
		{
			Title: "Latency, p95", Figure: "–", Link: calls.Slower(t.P95MS), Change: t.change(p95Measure.of, milliseconds),
			Legend: []measure{p95Measure, p50Measure}, Chart: t.latency(calls),
		},
		{
			Title: "Sessions", Figure: count(t.Sessions), Link: sessions, Change: t.change(sessionsMeasure.of, whole),
			Chart: t.bars("Sessions", sessions, sessionsMeasure),
		},
	}
	if t.P95MS > 0 {
		tiles[2].Figure, tiles[2].Notes = milliseconds(t.P95MS), []menuItem{{Label: "p50 " + milliseconds(t.P50MS), Link: calls.Slower(t.P50MS)}}
	}
	if t.Users > 0 && v.Filter.User == "" {
		tiles[3].Notes = []menuItem{{Label: counted(t.Users, "user"), Link: v.Calls().To("users")}}
	}
	return tiles
}

// FailureTile returns the tile of calls that failed in any way.
func (t *trends) FailureTile() tile {
	failures := t.view.Calls().With("outcome", cmp.Or(t.view.Filter.Outcome, query.AnyFailure))
	kinds := slices.DeleteFunc([]measure{errorsMeasure, hiddenMeasure, tasksMeasure}, func(m measure) bool { return m.of(t.Figures) == 0 })
	if len(kinds) == 0 {
		kinds = []measure{errorsMeasure}
	}
	tile := tile{
		Title: "Failed calls", Figure: count(t.Failures()), Link: failures, Legend: kinds, Chart: t.bars("Failed calls", failures, kinds...),
		Change: t.change(func(f storage.Figures) float64 { return float64(f.Failures()) }, whole),
	}
	if f := t.view.Filter; f.Outcome == "" && f.ErrorGroup == "" {
		base := " of calls"
		if f.Query != "" || f.Only != "" || f.Mask != "" || f.MinMS+f.MaxMS > 0 {
			base = " of the matching calls"
		}
		tile.Notes = []menuItem{{Label: percent(t.FailureRate()) + base, Link: t.view.Scope.To("errors")}}
		if tile.Change = t.change(storage.Figures.FailureRate, percent); tile.Change != nil {
			tile.Change.Text = "Rate " + strings.ToLower(tile.Change.Text)
		}
	}
	return tile
}

func (t *trends) change(of func(storage.Figures) float64, format func(float64) string) *change {
	if t.recent.Previous == nil || t.recent.Previous.Calls == 0 || t.recent.Calls == 0 {
		return nil
	}
	now, before := of(t.recent.Figures), of(*t.recent.Previous)
	if math.IsNaN(now + before) {
		return nil
	}
	c := &change{Against: "on the period before", Detail: format(before) + " → " + format(now)}
	if t.Previous == nil {
		c.Against = "in the last 24 h"
	}
	ratio := now/before - 1
	switch {
	case now == before || math.Abs(ratio) < 0.005:
		c.Text = "Steady"
		return c
	case before == 0:
		c.Text = "↑ from 0"
	case ratio >= 1:
		c.Text = "↑ " + strings.TrimSuffix(fmt.Sprintf("%.1f", now/before), ".0") + "×"
	case ratio > 0:
		c.Text = fmt.Sprintf("↑ %.0f%%", 100*ratio)
	case ratio < -0.99:
		c.Text = "↓ " + percent(-ratio)
	default:
		c.Text = fmt.Sprintf("↓ %.0f%%", -100*ratio)
	}
	return c
}

// sums adds up the measures at each point.
func sums(points []explorer.Point, measures ...measure) []float64 {
	values := make([]float64, len(points))
	for i := range points {
		for _, m := range measures {
			values[i] += m.of(points[i].Figures)
		}
	}
	return values
}

func greatest(values ...[]float64) (top float64) {
	for _, value := range slices.Concat(values...) {
		if value > top {
			top = value
		}
	}
	return top
}

// bars stacks the measures.
func (t *trends) bars(name string, rows link, measures ...measure) *chart {
	points, before := t.Series.Points, sums(t.Series.Previous, measures...)
	c := newChart(name, len(points), greatest(sums(points, measures...), before), 1, compact)
	for i := range points {
		base := 0.0
		for _, m := range measures {
			c.addBar(m.Class, i, base, m.of(points[i].Figures))
			base += m.of(points[i].Figures)
		}
	}
	c.addArea("previous area", before)
	return t.overTime(c, rows, measures, before, whole)
}

func (t *trends) latency(rows link) *chart {
	if t.P95MS == 0 {
		return nil
	}
	p95, before := sums(t.Series.Points, p95Measure), sums(t.Series.Previous, p95Measure)
	c := newChart("Latency", len(p95), greatest(p95, before), 0.01, milliseconds)
	c.addLine("previous", before)
	c.addLine(p50Measure.Class, sums(t.Series.Points, p50Measure))
	c.addLine(p95Measure.Class, p95)
	return t.overTime(c, rows, []measure{p95Measure, p50Measure}, before, func(ms float64) string {
		if math.IsNaN(ms) {
			return "–"
		}
		return milliseconds(ms)
	})
}

// overTime adds the time axis, the marks and each step's exact values.
func (t *trends) overTime(c *chart, rows link, measures []measure, before []float64, format func(float64) string) *chart {
	points := t.Series.Points
	if len(points) == 0 {
		return nil
	}
	c.addSteps(&t.Series, t.view.Filter, rows, func(i int) (values []string, hasRows bool) {
		for _, m := range measures {
			values = append(values, m.Name+": "+format(m.of(points[i].Figures)))
		}
		if i < len(before) {
			values = append(values, "Period before: "+format(before[i]))
		}
		return values, sums(points[i:i+1], measures...)[0] > 0
	})
	return c
}

// Future lists the calls that the charts leave out.
func (t *trends) Future() link {
	return t.view.Calls().AllTime().With("from", t.Series.To.UTC().Format(time.RFC3339Nano))
}

// ShowsDefinitions reports whether a mark may stand for a tool's new definition.
func (t *trends) ShowsDefinitions() bool { return t.view.Filter.Tool != "" }
