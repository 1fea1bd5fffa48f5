package explorer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/otelcol-agentcat/collector/internal/findings"
)

// Status is the state of the explorer, for a banner and a footer.
type Status struct {
	Health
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

// Errors of queries, besides *ParameterError. Any other error means that the store failed or took too long, and
// its text is fit to show.
var (
	ErrNotFound = errors.New("not found")
	ErrReadOnly = errors.New("this explorer is read-only: set read_only to false to erase users or to close findings")
)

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
	// Marked is told in the same way of each status that a person sets. It may be nil.
	Marked func(ctx context.Context, id string, status findings.Status, err error)
}

// Queries answers every question of the explorer from a store. It is safe for concurrent use.
type Queries struct {
	store Store
	opts  Options
	// These remember the costly parts of findings about listings.
	linted    *lru.Cache[string, linted]
	breakages *lru.Cache[string, *Breakage]
}

// New returns the queries over a store.
func New(store Store, opts Options) *Queries {
	opts.Timeout = cmp.Or(opts.Timeout, 20*time.Second)
	if opts.Now == nil {
		opts.Now = time.Now
	}
	q := &Queries{store: store, opts: opts}
	// Only a size that is not positive is an error.
	q.linted, _ = lru.New[string, linted](maxLinted)
	q.breakages, _ = lru.New[string, *Breakage](maxBreakages)
	return q
}

// ask checks the filter, and runs a query within the time limit.
func ask[T any](ctx context.Context, q *Queries, f Filter, query func(context.Context) (T, error)) (answer T, err error) {
	if err := f.Validate(); err != nil {
		return answer, err
	}
	ctx, cancel := context.WithTimeout(ctx, q.opts.Timeout)
	defer cancel()
	if answer, err = query(ctx); err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("the query took more than %s, so try a shorter time range: %w", q.opts.Timeout, ctx.Err())
	}
	return answer, err
}

// Status describes the store. It does not fail: what is wrong is in Problem.
func (q *Queries) Status(ctx context.Context) Status {
	health, err := ask(ctx, q, Filter{}, q.store.Health)
	if err == nil && q.opts.Problem != nil {
		err = q.opts.Problem()
	}
	status := Status{Health: health, RetentionHours: q.opts.Retention.Hours(), ReadOnly: q.opts.ReadOnly}
	if err != nil {
		status.Problem = err.Error()
	}
	return status
}

// ReadOnly reports whether erasure and changes of status are refused.
func (q *Queries) ReadOnly() bool { return q.opts.ReadOnly }

// maxChoices is as many as a menu can usefully have.
const maxChoices = 200

// Choices returns the values for a filter's menus, from the filter's time range and server.
func (q *Queries) Choices(ctx context.Context, f Filter) (Choices, error) {
	return ask(ctx, q, f, func(ctx context.Context) (Choices, error) {
		all, ofServer := Filter{From: f.From, To: f.To}.calls(), Filter{From: f.From, To: f.To, Server: f.Server}.calls()
		groups, err := q.store.Aggregate(ctx, countsBy(all, ByServer), countsBy(ofServer, ByClient), countsBy(ofServer, ByTool))
		if err != nil {
			return Choices{}, err
		}
		names := func(groups []Group, dimension Dimension) []string {
			names := []string{}
			for i := range groups {
				if name := groups[i].Key[dimension]; name != "" && len(names) < maxChoices {
					names = append(names, name)
				}
			}
			return names
		}
		return Choices{Servers: names(groups[0], ByServer), Clients: names(groups[1], ByClient), Tools: names(groups[2], ByTool)}, nil
	})
}
