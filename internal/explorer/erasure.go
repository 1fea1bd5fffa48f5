package explorer

import (
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// searchPage is how many sessions or calls one step of the search for a user's events takes.
const searchPage = 5000

// UserEvents finds a user's events. The time limit applies to each step.
func (q *Queries) UserEvents(ctx context.Context, id string) (storage.UserEvents, error) {
	if id == "" {
		return storage.UserEvents{}, &query.ParameterError{Parameter: "id", Reason: "must name a user"}
	}
	found := storage.UserEvents{User: storage.RowText(id)}
	sessions, calls := map[string]bool{}, map[string]bool{}
	for r, err := range q.allRows(ctx, storage.Selection{}.With(storage.ByUser, found.User)) {
		if err != nil {
			return storage.UserEvents{}, err
		}
		found.Named++
		sessions[r.Session], calls[r.CallID] = true, true
	}

	var inSessions []string
	for some := range slices.Chunk(nonEmpty(sessions), searchPage) {
		own, err := q.ownSessions(ctx, found.User, some)
		if err != nil {
			return storage.UserEvents{}, err
		}
		for r, err := range q.allRows(ctx, storage.Selection{}.With(storage.BySession, own...).With(storage.ByUser, "")) {
			if err != nil {
				return storage.UserEvents{}, err
			}
			if r.CallID == "" {
				inSessions = append(inSessions, r.ID)
			}
			calls[r.CallID] = true
		}
	}
	for some := range slices.Chunk(nonEmpty(calls), searchPage) {
		rows, err := q.unnamedInCalls(ctx, found.User, some)
		if err != nil {
			return storage.UserEvents{}, err
		}
		for i := range rows {
			if r := &rows[i]; r.Session != "" && sessions[r.Session] {
				inSessions = append(inSessions, r.ID)
			} else {
				found.Unnamed = append(found.Unnamed, r.ID)
			}
		}
	}
	found.Unnamed = append(found.Unnamed, inSessions...)
	return found, nil
}

// ownSessions returns those of the sessions that name no other user.
func (q *Queries) ownSessions(ctx context.Context, user string, sessions []string) ([]string, error) {
	return query.Ask(ctx, q.Reader, query.Filter{}, func(ctx context.Context) ([]string, error) {
		users := storage.CountsBy(storage.Selection{}.With(storage.BySession, sessions...), storage.BySession, storage.ByUser)
		users.Limit = 0 // a group that is left out would make a shared session seem the user's own
		groups, err := q.Store.Aggregate(ctx, users)
		if err != nil {
			return nil, err
		}
		shared := map[string]bool{}
		for _, g := range groups[0] {
			if g.Key[storage.ByUser] != user {
				shared[g.Key[storage.BySession]] = true
			}
		}
		return slices.DeleteFunc(sessions, func(session string) bool { return shared[session] }), nil
	})
}

// unnamedInCalls returns the rows without a user from those of the calls that name no other user.
func (q *Queries) unnamedInCalls(ctx context.Context, user string, calls []string) ([]storage.Row, error) {
	var unnamed []storage.Row
	shared := map[string]bool{}
	for r, err := range q.allRows(ctx, storage.Selection{CallIDs: calls}) {
		switch {
		case err != nil:
			return nil, err
		case r.User == "":
			unnamed = append(unnamed, *r)
		case r.User != user:
			shared[r.CallID] = true
		}
	}
	return slices.DeleteFunc(unnamed, func(r storage.Row) bool { return shared[r.CallID] }), nil
}

func (q *Queries) allRows(ctx context.Context, s storage.Selection) iter.Seq2[*storage.Row, error] {
	return query.All(query.Page{Limit: query.MaxLimit}, func(p query.Page) (query.List[storage.Row], error) {
		return query.Ask(ctx, q.Reader, query.Filter{},
			func(ctx context.Context) (query.List[storage.Row], error) { return q.rowPage(ctx, s, false, p) })
	})
}

func nonEmpty(set map[string]bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(set)), func(value string) bool { return value == "" })
}

// Erase removes a user's events, and returns their number, or ErrReadOnly. It has no time limit, and goes on if the
// caller gives up: half an erasure is worse than a slow one.
func (q *Queries) Erase(ctx context.Context, events storage.UserEvents) (int64, error) {
	if q.opts.ReadOnly {
		return 0, query.ErrReadOnly
	}
	erased, err := q.Store.Erase(context.WithoutCancel(ctx), events)
	if q.opts.Erased != nil {
		q.opts.Erased(ctx, erased, err)
	}
	return erased, err
}

// DeleteUser finds a user's events and erases them.
func (q *Queries) DeleteUser(ctx context.Context, id string) (int64, error) {
	if q.opts.ReadOnly {
		return 0, query.ErrReadOnly
	}
	ctx = context.WithoutCancel(ctx)
	events, err := q.UserEvents(ctx, id)
	if err != nil {
		return 0, err
	}
	return q.Erase(ctx, events)
}
