package explorer

import (
	"context"
	"slices"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// Session is one task of an agent.
type Session struct {
	ID string `json:"id"`
	// Figures count the session's calls that match the filter, and TotalCalls all of them. TotalFailures counts all of
	// its steps that failed, of which OtherFailures are no tool calls, such as a read of a resource.
	storage.Figures
	TotalCalls    int64 `json:"total_calls"`
	TotalFailures int64 `json:"total_failures"`
	OtherFailures int64 `json:"other_failures"`
	// StartedAt is the start of its first event, and EndedAt the end of its last.
	StartedAt time.Time `json:"started_at"`
	EndedAt   time.Time `json:"ended_at"`
	// Client and UserID are the first that the session names.
	Client        string   `json:"client"`
	ClientVersion string   `json:"client_version"`
	UserID        string   `json:"user_id"`
	UserName      string   `json:"user_name,omitempty"`
	Servers       []string `json:"servers"`
	// Intent is that of its first call, or of its first report if it has no call.
	Intent string `json:"intent,omitempty"`
	// Reports counts its calls of get_more_tools.
	Reports int64 `json:"reports"`
}

var sessionOrders = map[string]storage.Order{
	"started_at": storage.OrderFirst, "last_seen": storage.OrderLast, "calls": storage.OrderEvents, "errors": storage.OrderErrors,
}

// workTypes are the events that make a session worth listing. Every client that starts also shakes hands and lists.
var workTypes = []string{agentcat.EventTypeToolCall, "mcp:resources/read", "mcp:prompts/get", agentcat.EventTypeCustom}

// Sessions lists the sessions that have a selected call, report, read, prompt or custom event, or any event of the
// filter's type or class. Sort is started_at (the default), last_seen, calls or errors.
func (q *Queries) Sessions(ctx context.Context, f query.Filter, p query.Page) (query.List[Session], error) {
	return query.Ask(ctx, q.Reader, f, func(ctx context.Context) (query.List[Session], error) {
		order, err := query.SortedBy(p, "started_at", sessionOrders)
		if err != nil {
			return query.List[Session]{}, err
		}
		listed := ranking{by: storage.BySession, order: order, first: f.Selection()}
		if f.Type == "" && f.Class == "" {
			listed.first = listed.first.With(storage.ByType, workTypes...)
		}
		if f.Class == "" && (order == storage.OrderEvents || order == storage.OrderErrors) {
			listed.first, listed.rest = f.Calls(), new(listed.first.With(storage.ByClass, string(storage.ClassReport), string(storage.ClassOther)))
		}
		ids, next, err := q.rankedPage(ctx, listed, p)
		if err != nil {
			return query.List[Session]{}, err
		}
		sessions, err := q.sessions(ctx, f, ids)
		return query.List[Session]{Items: sessions, NextCursor: next}, err
	})
}

// sessions describes the sessions that exist among ids, in that order.
func (q *Queries) sessions(ctx context.Context, f query.Filter, ids []string) ([]Session, error) {
	if len(ids) == 0 {
		return []Session{}, nil
	}
	all := storage.Selection{}.With(storage.BySession, ids...)
	parts := storage.CountsBy(all, storage.BySession, storage.ByClass, storage.ByServer, storage.ByClient, storage.ByClientVersion)
	users := storage.CountsBy(all, storage.BySession, storage.ByUser)
	parts.Order, users.Order = storage.OrderFirst, storage.OrderFirst
	groups, err := q.Store.Aggregate(ctx, parts, storage.FiguresBy(f.Calls().With(storage.BySession, ids...), storage.BySession), users)
	if err != nil {
		return nil, err
	}
	// openedAt has the time of each session's first call, or else of its first report.
	found, openedAt := map[string]*Session{}, map[string]time.Time{}
	for i := range slices.Backward(groups[0]) {
		g, id := &groups[0][i], groups[0][i].Key[storage.BySession]
		if found[id] == nil {
			found[id] = &Session{ID: id, StartedAt: g.First}
		}
		s, class := found[id], storage.Class(g.Key[storage.ByClass])
		if s.TotalCalls == 0 && (class == storage.ClassCall || class == storage.ClassReport && s.Reports == 0) {
			openedAt[id] = g.First
		}
		s.add(g)
	}
	for i := range groups[1] {
		if s := found[groups[1][i].Key[storage.BySession]]; s != nil {
			s.Figures = groups[1][i].Figures()
		}
	}
	for i := range groups[2] {
		// The oldest comes last.
		if s := found[groups[2][i].Key[storage.BySession]]; s != nil {
			s.UserID = groups[2][i].Key[storage.ByUser]
		}
	}
	if err := q.setEnds(ctx, all, found); err != nil {
		return nil, err
	}
	openings, err := q.rowsAt(ctx, storage.BySession, openedAt, true)
	sessions := make([]Session, 0, len(ids))
	for _, id := range ids {
		if s := found[id]; s != nil {
			s.Intent, s.UserName = openings[id].Intent, openings[id].UserName
			sessions = append(sessions, *s)
		}
	}
	return sessions, err
}

// add takes in a group of the session's events. Groups come oldest first.
func (s *Session) add(g *storage.Group) {
	if g.Last.After(s.EndedAt) {
		s.EndedAt = g.Last
	}
	if s.Client == "" {
		s.Client, s.ClientVersion = g.Key[storage.ByClient], g.Key[storage.ByClientVersion]
	}
	if !slices.Contains(s.Servers, g.Key[storage.ByServer]) {
		s.Servers = append(s.Servers, g.Key[storage.ByServer])
	}
	switch storage.Class(g.Key[storage.ByClass]) {
	case storage.ClassCall:
		s.TotalCalls += g.Events
		s.TotalFailures += g.Figures().Failures()
	case storage.ClassReport:
		s.Reports += g.Events
	case storage.ClassOther:
		s.TotalFailures += g.Errors
		s.OtherFailures += g.Errors
	}
}

// setEnds moves each session's end from the start of its last event to when all of its events had ended.
func (q *Queries) setEnds(ctx context.Context, all storage.Selection, sessions map[string]*Session) error {
	rows, err := q.Store.Rows(ctx, storage.RowQuery{Selection: all, Limit: maxSessionRows})
	if len(rows) == maxSessionRows {
		// One long session must not keep the others from having at least their last event read.
		for _, s := range sessions {
			all.Times = append(all.Times, s.EndedAt)
		}
		var last []storage.Row
		last, err = q.Store.Rows(ctx, storage.RowQuery{Selection: all, Limit: maxSessionRows})
		rows = append(rows, last...)
	}
	for i := range rows {
		r, s := &rows[i], sessions[rows[i].Session]
		if s == nil || r.DurationMS == nil {
			continue
		}
		if end := r.Time.Add(r.Duration()); end.After(s.EndedAt) {
			s.EndedAt = end
		}
	}
	return err
}

// rowsAt returns, for each value of a dimension, its first event at the given time. A call goes before any other.
func (q *Queries) rowsAt(
	ctx context.Context, by storage.Dimension, times map[string]time.Time, oldestFirst bool,
) (map[string]storage.Row, error) {
	if len(times) == 0 {
		return nil, nil
	}
	s := query.Filter{}.Selection()
	for value, t := range times {
		s.Where[by], s.Times = append(s.Where[by], value), append(s.Times, t)
	}
	rows, err := q.Store.Rows(ctx, storage.RowQuery{Selection: s, OldestFirst: oldestFirst, Limit: maxSessionRows})
	found := make(map[string]storage.Row, len(times))
	for _, r := range slices.Backward(rows) {
		if value := r.Key()[by]; r.Time.Equal(times[value]) && (r.Class == storage.ClassCall || found[value].Class != storage.ClassCall) {
			found[value] = r
		}
	}
	return found, err
}
