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
	// id is read only to part events of one time.
	id string
}

// first returns the first matching events in the order of their positions.
func (v *view) first(m *matcher, oldestFirst bool, after *storage.Position, limit int) []candidate {
	sign, start := int64(-1), func(h *header) int64 { return -h.maxTime }
	if oldestFirst {
		sign, start = 1, func(h *header) int64 { return h.minTime }
	}
	// Events of the cursor's own time are kept apart, since only their IDs tell which come after it.
	cursor, bound := int64(math.MinInt64), int64(math.MaxInt64)
	if after != nil {
		t := after.Time.UnixMicro()
		if cursor = sign * t; oldestFirst {
			m.from = max(m.from, t)
		} else {
			m.to = min(m.to, t+1)
		}
	}
	var found, atCursor []candidate
	for _, h := range slices.SortedFunc(slices.Values(v.segments()), func(a, b *header) int { return cmp.Compare(start(a), start(b)) }) {
		if start(h) > bound {
			break
		}
		if !m.mayMatch(h) {
			continue
		}
		seg := v.open(h).narrowedTo(m)
		m.each(seg, func(_ cell, lo, hi int) {
			for times, i := seg.times(), lo; i < hi; i++ {
				if order := sign * times.at(i); order == cursor {
					atCursor = append(atCursor, candidate{order: order, seq: seg.seq(i)})
				} else if order <= bound {
					found = append(found, candidate{order: order, seq: seg.seq(i)})
				}
				if len(found) >= 2*limit+64 && len(found) == cap(found) {
					found, bound = keepFirst(found, limit)
				}
			}
		})
		if len(found) >= limit {
			found, bound = keepFirst(found, limit)
		}
	}
	slices.SortFunc(found, byOrder)
	v.readIDs(atCursor)
	atCursor = slices.DeleteFunc(atCursor, func(c candidate) bool { return int(sign)*cmp.Compare(c.id, after.ID) <= 0 })
	found = append(atCursor, found...)
	for lo := 0; lo < min(len(found), limit); {
		hi := lo + 1
		for hi < len(found) && found[hi].order == found[lo].order {
			hi++
		}
		if hi-lo > 1 {
			v.readIDs(found[lo:hi])
			slices.SortFunc(found[lo:hi], func(a, b candidate) int { return int(sign) * cmp.Compare(a.id, b.id) })
		}
		lo = hi
	}
	return found[:min(len(found), limit)]
}

func byOrder(a, b candidate) int { return cmp.Compare(a.order, b.order) }

// keepFirst keeps limit candidates and those that tie with the last, whose order it returns.
func keepFirst(found []candidate, limit int) ([]candidate, int64) {
	slices.SortFunc(found, byOrder)
	bound := found[limit-1].order
	end, _ := slices.BinarySearchFunc(found, candidate{order: bound + 1}, byOrder)
	// With many ties little is cut, and the next sort must not come after a few more.
	return slices.Grow(found[:end], end), bound
}

func (v *view) readIDs(candidates []candidate) {
	for i := range candidates {
		if c := &candidates[i]; c.id == "" {
			for row := range v.query("SELECT id FROM events WHERE seq = ?", c.seq).rows() {
				c.id = row.ColumnText(0)
			}
		}
	}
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
