package explorer

import (
	"cmp"
	"context"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/triage"
)

// Status is the state of the explorer, for a banner and a footer.
type Status struct {
	storage.Health
	// Problem says in a sentence why the store cannot be read or written, and is empty while all is well.
	Problem string `json:"problem,omitempty"`
	// RetentionHours is how long events are kept, or 0 for ever.
	RetentionHours float64 `json:"retention_hours"`
	ReadOnly       bool    `json:"read_only"`
}

// Choices are the values that a filter's menus offer, the most frequent first.
type Choices struct {
	Servers []string `json:"servers"`
	Clients []string `json:"clients"`
	Tools   []string `json:"tools"`
}

// Options are the settings of Queries.
type Options struct {
	ReadOnly bool
	// Retention is only reported. The store applies it.
	Retention time.Duration
	// Timeout limits each query. Zero means 20 seconds.
	Timeout time.Duration
	// Now is the clock. Nil means time.Now.
	Now func() time.Time
	// Problem returns why writes fail at present, or nil. It may be nil.
	Problem func() error
	// Erased is told of each erasure, with the context of the request that asked for it. It may be nil.
	Erased func(ctx context.Context, events int64, err error)
	// Marked may be nil.
	Marked triage.MarkFunc
}

// Queries answers every question of the explorer from a store. It is safe for concurrent use.
type Queries struct {
	query.Reader
	*triage.Queries
	opts Options
}

// New returns the queries over a store.
func New(store storage.Store, opts Options) *Queries {
	reader := query.Reader{Store: store, Timeout: cmp.Or(opts.Timeout, 20*time.Second), Now: opts.Now}
	if reader.Now == nil {
		reader.Now = time.Now
	}
	return &Queries{Reader: reader, Queries: triage.New(reader, opts.ReadOnly, opts.Marked), opts: opts}
}

// Status describes the store. It does not fail: what is wrong is in Problem.
func (q *Queries) Status(ctx context.Context) Status {
	health, err := query.Ask(ctx, q.Reader, query.Filter{}, q.Store.Health)
	if err == nil && q.opts.Problem != nil {
		err = q.opts.Problem()
	}
	status := Status{Health: health, RetentionHours: q.opts.Retention.Hours(), ReadOnly: q.opts.ReadOnly}
	if err != nil {
		status.Problem = err.Error()
	}
	return status
}

// maxChoices is as many as a menu can usefully have.
const maxChoices = 200

// Choices returns the values for a filter's menus, from the filter's time range and server.
func (q *Queries) Choices(ctx context.Context, f query.Filter) (Choices, error) {
	return query.Ask(ctx, q.Reader, f, func(ctx context.Context) (Choices, error) {
		all, ofServer := query.Filter{From: f.From, To: f.To}.Calls(), query.Filter{From: f.From, To: f.To, Server: f.Server}.Calls()
		groups, err := q.Store.Aggregate(ctx, storage.CountsBy(all, storage.ByServer),
			storage.CountsBy(ofServer, storage.ByClient), storage.CountsBy(ofServer, storage.ByTool))
		if err != nil {
			return Choices{}, err
		}
		names := func(groups []storage.Group, dimension storage.Dimension) []string {
			names := []string{}
			for i := range groups {
				if name := groups[i].Key[dimension]; name != "" && len(names) < maxChoices {
					names = append(names, name)
				}
			}
			return names
		}
		return Choices{
			Servers: names(groups[0], storage.ByServer), Clients: names(groups[1], storage.ByClient), Tools: names(groups[2], storage.ByTool),
		}, nil
	})
}
