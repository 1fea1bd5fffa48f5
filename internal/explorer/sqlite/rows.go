package sqlite

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/ncruces/go-sqlite3"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

const rowColumns = factColumns + `, arguments_key, id, call_id, task, round, resource, user_name, agent, intent, message`

// Rows implements storage.Store.
func (s *Store) Rows(ctx context.Context, q storage.RowQuery) (rows []storage.Row, err error) {
	err = s.read(ctx, func(v *view) {
		found := v.first(v.matcher(&q.Selection), q.OldestFirst, q.After, q.Limit)
		rows = make([]storage.Row, 0, len(found))
		for _, c := range found {
			for row := range v.query("SELECT "+rowColumns+" FROM events WHERE seq = ?", c.seq).rows() {
				rows = append(rows, v.readRow(row))
			}
		}
	})
	return rows, err
}

// candidate is an event that may be among the first. Its order is its time, negated if the newest come first.
type candidate struct {
	order, seq int64
	id         string
}

// first returns the first matching events in the order of their positions.
func (v *view) first(m *matcher, oldestFirst bool, after *storage.Position, limit int) []candidate {
	found := v.firstByTime(m, oldestFirst, after, limit)
	for i := range found {
		found[i].id = v.eventID(found[i].seq)
	}
	slices.SortFunc(found, func(a, b candidate) int { return cmp.Or(byOrder(a, b), direction(oldestFirst)*cmp.Compare(a.id, b.id)) })
	return found[:min(len(found), limit)]
}

// firstByTime is like first, but gives no IDs, and also the events that have the time of the last. Fewer than limit
// come in any order.
func (v *view) firstByTime(m *matcher, oldestFirst bool, after *storage.Position, limit int) (found []candidate) {
	sign := int64(direction(oldestFirst))
	start := func(h *header) int64 { return min(sign*h.minTime, sign*h.maxTime) }
	cursor, bound := int64(math.MinInt64), int64(math.MaxInt64)
	if after != nil {
		t := after.Time.UnixMicro()
		cursor = sign * t
		if oldestFirst {
			m.from = max(m.from, t)
		} else {
			m.to = min(m.to, t+1)
		}
	}
	for _, h := range slices.SortedFunc(slices.Values(v.segments()), func(a, b *header) int { return cmp.Compare(start(a), start(b)) }) {
		if start(h) > bound {
			break
		}
		v.eachRow([]*header{h}, m, func(seg *segment, row int) {
			c := candidate{order: sign * seg.times().at(row), seq: seg.seq(row)}
			// Of the events at the cursor's own time, only the IDs tell which come after it.
			if c.order <= bound && (c.order != cursor || direction(oldestFirst)*cmp.Compare(v.eventID(c.seq), after.ID) > 0) {
				found = append(found, c)
			}
		})
		if len(found) >= limit {
			found = firstWithTies(found, limit, byOrder)
			bound = found[limit-1].order
		}
	}
	return found
}

func direction(oldestFirst bool) int {
	if oldestFirst {
		return 1
	}
	return -1
}

func byOrder(a, b candidate) int { return cmp.Compare(a.order, b.order) }

// firstWithTies sorts at least limit items, and returns so many and those that tie with the last.
func firstWithTies[T any](items []T, limit int, compare func(a, b T) int) []T {
	slices.SortFunc(items, compare)
	end := limit
	for end < len(items) && compare(items[end], items[limit-1]) == 0 {
		end++
	}
	return items[:end]
}

func (v *view) eventID(seq int64) string {
	return string(v.query("SELECT id FROM events WHERE seq = ?", seq).blob())
}

func (v *view) readRow(row *sqlite3.Stmt) storage.Row {
	text := func(d storage.Dimension) string { return v.text(dictionaryOf(d), uint32(row.ColumnInt64(int(d)))) }
	r := storage.Row{
		Class: storage.Class(text(storage.ByClass)), Outcome: storage.Outcome(text(storage.ByOutcome)), Type: text(storage.ByType),
		Server: text(storage.ByServer), ServerVersion: text(storage.ByServerVersion), Tool: text(storage.ByTool),
		Client: text(storage.ByClient), ClientVersion: text(storage.ByClientVersion), ErrorGroup: text(storage.ByErrorGroup),
		Redactions: text(storage.ByRedactions), Session: text(storage.BySession), User: text(storage.ByUser),
		Time: fromMicros(row.ColumnInt64(timeField)), InputTokens: row.ColumnInt64(inputField), OutputTokens: row.ColumnInt64(outputField),
		ArgumentsKey: row.ColumnInt64(factFields),
	}
	if row.ColumnType(durationField) != sqlite3.NULL {
		r.DurationMS = new(row.ColumnFloat(durationField))
	}
	for i, field := range [...]*string{&r.ID, &r.CallID, &r.Task, &r.Round, &r.Resource, &r.UserName, &r.Agent, &r.Intent, &r.Message} {
		*field = row.ColumnText(factFields + 1 + i)
	}
	return r
}
