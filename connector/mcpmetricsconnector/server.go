package mcpmetricsconnector

import (
	"maps"
	"slices"
	"time"

	"github.com/otelcol-agentcat/collector/internal/event"
)

// server holds the series of one MCP server.
type server struct {
	*vocabularies
	series map[labels]*series
}

// series counts the calls of one label set.
type series struct {
	calls int64
	// buckets and seconds cover the calls whose duration is known.
	buckets []uint64
	seconds float64

	firstCall, lastCall time.Time
	// firstPublished is zero until a flush has had the series.
	firstPublished time.Time
}

func newServer(cfg *Config) *server {
	return &server{vocabularies: newVocabularies(cfg), series: map[labels]*series{}}
}

func (s *server) count(r *event.Record, now time.Time) {
	key := s.fit(s.labelsOf(r, now))
	counts := s.series[key]
	if counts == nil {
		counts = &series{buckets: make([]uint64, len(s.cfg.Buckets)+1), firstCall: now}
		s.series[key] = counts
	}
	counts.calls++
	counts.lastCall = now
	if r.Duration != nil {
		bucket, _ := slices.BinarySearch(s.cfg.Buckets, *r.Duration)
		counts.buckets[bucket]++
		counts.seconds += r.Duration.Seconds()
	}
}

// fit bounds the combinations of labels. The last step needs no limit: it has three series at most for each tool.
func (s *server) fit(l labels) labels {
	if s.series[l] != nil || len(s.series) < s.cfg.Limits.Series {
		return l
	}
	l = l.withoutCaller()
	if s.series[l] != nil || len(s.series) < 2*s.cfg.Limits.Series {
		return l
	}
	return l.outcomeOnly()
}

// expire forgets what has had no call since then.
func (s *server) expire(since time.Time) {
	maps.DeleteFunc(s.series, func(_ labels, counts *series) bool { return counts.lastCall.Before(since) })
	for _, values := range s.all {
		maps.DeleteFunc(values.lastCall, func(_ string, last time.Time) bool { return last.Before(since) })
	}
}
