package pages

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
)

// chart is a plot with its axes. Positions are percentages of the plot, so it fits any width and its text keeps its size.
type chart struct {
	Name string
	// Grid is the vertical axis, and Ticks the horizontal one.
	Grid  []label
	Ticks []label
	Bars  []box
	Lines []line
	Marks []label
	// Targets are the columns that show their values on hover and focus.
	Targets []target
	// From, To and TickStep are in Unix milliseconds, on a chart over time. The script moves its ticks to the reader's zone.
	From, To, TickStep int64

	columns int
	top     float64
}

// position is a percentage.
type position float64

func (p position) String() string { return fmt.Sprintf("%.2f%%", float64(p)) }

type label struct {
	At   position
	Text string
	// Time is that of a tick, in Unix milliseconds.
	Time int64
}

// Outside reports whether the label is off the plot.
func (l label) Outside() bool { return l.At < 0 || l.At > 100 }

type box struct {
	Class               string
	X, Y, Width, Height position
}

type line struct{ Class, Path string }

type target struct {
	X, Width position
	// Text has a heading, and then a line for each "name: value".
	Text string
	// Link lists the column's rows. An empty column has none.
	Link *link
	// From and To are in Unix milliseconds, on a chart over time.
	From, To int64
}

// newChart makes the vertical axis: round steps, no finer than least, that reach the greatest value.
func newChart(name string, columns int, greatest, least float64, format func(float64) string) *chart {
	const gridLines = 3
	rough := max(greatest/gridLines, least)
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if step*factor >= rough {
			step *= factor
			break
		}
	}
	steps := max(math.Ceil(greatest/step), 1)
	c := &chart{Name: name, columns: columns, top: steps * step}
	c.Grid = append(c.Grid, label{At: c.y(0), Text: "0"})
	for i := 1.0; i <= steps; i++ {
		c.Grid = append(c.Grid, label{At: c.y(i * step), Text: format(i * step)})
	}
	return c
}

func (c *chart) x(column float64) position { return position(100 * column / float64(c.columns)) }
func (c *chart) y(value float64) position  { return position(100 - 100*value/c.top) }

// addBar draws a value on top of base.
func (c *chart) addBar(class string, column int, base, value float64) {
	if value == 0 {
		return
	}
	// A lone bar must not fill the plot, and a small one must still show.
	width, height := min(c.x(0.76), 8), max(c.y(base)-c.y(base+value), 1)
	c.Bars = append(c.Bars, box{class, c.x(float64(column)+0.5) - width/2, c.y(base) - height, width, height})
}

// addLine joins the values, and passes over those that are NaN.
func (c *chart) addLine(class string, values []float64) {
	var points []string
	for column, value := range values {
		if !math.IsNaN(value) {
			points = append(points, fmt.Sprintf("%.2f %.2f", float64(c.x(float64(column)+0.5)), float64(c.y(value))))
		}
	}
	switch len(points) {
	case 0:
	case 1:
		c.Lines = append(c.Lines, line{class + " lone", "M" + points[0] + "h0"})
	default:
		c.Lines = append(c.Lines, line{class, "M" + strings.Join(points, "L")})
	}
}

// addArea fills the steps under the values.
func (c *chart) addArea(class string, values []float64) {
	if len(values) == 0 {
		return
	}
	var path strings.Builder
	for column, value := range values {
		fmt.Fprintf(&path, "V%.2fH%.2f", float64(c.y(value)), float64(c.x(float64(column+1))))
	}
	c.Lines = append(c.Lines, line{class, "M0 100" + path.String() + "V100Z"})
}

var tickSteps = []time.Duration{
	time.Minute, 2 * time.Minute, 5 * time.Minute, 15 * time.Minute, 30 * time.Minute, time.Hour, 2 * time.Hour, 3 * time.Hour,
	6 * time.Hour, 12 * time.Hour, day, 2 * day, 4 * day, 7 * day, 14 * day, 30 * day, 90 * day, 365 * day, 10 * 365 * day, 60 * 365 * day,
}

