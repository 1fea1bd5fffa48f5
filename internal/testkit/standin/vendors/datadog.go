package vendors

import (
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
)

// Datadog stands in for Datadog's intakes of logs and of metrics.
type Datadog struct {
	Intake
	key    string
	logs   []JSON
	points map[point]float64
}

type point struct {
	metric, tags string
	second       int64
}

// NewDatadog starts a stand-in that takes one API key.
func NewDatadog(key string) *Datadog {
	d := &Datadog{key: key, points: map[point]float64{}}
	d.start(http.StatusAccepted, map[string]route{"POST /api/v2/logs": d.takeLogs, "POST /api/v1/series": d.takeSeries})
	return d
}

// Logs returns the logs that were kept. Datadog does not merge repeats.
func (d *Datadog) Logs() []JSON { return snapshot(&d.Intake, &d.logs) }

// Sum adds up the points of a metric's series that have all the tags, which are in lower case.
func (d *Datadog) Sum(metric string, tags ...string) (sum float64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for p, value := range d.points {
		has := strings.Split(p.tags, ",")
		if p.metric == metric && !slices.ContainsFunc(tags, func(tag string) bool { return !slices.Contains(has, tag) }) {
			sum += value
		}
	}
	return sum
}

func (d *Datadog) check(r *http.Request, size, limit int) *fault {
	switch {
	case r.Header.Get("DD-API-KEY") != d.key:
		return &fault{http.StatusForbidden, "wrong API key"}
	case r.Header.Get("Content-Type") != "application/json":
		return &fault{http.StatusBadRequest, "wrong content type"}
	case size > limit:
		return &fault{http.StatusRequestEntityTooLarge, "the request is too large"}
	}
	return nil
}

func (d *Datadog) takeLogs(r *http.Request, body []byte) *fault {
	if f := d.check(r, len(body), 5_000_000); f != nil {
		return f
	}
	var logs []JSON
	if err := json.Unmarshal(body, &logs); err != nil || len(logs) > 1000 {
		return &fault{http.StatusBadRequest, "not an array of at most 1,000 logs"}
	}
	for _, raw := range logs {
		var log struct {
			Timestamp int64  `json:"timestamp"`
			Tags      string `json:"ddtags"`
		}
		switch err := json.Unmarshal(raw, &log); {
		case err != nil || len(raw) > 1_000_000:
			return &fault{http.StatusAccepted, "a log is malformed or too large"}
		case time.Since(time.UnixMilli(log.Timestamp)) > 18*time.Hour:
			return &fault{http.StatusAccepted, "a log is too old"}
		case slices.ContainsFunc(strings.Split(log.Tags, ","), badDatadogTag):
			return &fault{http.StatusAccepted, "a log has a broken tag"}
		}
		d.logs = append(d.logs, raw)
	}
	return nil
}

func (d *Datadog) takeSeries(r *http.Request, body []byte) *fault {
	if f := d.check(r, len(body), 512_000); f != nil {
		return f
	}
	var payload struct {
		Series []struct {
			Metric string       `json:"metric"`
			Type   string       `json:"type"`
			Points [][2]float64 `json:"points"`
			Tags   []string     `json:"tags"`
		} `json:"series"`
	}
	if err := json.Unmarshal(body, &payload); err != nil || len(payload.Series) == 0 {
		return &fault{http.StatusBadRequest, "no series"}
	}
	for _, series := range payload.Series {
		// A series without a type is taken for a gauge, whose points are averaged. A rate would need an interval.
		if series.Type != "count" && series.Type != "gauge" || strings.HasSuffix(series.Metric, ".count") != (series.Type == "count") {
			return &fault{http.StatusAccepted, "a series has the wrong type"}
		}
		if slices.ContainsFunc(series.Tags, badDatadogTag) {
			return &fault{http.StatusAccepted, "a series has a broken tag"}
		}
		tags := strings.ToLower(strings.Join(slices.Sorted(slices.Values(series.Tags)), ","))
		for _, p := range series.Points {
			if age := time.Since(time.Unix(int64(p[0]), 0)); age > time.Hour || age < -10*time.Minute {
				return &fault{http.StatusAccepted, "a point is out of the time range"}
			}
			// The later point of a second replaces the earlier.
			d.points[point{series.Metric, tags, int64(p[0])}] = p[1]
		}
	}
	return nil
}

func badDatadogTag(tag string) bool {
	return utf8.RuneCountInString(tag) > 200 || !strings.Contains(tag, ":") || strings.ContainsAny(tag, ",\n")
}
