package clickhouse

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/search"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// writeTimeout ends a write to a server that has stopped answering, so that it can be tried again.
const writeTimeout = time.Minute

// insertedEvent is a row with the columns that only selections and figures use.
type insertedEvent struct {
	storedRow
	// Legacy is always 0. See migrate.go.
	Legacy int `json:"legacy"`
	// AboutTask marks the few rows that need a join: a task's creation, and the failure that it takes on.
	AboutTask     bool     `json:"about_task"`
	Day           int64    `json:"day"`
	Hour          int64    `json:"hour"`
	LatencyBucket int      `json:"latency_bucket"`
	Text          string   `json:"text"`
	Tags          []string `json:"tags"`
}

type insertedBody struct {
	ID      string `json:"id"`
	Day     int64  `json:"day"`
	Time    int64  `json:"time_us"`
	Session string `json:"session"`
	User    string `json:"user"`
	CallID  string `json:"call_id"`
	Body    string `json:"body"`
}

// Write implements storage.Store. A write that fails halfway is completed by the next try.
func (s *Store) Write(ctx context.Context, entries []*storage.Entry) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	byID := map[string]*storage.Entry{}
	var definitions []storedDefinition
	for _, e := range entries {
		if e.Row.ID != "" && byID[e.Row.ID] == nil {
			byID[e.Row.ID] = e
		}
		for i := range e.Definitions {
			definitions = append(definitions, storeDefinition(&e.Definitions[i]))
		}
	}
	stored, err := s.stored(ctx, slices.Collect(maps.Keys(byID)))
	if err != nil {
		return err
	}

	events, bodies := make([]insertedEvent, 0, len(byID)), make([]insertedBody, 0, len(byID))
	for id, e := range byID {
		r := e.Row
		switch earlier, ok := stored[id]; {
		case earlier.HasRow:
			continue
		case ok:
			r.Time = timeOf(earlier.Time)
		default:
			bodies = append(bodies, insertedBody{id, spanOf(r.Time, day), r.Time.UnixMicro(), r.Session, r.User, r.CallID, string(e.Body)})
		}
		events = append(events, newInsertedEvent(&r, e))
	}
	// Bodies go first, so that every row has one.
	if err = insert(ctx, &s.client, s.table("bodies"), bodies); err == nil {
		err = insert(ctx, &s.client, s.table("events"), events)
	}
	if err == nil {
		err = insert(ctx, &s.client, s.table("definitions"), definitions)
	}
	return s.checked(err)
}

// storedEvent is an event whose body the store has.
type storedEvent struct {
	ID     string `json:"id"`
	Time   int64  `json:"time_us"`
	HasRow bool   `json:"has_row"`
}

// stored finds the events that were written before. The engine alone would keep both copies of an event whose sender
// gave no time, since each has that of its arrival. It still has to merge what two collectors write at the same moment.
func (s *Store) stored(ctx context.Context, ids []string) (map[string]storedEvent, error) {
	var p parameters
	bodies := "FROM " + s.table("bodies") + " WHERE id IN " + p.texts(ids)
	found, err := query[storedEvent](ctx, s, "SELECT id, time_us "+bodies, p)
	if len(found) > 0 {
		rows := "SELECT id FROM " + s.table("events") + " WHERE (day, time_us, id) IN (SELECT day, time_us, id " + bodies + ")"
		found, err = query[storedEvent](ctx, s, "SELECT id, time_us, toBool(id IN ("+rows+")) AS has_row "+bodies, p)
	}
	byID := make(map[string]storedEvent, len(found))
	for _, e := range found {
		byID[e.ID] = e
	}
	return byID, err
}

func newInsertedEvent(r *storage.Row, e *storage.Entry) insertedEvent {
	inserted := insertedEvent{
		storedRow: storeRow(r), Day: spanOf(r.Time, day), Hour: spanOf(r.Time, time.Hour), LatencyBucket: untimed,
		Text: search.Text(e.Body), Tags: tagItems(e.Tags),
		AboutTask: r.CreatesTask() || r.FailsTask(),
	}
	if r.DurationMS != nil {
		inserted.LatencyBucket = storage.LatencyBucket(*r.DurationMS)
	}
	return inserted
}

// tagItems makes one string of each tag. The key's length keeps a=b:c apart from a:b=c.
func tagItems(tags map[string]string) []string {
	items := make([]string, 0, len(tags))
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		items = append(items, strconv.Itoa(len(key))+":"+key+"="+tags[key])
	}
	return items
}
