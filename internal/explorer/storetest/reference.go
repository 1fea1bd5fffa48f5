package storetest

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// Reference is the plainest store that meets the contract: every answer is a loop over all entries.
type Reference struct {
	mu          sync.Mutex
	entries     map[string]*storage.Entry
	definitions map[[5]string]storage.Definition
	states      map[string]storage.State
	// settled is nil after a change.
	settled []*settled
}

// NewReference returns an empty store.
func NewReference() *Reference {
	return &Reference{entries: map[string]*storage.Entry{}, definitions: map[[5]string]storage.Definition{}, states: map[string]storage.State{}}
}

// Write implements storage.Store.
func (s *Reference) Write(_ context.Context, entries []*storage.Entry) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settled = nil
	for _, e := range entries {
		if e.Row.ID != "" && s.entries[e.Row.ID] == nil {
			s.entries[e.Row.ID] = e
		}
		for _, d := range e.Definitions {
			key := [5]string{d.Server, d.ServerVersion, d.Tool, d.Digest, string(d.Source)}
			if old, ok := s.definitions[key]; ok {
				d.Bytes = max(d.Bytes, old.Bytes)
				d.First, d.Last = earlier(d.First, old.First), later(d.Last, old.Last)
			}
			s.definitions[key] = d
		}
	}
	return nil
}

// States implements storage.Store.
func (s *Reference) States(_ context.Context, prefix string) (states []storage.State, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, state := range s.states {
		if strings.HasPrefix(key, prefix) && (state.Expires.IsZero() || state.Expires.After(time.Now())) {
			states = append(states, state)
		}
	}
	return states, nil
}

// PutStates implements storage.Store.
func (s *Reference) PutStates(_ context.Context, states ...storage.State) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, state := range states {
		if !state.Time.Before(s.states[state.Key].Time) {
			s.states[state.Key] = state
		}
	}
	return nil
}

func earlier(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }

func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

// settled is an entry with what other entries say about it.
type settled struct {
	*storage.Entry
	row     storage.Row
	key     storage.Key
	looping bool
}

// settle returns all entries, oldest first.
func (s *Reference) settle() []*settled {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.settled != nil {
		return s.settled
	}
	var rows []storage.Row
	for _, e := range s.entries {
		rows = append(rows, e.Row)
	}
	for i, looping := range Settle(rows) {
		s.settled = append(s.settled, &settled{s.entries[rows[i].ID], rows[i], rows[i].Key(), looping})
	}
	slices.SortFunc(s.settled, func(a, b *settled) int { return a.row.Position().Compare(b.row.Position()) })
	return s.settled
}

// selected returns the selected rows, oldest first.
func (s *Reference) selected(sel *storage.Selection) (rows []*storage.Row) {
	found := slices.Clone(s.settle())
	for dimension, values := range sel.Where {
		found = slices.DeleteFunc(found, func(e *settled) bool { return !slices.Contains(values, e.key[dimension]) })
	}
	for _, e := range found {
		if matches(sel, &e.row, e.Entry) && (!sel.Looping || e.looping) {
			rows = append(rows, &e.row)
		}
	}
	return rows
}

func matches(sel *storage.Selection, r *storage.Row, e *storage.Entry) bool {
	for name, value := range sel.Tags {
		if has, ok := e.Tags[name]; !ok || has != value {
			return false
		}
	}
	if l := sel.Latency; l != nil && (r.DurationMS == nil || storage.LatencyBucket(*r.DurationMS) < l.From || storage.LatencyBucket(*r.DurationMS) >= l.To) {
		return false
	}
	return !r.Time.Before(sel.From) && (sel.To.IsZero() || r.Time.Before(sel.To)) &&
		(len(sel.IDs) == 0 || slices.Contains(sel.IDs, r.ID)) && (len(sel.CallIDs) == 0 || slices.Contains(sel.CallIDs, r.CallID)) &&
		(len(sel.Times) == 0 || slices.ContainsFunc(sel.Times, r.Time.Equal)) && (!sel.Large || r.OutputTokens >= storage.LargeResultTokens) &&
		(sel.Mask == "" || slices.Contains(strings.Split(r.Redactions, "\n"), sel.Mask)) &&
		(sel.Search == nil || sel.Search.NewScanner().Finds(e.Body))
}

