// Package storage is the contract between the explorer and its stores.
//
// [NewEntry] works out all that can be known from one event alone. A [Store] keeps entries, and can select and count them.
// It knows nothing of what the figures mean, so every store gives the same answers.
package storage

import (
	"context"
	"io/fs"
	"time"
)

// Store keeps entries, and selects and counts them. Its methods may be called at once from many goroutines, and a
// slow read must not hold up a write. Package storetest has the suite that every store must pass.
//
// What a store answers depends only on the set of entries that it holds: never on their order, or on how often one
// was written. It gives each Row back as it was written, but for what rules.go changes. Selections and groups see it so, too.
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

// UserEvents are a user's events: what an export of the user holds, and what an erasure removes.
//
// An event that names a user is that user's alone. One that names nobody is theirs if its call names only them, such as
// the outcome of their task. If its call names nobody either, it is theirs if its session names only them.
type UserEvents struct {
	User string
	// Named counts the events that name the user.
	Named int64
	// Unnamed are the IDs of the others. An event comes before the one through which it was found, so that an erasure
	// that goes in this order can be repeated if it breaks off.
	Unnamed []string
}

// Count returns the number of events.
func (u UserEvents) Count() int64 { return u.Named + int64(len(u.Unnamed)) }
