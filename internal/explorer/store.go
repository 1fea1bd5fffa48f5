package explorer

import (
	"context"
	"io/fs"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/search"
)

// Store keeps entries, and selects and counts them. Its methods may be called at once from many goroutines, and a
// slow read must not hold up a write. Package storetest has the suite that every store must pass.
//
// What a store answers depends only on the set of entries that it holds: never on their order, or on how often one
// was written. It gives each Row back as it was written, but for what Settle changes. Selections and groups see it so, too.
type Store interface {
	StateStore
	// Write keeps entries. Of several with one ID it keeps one. It merges definitions by their key.
	Write(ctx context.Context, entries []*Entry) error
	// Rows returns the selected rows in order.
	Rows(ctx context.Context, q RowQuery) ([]Row, error)
	// Bodies returns the Entry.Body of each of the events that it holds, by ID.
	Bodies(ctx context.Context, ids []string) (map[string][]byte, error)
	// Aggregate returns the groups of each aggregation. They come together so that a store can share work among them.
	Aggregate(ctx context.Context, aggregations ...Aggregation) ([][]Group, error)
	// Definitions returns the definitions of a server's tool, in any order. An empty server or tool stands for all.
	// JSON is filled in only if tool is given.
	Definitions(ctx context.Context, server, tool string) ([]Definition, error)
	// Erase removes the events that name the User and those that are listed as Unnamed, and returns their number.
	// Afterwards nothing of them is left in the store.
	Erase(ctx context.Context, events UserEvents) (int64, error)
	// Backup returns a consistent copy of the store, which the caller must close. A store that is not one file returns
	// an error that wraps errors.ErrUnsupported.
	Backup(ctx context.Context) (fs.File, error)
	// Health describes the store. It must be quick, since pages poll it.
	Health(ctx context.Context) (Health, error)
	Close() error
}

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
	// Looping picks rows that are part of a loop, as Settle finds them among all the rows of the store.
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

// Aggregation asks for the selected rows to be counted in groups. A group without rows is never returned.
type Aggregation struct {
	Selection
	// By are the dimensions to group by. Rows with no session or no user are left out when it has that dimension.
	By []Dimension
	// Step also groups by time, if it is not 0: into spans of this length, counted from the Unix epoch.
	Step time.Duration
	// Latency, Sessions and Users ask for the fields of Group that cost more than the others.
	Latency, Sessions, Users bool

	// Groups are returned in the order of their Rank by Order.
	Order Order
	// After leaves out the groups up to and including this rank. It is not used with Step.
	After *Rank
	// Limit is the greatest number of groups, or 0 for all.
	Limit int
}

// Group is the figures of the rows that share a key.
type Group struct {
	// Key is empty in the dimensions that were not grouped by.
	Key Key
	// Start is the start of the span of time, if the aggregation has a Step.
	Start time.Time

	// Events counts all rows, and the next three those with that outcome.
	Events, Errors, HiddenFailures, FailedTasks int64
	// InputTokens and OutputTokens are sums.
	InputTokens, OutputTokens, MaxOutputTokens int64
	// First and Last are the least and the greatest Row.Time.
	First, Last time.Time

	// Latency counts the rows that have a duration, by LatencyBucket.
	Latency Histogram
	// Sessions and Users count distinct values exactly, without the empty one.
	Sessions, Users int64
}

// Order names the figure by which groups are ranked, greatest first.
type Order int

// The orders.
const (
	OrderEvents Order = iota
	OrderErrors
	// OrderFirst and OrderLast rank by that time, in Unix microseconds.
	OrderFirst
	OrderLast
)

// Health describes a store.
type Health struct {
	// Store is "sqlite" or "clickhouse", and Location its directory or database, with no credential.
	Store    string `json:"store"`
	Location string `json:"location"`
	// Events is the number of events that it holds, and Oldest and Newest are their times.
	Events int64     `json:"events"`
	Oldest time.Time `json:"oldest,omitzero"`
	Newest time.Time `json:"newest,omitzero"`
	// Bytes is the disk that it takes, and MaxBytes its limit, or 0.
	Bytes    int64 `json:"bytes"`
	MaxBytes int64 `json:"max_bytes,omitempty"`
	// Migrating is about how many events of an earlier release have yet to be read by today's rules.
	Migrating int64 `json:"migrating_events,omitempty"`
}