// Rows implements storage.Store.
func (s *Reference) Rows(_ context.Context, q storage.RowQuery) ([]storage.Row, error) {
	selected, sign := s.selected(&q.Selection), 1
	if !q.OldestFirst {
		slices.Reverse(selected)
		sign = -1
	}
	rows := []storage.Row{}
	for _, r := range selected {
		if len(rows) < q.Limit && (q.After == nil || sign*r.Position().Compare(*q.After) > 0) {
			rows = append(rows, *r)
		}
	}
	return rows, nil
}

// Bodies implements storage.Store.
func (s *Reference) Bodies(_ context.Context, ids []string) (map[string][]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	bodies := map[string][]byte{}
	for _, id := range ids {
		if e := s.entries[id]; e != nil {
			bodies[id] = e.Body
		}
	}
	return bodies, nil
}

// Aggregate implements storage.Store.
func (s *Reference) Aggregate(_ context.Context, aggregations ...storage.Aggregation) (results [][]storage.Group, _ error) {
	type place struct {
		key   storage.Key
		start time.Time
	}
	for _, a := range aggregations {
		members := map[place][]*storage.Row{}
		for _, r := range s.selected(&a.Selection) {
			if r.Session == "" && slices.Contains(a.By, storage.BySession) || r.User == "" && slices.Contains(a.By, storage.ByUser) {
				continue
			}
			var p place
			for _, dimension := range a.By {
				p.key[dimension] = r.Key()[dimension]
			}
			if step := a.Step.Microseconds(); step != 0 {
				p.start = time.UnixMicro(r.Time.UnixMicro() / step * step).UTC()
			}
			members[p] = append(members[p], r)
		}
		var groups []storage.Group
		for p, rows := range members {
			g := count(&a, rows)
			g.Key, g.Start = p.key, p.start
			groups = append(groups, g)
		}
		results = append(results, a.Arrange(groups))
	}
	return results, nil
}

func count(a *storage.Aggregation, rows []*storage.Row) storage.Group {
	g := storage.Group{Events: int64(len(rows)), First: rows[0].Time, Last: rows[0].Time}
	outcomes, buckets := map[storage.Outcome]int64{}, map[int]int64{}
	sessions, users := map[string]bool{"": true}, map[string]bool{"": true}
	for _, r := range rows {
		outcomes[r.Outcome]++
		sessions[r.Session], users[r.User] = true, true
		g.InputTokens, g.OutputTokens, g.MaxOutputTokens = g.InputTokens+r.InputTokens, g.OutputTokens+r.OutputTokens, max(g.MaxOutputTokens, r.OutputTokens)
		g.First, g.Last = earlier(g.First, r.Time), later(g.Last, r.Time)
		if a.Latency && r.DurationMS != nil {
			buckets[storage.LatencyBucket(*r.DurationMS)]++
		}
	}
	g.Errors, g.HiddenFailures, g.FailedTasks = outcomes[storage.OutcomeError], outcomes[storage.OutcomeHiddenFailure], outcomes[storage.OutcomeFailedTask]
	for _, index := range slices.Sorted(maps.Keys(buckets)) {
		g.Latency = append(g.Latency, storage.Bucket{Index: index, Count: buckets[index]})
	}
	if a.Sessions {
		g.Sessions = int64(len(sessions) - 1)
	}
	if a.Users {
		g.Users = int64(len(users) - 1)
	}
	return g
}

// Definitions implements storage.Store.
func (s *Reference) Definitions(_ context.Context, server, tool string) (found []storage.Definition, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, d := range s.definitions {
		if tool == "" {
			d.JSON = nil
		}
		if cmp.Or(server, d.Server) == d.Server && cmp.Or(tool, d.Tool) == d.Tool {
			found = append(found, d)
		}
	}
	return found, nil
}

// Erase implements storage.Store.
func (s *Reference) Erase(_ context.Context, events storage.UserEvents) (int64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settled = nil
	before := len(s.entries)
	maps.DeleteFunc(s.entries, func(id string, e *storage.Entry) bool {
		return e.Row.User == events.User || slices.Contains(events.Unnamed, id)
	})
	return int64(before - len(s.entries)), nil
}

// Backup implements storage.Store.
func (*Reference) Backup(context.Context) (fs.File, error) { return nil, errors.ErrUnsupported }

// Health implements storage.Store.
func (s *Reference) Health(context.Context) (storage.Health, error) {
	h := storage.Health{Store: "reference"}
	for _, r := range s.selected(&storage.Selection{}) {
		h.Events, h.Oldest, h.Newest = h.Events+1, earlier(cmp.Or(h.Oldest, r.Time), r.Time), later(h.Newest, r.Time)
	}
	return h, nil
}

// Close implements storage.Store.
func (*Reference) Close() error { return nil }
