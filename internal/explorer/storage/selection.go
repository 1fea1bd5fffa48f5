package storage

import (
	"maps"
	"slices"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/search"
)

// Selection picks rows. A row must meet every condition that is set, and a list is met by any of its values.
type Selection struct {
	// From is inclusive and To exclusive. The zero time leaves that end open. Both are whole microseconds.
	From, To time.Time
	// Where gives the values that a dimension may have. The empty string is a value like any other, and an empty
	// list picks nothing.
	Where map[Dimension][]string
	// IDs, CallIDs and Times are the values that those fields may have. Each is ignored if it is empty.
	IDs, CallIDs []string
	Times        []time.Time
	// Tags must all be on the event.
	Tags map[string]string
	// Mask, if it is set, is one of the lines of Row.Redactions.
	Mask string
	// Search, if it is set, must find the event's body. It costs far more than any other condition.
	Search *search.Query
	// Latency, if it is set, picks rows that have a duration whose LatencyBucket is in that range.
	Latency *BucketRange
	// Large picks rows with at least LargeResultTokens output tokens.
	Large bool
	// Looping picks rows that are part of a loop, by LoopCalls, among all the rows of the store.
	Looping bool
}

// BucketRange is the latency buckets from From up to, and without, To.
type BucketRange struct{ From, To int }

// Dimension is a text field of Row that rows are selected and grouped by.
type Dimension int

// The dimensions, each named as its field.
const (
	ByClass Dimension = iota
	ByOutcome
	ByType
	ByServer
	ByServerVersion
	ByTool
	ByClient
	ByClientVersion
	ByErrorGroup
	ByRedactions
	BySession
	ByUser
	// Dimensions is their number.
	Dimensions
)

// Key holds a value for each dimension.
type Key [Dimensions]string

// Key returns the row's value in every dimension.
func (r *Row) Key() Key {
	return Key{
		ByClass: string(r.Class), ByOutcome: string(r.Outcome), ByType: r.Type, ByServer: r.Server, ByServerVersion: r.ServerVersion,
		ByTool: r.Tool, ByClient: r.Client, ByClientVersion: r.ClientVersion, ByErrorGroup: r.ErrorGroup, ByRedactions: r.Redactions,
		BySession: r.Session, ByUser: r.User,
	}
}

// RowQuery asks for rows in the order of their Position, newest first unless OldestFirst is set.
type RowQuery struct {
	Selection
	OldestFirst bool
	// After leaves out the rows up to and including this position, in the order asked for.
	After *Position
	// Limit is at least 1.
	Limit int
}

// With returns a copy in which the dimension has one of these values.
func (s Selection) With(dimension Dimension, values ...string) Selection {
	where := make(map[Dimension][]string, len(s.Where)+1)
	maps.Copy(where, s.Where)
	where[dimension] = values
	s.Where = where
	return s
}

// Ending returns a copy narrowed to those of these outcomes that it allows.
func (s Selection) Ending(values ...string) Selection {
	if allowed, ok := s.Where[ByOutcome]; ok {
		values = slices.DeleteFunc(slices.Clone(values), func(value string) bool { return !slices.Contains(allowed, value) })
	}
	return s.With(ByOutcome, values...)
}

// Between returns a copy narrowed to the times of a group's rows, which spares a store the search for more.
func (s Selection) Between(first, last time.Time) Selection {
	s.From, s.To = first, last.Add(time.Microsecond)
	return s
}
