package explorer

import (
	"context"
	"iter"
	"maps"
	"slices"
)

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

// searchPage is how many sessions or calls one step of the search for a user's events takes.
const searchPage = 5000

// UserEvents finds a user's events. The time limit applies to each step.
func (q *Queries) UserEvents(ctx context.Context, id string) (UserEvents, error) {
	if id == "" {
		return UserEvents{}, &ParameterError{"id", "must name a user"}
	}
	found := UserEvents{User: rowText(id)}
	sessions, calls := map[string]bool{}, map[string]bool{}
	for r, err := range q.allRows(ctx, Selection{}.with(ByUser, found.User)) {
		if err != nil {
			return UserEvents{}, err
		}
		found.Named++
		sessions[r.Session], calls[r.CallID] = true, true
	}

	var inSessions []string
	for r, err := range q.unnamedInSessions(ctx, found.User, nonEmpty(sessions)) {
		if err != nil {
			return UserEvents{}, err
		}
		if r.CallID == "" {
			inSessions = append(inSessions, r.ID)
		}
		calls[r.CallID] = true
	}
	for some := range slices.Chunk(nonEmpty(calls), searchPage) {
		rows, err := q.unnamedInCalls(ctx, found.User, some)
		if err != nil {
			return UserEvents{}, err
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

// unnamedInSessions yields the rows without a user from those of the sessions that name no other user.
func (q *Queries) unnamedInSessions(ctx context.Context, user string, sessions []string) iter.Seq2[*Row, error] {
	return func(yield func(*Row, error) bool) {
		for some := range slices.Chunk(sessions, searchPage) {
			groups, err := ask(ctx, q, Filter{}, func(ctx context.Context) ([][]Group, error) {
				return q.store.Aggregate(ctx, countsBy(Selection{}.with(BySession, some...), BySession, ByUser))
			})
			if err != nil {
				yield(nil, err)
				return
			}
			shared := map[string]bool{}
			for i := range groups[0] {
				if key := &groups[0][i].Key; key[ByUser] != user {
					shared[key[BySession]] = true
				}
			}
			own := slices.DeleteFunc(some, func(session string) bool { return shared[session] })
			for r, err := range q.allRows(ctx, Selection{}.with(BySession, own...).with(ByUser, "")) {
				if !yield(r, err) {
					return
				}
			}
		}
	}
}

// unnamedInCalls returns the rows without a user from those of the calls that name no other user.
func (q *Queries) unnamedInCalls(ctx context.Context, user string, calls []string) ([]Row, error) {
	var unnamed []Row
	shared := map[string]bool{}
	for r, err := range q.allRows(ctx, Selection{CallIDs: calls}) {
		switch {
		case err != nil:
			return nil, err
		case r.User == "":
			unnamed = append(unnamed, *r)
		case r.User != user:
			shared[r.CallID] = true
		}
	}
	return slices.DeleteFunc(unnamed, func(r Row) bool { return shared[r.CallID] }), nil
}

func (q *Queries) allRows(ctx context.Context, s Selection) iter.Seq2[*Row, error] {
	return All(Page{Limit: MaxLimit}, func(p Page) (List[Row], error) {
		return ask(ctx, q, Filter{}, func(ctx context.Context) (List[Row], error) { return q.rowPage(ctx, s, false, p) })
	})
}

func nonEmpty(set map[string]bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(set)), func(value string) bool { return value == "" })
}

// Erase removes a user's events, and returns their number, or ErrReadOnly. It has no time limit, and goes on if the
// caller gives up: half an erasure is worse than a slow one.
func (q *Queries) Erase(ctx context.Context, events UserEvents) (int64, error) {
	if q.opts.ReadOnly {
		return 0, ErrReadOnly
	}
	erased, err := q.store.Erase(context.WithoutCancel(ctx), events)
	if q.opts.Erased != nil {
		q.opts.Erased(ctx, erased, err)
	}
	return erased, err
}

// DeleteUser finds a user's events and erases them.
func (q *Queries) DeleteUser(ctx context.Context, id string) (int64, error) {
	if q.opts.ReadOnly {
		return 0, ErrReadOnly
	}
	ctx = context.WithoutCancel(ctx)
	events, err := q.UserEvents(ctx, id)
	if err != nil {
		return 0, err
	}
	return q.Erase(ctx, events)
}