// setTimeAxis puts ticks at round times. One more at each end may come into view in the reader's zone.
func (c *chart) setTimeAxis(from, to time.Time) {
	const maxTicks = 5
	c.From, c.To = from.UnixMilli(), to.UnixMilli()
	for _, step := range tickSteps {
		if c.TickStep = step.Milliseconds(); c.To-c.From <= maxTicks*c.TickStep {
			break
		}
	}
	for at := c.From - c.From%c.TickStep - c.TickStep; at <= c.To+c.TickStep; at += c.TickStep {
		t, layout := time.UnixMilli(at).UTC(), "15:04"
		switch {
		case c.TickStep >= (90 * day).Milliseconds():
			layout = "Jan 2006"
		case at%day.Milliseconds() == 0:
			layout = "Jan 2"
		}
		c.Ticks = append(c.Ticks, label{c.at(t), t.Format(layout), at})
	}
}

func (c *chart) at(t time.Time) position {
	return position(100 * float64(t.UnixMilli()-c.From) / float64(c.To-c.From))
}

// addMarks draws a line at each moment. It has its text only where that does not run into the one before.
func (c *chart) addMarks(marks []explorer.Mark) {
	const room = 15
	var versions []string
	for _, m := range marks {
		versions = append(versions, m.Version, m.Previous)
	}
	for _, m := range marks {
		mark := label{At: c.at(m.Time), Text: markLabel(m.Version, versions)}
		for _, other := range c.Marks {
			if other.Text != "" && mark.At-other.At < room {
				mark.Text = ""
			}
		}
		c.Marks = append(c.Marks, mark)
	}
}

// markLabel shortens a version to its start, or else to its end, so that it reads like no other of all on the chart.
// If both would, there is no label, and the step's own text names the version.
func markLabel(version string, all []string) string {
	const width = 10
	letters := []rune(version)
	if len(letters) <= width {
		return cmp.Or(version, "changed")
	}
	isUnique := func(has func(version, part string) bool, part string) bool {
		return !slices.ContainsFunc(all, func(other string) bool { return other != version && has(other, part) })
	}
	switch start, end := string(letters[:width-1]), string(letters[len(letters)-width+1:]); {
	case isUnique(strings.HasPrefix, start):
		return start + "…"
	case isUnique(strings.HasSuffix, end):
		return "…" + end
	}
	return ""
}

func markText(m explorer.Mark) string {
	text := "Release: " + cut(40, m.Server) + " " + cut(40, m.Version)
	if m.Tool != "" {
		text = "New definition: " + cut(40, m.Tool)
	}
	return strings.Join(strings.Fields(text), " ")
}

// addSteps adds the time axis of a series, its marks, and a target for each step. describe returns a step's exact
// values, and whether rows has any in it. The first and the last step count only what the filter lets in.
func (c *chart) addSteps(s *explorer.Series, f query.Filter, rows link, describe func(i int) (values []string, hasRows bool)) {
	step := time.Duration(s.StepSeconds) * time.Second
	c.setTimeAxis(s.Points[0].Start, s.Points[len(s.Points)-1].Start.Add(step))
	c.addMarks(s.Marks)
	for i, p := range s.Points {
		from, to := p.Start, p.Start.Add(step)
		if from.Before(f.From) {
			from = f.From
		}
		if !f.To.IsZero() && to.After(f.To) {
			to = f.To
		}
		values, hasRows := describe(i)
		lines := append([]string{from.UTC().Format("Jan 2, 15:04") + " – " + to.UTC().Format("Jan 2, 15:04 UTC")}, values...)
		for _, m := range s.Marks {
			if !m.Time.Before(from) && m.Time.Before(to) {
				lines = append(lines, markText(m))
			}
		}
		t := target{X: c.x(float64(i)), Width: c.x(1), Text: strings.Join(lines, "\n"), From: from.UnixMilli(), To: to.UnixMilli()}
		if hasRows {
			t.Link = new(rows.between(from, to))
		}
		c.Targets = append(c.Targets, t)
	}
}
