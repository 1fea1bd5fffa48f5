package query

import (
	"slices"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/search"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// Selection returns the events of every class that the filter picks.
func (f Filter) Selection() storage.Selection {
	s := storage.Selection{
		From: CeilMicrosecond(f.From), To: CeilMicrosecond(f.To), Where: map[storage.Dimension][]string{},
		Tags: f.Tags, Mask: f.Mask, Search: search.Parse(f.Query), Large: f.Only == OnlyLarge, Looping: f.Only == OnlyLoops,
	}
	for dimension, value := range map[storage.Dimension]string{
		storage.ByServer: f.Server, storage.ByServerVersion: f.ServerVersion, storage.ByTool: f.Tool,
		storage.ByClient: f.Client, storage.ByClientVersion: f.ClientVersion,
		storage.ByUser: f.User, storage.BySession: f.Session, storage.ByErrorGroup: f.ErrorGroup, storage.ByType: f.Type, storage.ByClass: f.Class,
	} {
		if value != "" {
			s.Where[dimension] = []string{storage.RowText(ExactValue(value))}
		}
	}
	if f.Outcome != "" {
		s.Where[storage.ByOutcome] = FilterOutcomes[f.Outcome]
	}
	if f.MinMS > 0 || f.MaxMS > 0 {
		s.Latency = &storage.BucketRange{From: storage.BucketFrom(f.MinMS), To: storage.LatencyBuckets}
		if f.MaxMS > 0 {
			s.Latency.To = storage.BucketFrom(f.MaxMS)
		}
	}
	return s
}

// Calls returns the calls that the filter picks, whatever class it names.
func (f Filter) Calls() storage.Selection {
	return f.Selection().With(storage.ByClass, string(storage.ClassCall))
}

// AnyOutcome returns the calls that a rate is of: the filter without the conditions on how a call went and what it says.
func (f Filter) AnyOutcome() Filter {
	f.Outcome, f.ErrorGroup, f.Only, f.Query, f.Mask, f.MinMS, f.MaxMS = "", "", "", "", "", 0, 0
	return f
}

// ForTool returns the filter narrowed to the calls of one tool.
func (f Filter) ForTool(name storage.ToolName) Filter {
	f.Server, f.Tool, f.Class = name.Server, name.Tool, string(storage.ClassCall)
	return f
}

// NarrowsCalls reports whether the filter picks some of a tool's calls by more than their time.
func (f Filter) NarrowsCalls() bool {
	f.From, f.To, f.Server, f.ServerVersion, f.Tool, f.Class = time.Time{}, time.Time{}, "", "", "", ""
	return len(f.Values()) > 0
}

// CeilMicrosecond rounds a bound so that it parts stored times where the exact one would.
func CeilMicrosecond(t time.Time) time.Time {
	return t.Add(time.Microsecond - 1).Truncate(time.Microsecond)
}

// Distinct returns the sorted values that field gives, without the empty one.
func Distinct[T any](items []T, field func(*T) string) []string {
	values := make([]string, 0, len(items))
	for i := range items {
		if value := field(&items[i]); value != "" {
			values = append(values, value)
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}
