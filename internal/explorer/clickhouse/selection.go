package clickhouse

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

var dimensionColumns = [storage.Dimensions]string{
	storage.ByClass: "class", storage.ByOutcome: "outcome", storage.ByType: "type", storage.ByServer: "server",
	storage.ByServerVersion: "server_version", storage.ByTool: "tool", storage.ByClient: "client", storage.ByClientVersion: "client_version",
	storage.ByErrorGroup: "error_group", storage.ByRedactions: "redactions", storage.BySession: "session", storage.ByUser: "user",
}

// selection is a storage.Selection as SQL.
type selection struct {
	store *Store
	p     parameters
	// from and to bound the time. Either may be zero.
	from, to time.Time
	// fixed are the conditions that a row meets as it is stored. settled are those on what a failed task changes.
	fixed, settled []string
	// coarse is the part of the fixed conditions that is quick to check: the dimensions.
	coarse string
	// empty is set if no row can be selected, so that no query is needed.
	empty bool
}

func (s *Store) newSelection(sel *storage.Selection) *selection {
	q := &selection{store: s, from: sel.From, to: sel.To}
	if oldest := s.oldest(); q.from.Before(oldest) {
		q.from = oldest
	}
	// Equal calls are of one tool of one server in one session, so those conditions narrow the search for loops too.
	var ofLoops []string
	for _, dimension := range slices.Sorted(maps.Keys(sel.Where)) {
		q.empty = q.empty || len(sel.Where[dimension]) == 0
		condition := dimensionColumns[dimension] + " IN " + q.p.texts(sel.Where[dimension])
		switch dimension {
		case storage.ByOutcome, storage.ByErrorGroup:
			q.settled = append(q.settled, condition)
		case storage.ByServer, storage.ByTool, storage.BySession:
			ofLoops = append(ofLoops, condition)
			fallthrough
		default:
			q.fixed = append(q.fixed, condition)
		}
	}
	q.coarse = allOf(q.fixed)
	if len(sel.IDs) > 0 {
		// The events table is in the order of time, which the table of bodies can find by ID.
		q.where("(day, time_us, id) IN (SELECT day, time_us, id FROM %s WHERE id IN %s)", s.table("bodies"), q.p.texts(sel.IDs))
	}
	if len(sel.CallIDs) > 0 {
		q.where("call_id IN %s", q.p.texts(sel.CallIDs))
	}
	if len(sel.Times) > 0 {
		var days, times []int64
		for _, t := range sel.Times {
			days, times = append(days, spanOf(t, day)), append(times, t.UnixMicro())
		}
		q.where("day IN %s AND time_us IN %s", numbers(days), numbers(times))
	}
	if len(sel.Tags) > 0 {
		q.where("hasAll(tags, %s)", q.p.texts(tagItems(sel.Tags)))
	}
	if sel.Mask != "" {
		q.where("has(splitByChar('\\n', redactions), %s)", q.p.text(sel.Mask))
	}
	if sel.Search != nil {
		for _, term := range sel.Search.Terms() {
			q.where("position(text, %s) > 0", q.p.text(term))
		}
	}
	if sel.Latency != nil {
		q.where("latency_bucket >= %d AND latency_bucket < %d", max(sel.Latency.From, 0), sel.Latency.To)
	}
	if sel.Large {
		q.where("output_tokens >= %d", storage.LargeResultTokens)
	}
	if sel.Looping {
		loops := fmt.Sprintf("SELECT loop_hash FROM %s FINAL PREWHERE loop_hash != 0 AND %s GROUP BY loop_hash HAVING count() >= %d",
			s.table("events"), allOf(append(ofLoops, between(s.oldest(), time.Time{}))), storage.LoopCalls)
		// A statement has this condition twice, and ClickHouse runs a subquery only once if it gives a single value.
		q.where("loop_hash IN (SELECT arrayJoin((SELECT groupArray(loop_hash) FROM (%s))))", loops)
	}
	return q
}

// where adds a condition on the stored row. Its arguments are placeholders, names and numbers, never a user's text.
func (q *selection) where(format string, args ...any) {
	q.fixed = append(q.fixed, fmt.Sprintf(format, args...))
}

// between is the condition for a span of time. It names the days too, so that ClickHouse opens no others.
func between(from, to time.Time) string {
	var conditions []string
	if !from.IsZero() {
		conditions = append(conditions, fmt.Sprintf("day >= %d AND time_us >= %d", spanOf(from, day), from.UnixMicro()))
	}
	if !to.IsZero() {
		conditions = append(conditions, fmt.Sprintf("day <= %d AND time_us < %d", spanOf(to, day), to.UnixMicro()))
	}
	return allOf(conditions)
}

// plainRows is the FROM clause for the selected rows that have nothing to do with a task. With final, each event
// is there once. Duplicates are equal, so they can be filtered before they are merged.
func (q *selection) plainRows(final bool, conditions ...string) string {
	table := q.store.table("events")
	if final {
		table += " FINAL"
	}
	return "FROM " + table + " PREWHERE NOT about_task AND " +
		allOf(slices.Concat([]string{between(q.from, q.to)}, q.fixed, q.settled, conditions))
}

// taskRows is the FROM clause for the other selected rows, among which a task's creation takes on its failure.
func (q *selection) taskRows() string {
	return fmt.Sprintf(`FROM (
		SELECT * EXCEPT (stored_outcome, stored_group, stored_message, failed_call, failure), class = '%[4]s' AND failed_call != '' AS failed,
			if(failed, '%[5]s', stored_outcome) AS outcome, if(failed, failure.1, stored_group) AS error_group, if(failed, failure.2, stored_message) AS message
		FROM (
			SELECT * EXCEPT (outcome, error_group, message), session_hash, user_hash,
				outcome AS stored_outcome, error_group AS stored_group, message AS stored_message
			FROM %[1]s FINAL PREWHERE about_task AND %[2]s
		) AS tasks LEFT JOIN (
			SELECT call_id AS failed_call, max((toString(error_group), message)) AS failure
			FROM %[1]s WHERE about_task AND class != '%[4]s' AND %[6]s GROUP BY call_id
		) AS failures ON call_id = failed_call
	) WHERE %[3]s`,
		q.store.table("events"), allOf(append([]string{between(q.from, q.to)}, q.fixed...)), allOf(q.settled),
		storage.ClassCall, storage.OutcomeFailedTask, between(q.store.oldest(), time.Time{}))
}
