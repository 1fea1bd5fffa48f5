package explorer

import (
	"context"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// User is an identified user.
type User struct {
	ID string `json:"user_id"`
	// Name is the one on their latest call.
	Name string `json:"user_name,omitempty"`
	// Figures count their calls. If they made none, FirstSeen, LastSeen and Name are those of their other events.
	storage.Figures
}

var userOrders = map[string]storage.Order{
	"calls": storage.OrderEvents, "errors": storage.OrderErrors, "first_seen": storage.OrderFirst, "last_seen": storage.OrderLast,
}

// Users lists identified users, those who called no tool last. Sort is calls (the default), errors, first_seen or last_seen.
func (q *Queries) Users(ctx context.Context, f query.Filter, p query.Page) (query.List[User], error) {
	return query.Ask(ctx, q.Reader, f, func(ctx context.Context) (query.List[User], error) {
		if name := strings.TrimSpace(p.Name); name != "" {
			return q.usersNamed(ctx, f, strings.ToLower(name), p)
		}
		order, err := query.SortedBy(p, "calls", userOrders)
		if err != nil {
			return query.List[User]{}, err
		}
		users := ranking{by: storage.ByUser, order: order, first: f.Calls()}
		if f.Class == "" {
			users.rest = new(f.Selection().With(storage.ByClass, string(storage.ClassReport),
				string(storage.ClassTaskOutcome), string(storage.ClassOther)))
		}
		ids, next, err := q.rankedPage(ctx, users, p)
		if err != nil || len(ids) == 0 {
			return query.List[User]{Items: []User{}}, err
		}
		items, err := q.users(ctx, f, ids)
		return query.List[User]{Items: items, NextCursor: next}, err
	})
}

// usersNamed looks through all users, since a store neither groups nor selects by their names.
func (q *Queries) usersNamed(ctx context.Context, f query.Filter, name string, p query.Page) (query.List[User], error) {
	var found []User
	every := query.Page{Limit: query.MaxLimit, Sort: p.Sort, Reverse: p.Reverse}
	for u, err := range query.All(every, func(p query.Page) (query.List[User], error) { return q.Users(ctx, f, p) }) {
		if err != nil {
			return query.List[User]{}, err
		}
		if strings.Contains(strings.ToLower(u.Name), name) || strings.Contains(strings.ToLower(u.ID), name) {
			found = append(found, *u)
		}
	}
	return query.CutPage(found, p)
}

func (q *Queries) users(ctx context.Context, f query.Filter, ids []string) ([]User, error) {
	theirs := f.Selection().With(storage.ByUser, ids...)
	groups, err := q.Store.Aggregate(ctx, storage.CountsBy(theirs, storage.ByUser),
		storage.FiguresBy(theirs.With(storage.ByClass, string(storage.ClassCall)), storage.ByUser))
	if err != nil {
		return nil, err
	}
	figures, times := map[string]storage.Figures{}, map[string]time.Time{}
	for _, g := range groups[0] {
		id := g.Key[storage.ByUser]
		figures[id], times[id] = storage.Figures{FirstSeen: g.First, LastSeen: g.Last}, g.Last
	}
	for _, g := range groups[1] {
		id := g.Key[storage.ByUser]
		figures[id], times[id] = g.Figures(), g.Last
	}
	latest, err := q.rowsAt(ctx, storage.ByUser, times, false)
	users := make([]User, len(ids))
	for i, id := range ids {
		users[i] = User{ID: id, Name: latest[id].UserName, Figures: figures[id]}
	}
	return users, err
}
