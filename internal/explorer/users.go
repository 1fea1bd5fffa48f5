package explorer

import (
	"context"
	"strings"
	"time"
)

// User is an identified user.
type User struct {
	ID string `json:"user_id"`
	// Name is the one on their latest call.
	Name string `json:"user_name,omitempty"`
	// Figures count their calls. If they made none, FirstSeen, LastSeen and Name are those of their other events.
	Figures
}

var userOrders = map[string]Order{"calls": OrderEvents, "errors": OrderErrors, "first_seen": OrderFirst, "last_seen": OrderLast}

// Users lists identified users, those who called no tool last. Sort is calls (the default), errors, first_seen or last_seen.
func (q *Queries) Users(ctx context.Context, f Filter, p Page) (List[User], error) {
	return ask(ctx, q, f, func(ctx context.Context) (List[User], error) {
		if name := strings.TrimSpace(p.Name); name != "" {
			return q.usersNamed(ctx, f, strings.ToLower(name), p)
		}
		order, err := sortedBy(p, "calls", userOrders)
		if err != nil {
			return List[User]{}, err
		}
		users := ranking{by: ByUser, order: order, first: f.calls()}
		if f.Class == "" {
			users.rest = new(f.selection().with(ByClass, string(ClassReport), string(ClassTaskOutcome), string(ClassOther)))
		}
		ids, next, err := q.rankedPage(ctx, users, p)
		if err != nil || len(ids) == 0 {
			return List[User]{Items: []User{}}, err
		}
		items, err := q.users(ctx, f, ids)
		return List[User]{Items: items, NextCursor: next}, err
	})
}

// usersNamed looks through all users, since a store neither groups nor selects by their names.
func (q *Queries) usersNamed(ctx context.Context, f Filter, name string, p Page) (List[User], error) {
	var found []User
	every := Page{Limit: MaxLimit, Sort: p.Sort, Reverse: p.Reverse}
	for u, err := range All(every, func(p Page) (List[User], error) { return q.Users(ctx, f, p) }) {
		if err != nil {
			return List[User]{}, err
		}
		if strings.Contains(strings.ToLower(u.Name), name) || strings.Contains(strings.ToLower(u.ID), name) {
			found = append(found, *u)
		}
	}
	return cutPage(found, p)
}

func (q *Queries) users(ctx context.Context, f Filter, ids []string) ([]User, error) {
	theirs := f.selection().with(ByUser, ids...)
	groups, err := q.store.Aggregate(ctx, countsBy(theirs, ByUser), figuresBy(theirs.with(ByClass, string(ClassCall)), ByUser))
	if err != nil {
		return nil, err
	}
	figures, times := map[string]Figures{}, map[string]time.Time{}
	for i := range groups[0] {
		g := &groups[0][i]
		figures[g.Key[ByUser]], times[g.Key[ByUser]] = Figures{FirstSeen: g.First, LastSeen: g.Last}, g.Last
	}
	for i := range groups[1] {
		g := &groups[1][i]
		figures[g.Key[ByUser]], times[g.Key[ByUser]] = g.figures(), g.Last
	}
	latest, err := q.rowsAt(ctx, ByUser, times, false)
	users := make([]User, len(ids))
	for i, id := range ids {
		users[i] = User{ID: id, Name: latest[id].UserName, Figures: figures[id]}
	}
	return users, err
}
