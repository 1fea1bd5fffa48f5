package explorer

import (
	"maps"
	"slices"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/search"
)

// selection returns the events of every class that the filter picks.
func (f Filter) selection() Selection {
	s := Selection{
		From: ceilMicrosecond(f.From), To: ceilMicrosecond(f.To), Where: map[Dimension][]string{},
		Tags: f.Tags, Mask: f.Mask, Search: search.Parse(f.Query), Large: f.Only == OnlyLarge, Looping: f.Only == OnlyLoops,
	}
	for dimension, value := range map[Dimension]string{
		ByServer: f.Server, ByServerVersion: f.ServerVersion, ByTool: f.Tool, ByClient: f.Client, ByClientVersion: f.ClientVersion,
		ByUser: f.User, BySession: f.Session, ByErrorGroup: f.ErrorGroup, ByType: f.Type, ByClass: f.Class,
	} {
		if value != "" {
			s.Where[dimension] = []string{rowText(exactValue(value))}
		}
	}
	if f.Outcome != "" {
		s.Where[ByOutcome] = filterOutcomes[f.Outcome]
	}
	if f.MinMS > 0 || f.MaxMS > 0 {
		s.Latency = &BucketRange{From: bucketFrom(f.MinMS), To: LatencyBuckets}
		if f.MaxMS > 0 {
			s.Latency.To = bucketFrom(f.MaxMS)
		}
	}
	return s
}

// calls returns the calls that the filter picks, whatever class it names.
func (f Filter) calls() Selection { return f.selection().with(ByClass, string(ClassCall)) }

// anyOutcome returns the calls that a rate is of: the filter without the conditions on how a call went and what it says.
func (f Filter) anyOutcome() Filter {
	f.Outcome, f.ErrorGroup, f.Only, f.Query, f.Mask, f.MinMS, f.MaxMS = "", "", "", "", "", 0, 0
	return f
}

// forTool returns the filter narrowed to the calls of one tool.
func (f Filter) forTool(name ToolName) Filter {
	f.Server, f.Tool, f.Class = name.Server, name.Tool, string(ClassCall)
	return f
}

// narrowsCalls reports whether the filter picks some of a tool's calls by more than their time.
func (f Filter) narrowsCalls() bool {
	f.From, f.To, f.Server, f.ServerVersion, f.Tool, f.Class = time.Time{}, time.Time{}, "", "", "", ""
	return len(f.Values()) > 0
}

// ceilMicrosecond rounds a bound so that it parts stored times where the exact one would.
func ceilMicrosecond(t time.Time) time.Time {
	return t.Add(time.Microsecond - 1).Truncate(time.Microsecond)
}

// with returns a copy in which the dimension has one of these values.
func (s Selection) with(dimension Dimension, values ...string) Selection {
	where := make(map[Dimension][]string, len(s.Where)+1)
	maps.Copy(where, s.Where)
	where[dimension] = values
	s.Where = where
	return s
}

// ending returns a copy narrowed to those of these outcomes that it allows.
func (s Selection) ending(values ...string) Selection {
	if allowed, ok := s.Where[ByOutcome]; ok {
		values = slices.DeleteFunc(slices.Clone(values), func(value string) bool { return !slices.Contains(allowed, value) })
	}
	return s.with(ByOutcome, values...)
}

// between returns a copy narrowed to the times of a group's rows, which spares a store the search for more.
func (s Selection) between(first, last time.Time) Selection {
	s.From, s.To = first, last.Add(time.Microsecond)
	return s
}

// distinct returns the sorted values that field gives, without the empty one.
func distinct[T any](items []T, field func(*T) string) []string {
	values := make([]string, 0, len(items))
	for i := range items {
		if value := field(&items[i]); value != "" {
			values = append(values, value)
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}
