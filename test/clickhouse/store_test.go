package clickhouse

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/clickhouse"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/storetest"
	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

func call(id string, at time.Time) *event.Record {
	return &event.Record{Event: agentcat.Event{ID: id, EventType: agentcat.EventTypeToolCall, ResourceName: "get", ServerName: "orders", Timestamp: at}}
}

func write(t testing.TB, store storage.Store, records ...*event.Record) {
	t.Helper()
	var entries []*storage.Entry
	for _, r := range records {
		entries = append(entries, storage.NewEntry(r))
	}
	require.NoError(t, store.Write(t.Context(), entries))
}

func count(t testing.TB, store storage.Store) int64 {
	t.Helper()
	health, err := store.Health(t.Context())
	require.NoError(t, err)
	return health.Events
}

func TestStore(t *testing.T) {
	t.Parallel()
	e := startEngine(t, t.TempDir())
	for name, test := range map[string]func(*testing.T, *engine, clickhouse.Options){
		"duplicates and the rollup": testDuplicates, "an ID with two times": testTwoTimes, "retention": testRetention, "erasure": testErasure,
		"erasure that broke off": testBrokenErasure, "long lists": testLongLists, "refusals": testRefusals,
		"replicated tables": testReplicated,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, e, e.options())
		})
	}
}

// transport lets a test see or fail the store's requests.
type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func testDuplicates(t *testing.T, e *engine, opts clickhouse.Options) {
	store, records := open(t, opts), storetest.Generate(3, 300)
	storetest.Deliver(t, store, records)
	e.sql(t, opts.Database, "OPTIMIZE TABLE DB.events FINAL")
	e.sql(t, opts.Database, "SYSTEM STOP MERGES DB.events")
	// As if two collectors had written the first day at the same moment. The other days are answered from the projection.
	e.sql(t, opts.Database, "INSERT INTO DB.events SELECT * FROM DB.events WHERE day = (SELECT min(day) FROM DB.events)")
	require.NotEqual(t, "0", e.sql(t, opts.Database, "SELECT count() - uniqExact(id) FROM DB.events"))
	storetest.CheckHolds(t, openAskingOnce(t, opts), records)

	var busyHour []*event.Record
	for i := range 20_000 {
		busyHour = append(busyHour, call(fmt.Sprint("evt_busy", i), storetest.Start.AddDate(0, 1, 0)))
	}
	before := count(t, store)
	write(t, store, busyHour...)

	var rowsRead atomic.Int64
	opts.Client = &http.Client{Transport: transport(func(req *http.Request) (*http.Response, error) {
		resp, err := http.DefaultTransport.RoundTrip(req)
		if err == nil {
			var summary struct {
				Rows int64 `json:"read_rows,string"`
			}
			err = json.Unmarshal([]byte(resp.Header.Get("X-ClickHouse-Summary")), &summary)
			rowsRead.Add(summary.Rows)
		}
		return resp, err
	})}
	assert.Equal(t, before+20_000, count(t, open(t, opts)))
	assert.Positive(t, rowsRead.Load())
	assert.Less(t, rowsRead.Load(), int64(10_000), "the busy hour is counted from the projection")

	e.sql(t, opts.Database, "INSERT INTO DB.events SELECT * EXCEPT number REPLACE (concat(id, '-', number) AS id) "+
		"FROM (SELECT * FROM DB.events WHERE startsWith(id, 'evt_busy')) AS busy, numbers(10) AS copies")
	rowsRead.Store(0)
	newest, err := open(t, opts).Rows(t.Context(), storage.RowQuery{Limit: 1})
	require.NoError(t, err)
	assert.Len(t, newest, 1)
	assert.Less(t, rowsRead.Load(), int64(150_000), "a list stops reading at its limit")
}

func testTwoTimes(t *testing.T, e *engine, opts clickhouse.Options) {
	one, other := open(t, opts), open(t, opts)
	write(t, one, call("evt_1", storetest.Start))
	write(t, other, call("evt_1", storetest.Start.Add(48*time.Hour)))
	assert.EqualValues(t, 1, count(t, one))

	// A write that broke off after the body is completed by a later copy.
	e.sql(t, opts.Database, "TRUNCATE TABLE DB.events")
	write(t, other, call("evt_1", storetest.Start.Add(time.Hour)))
	found, err := explorer.New(other, explorer.Options{}).Event(t.Context(), "evt_1")
	require.NoError(t, err)
	assert.Equal(t, []time.Time{storetest.Start, storetest.Start}, []time.Time{found.Time, found.Record.Timestamp.UTC()})
}

func testRetention(t *testing.T, e *engine, opts clickhouse.Options) {
	now := time.Now()
	stored := func() string {
		e.sql(t, opts.Database, "OPTIMIZE TABLE DB.events FINAL")
		e.sql(t, opts.Database, "OPTIMIZE TABLE DB.bodies FINAL")
		return e.sql(t, opts.Database, "SELECT (SELECT count() FROM DB.events), (SELECT count() FROM DB.bodies)")
	}
	write(t, open(t, opts), call("evt_old", now.Add(-240*time.Hour)), call("evt_expired", now.Add(-49*time.Hour)), call("evt_new", now),
		call("evt_wrong_clock", now.AddDate(200, 0, 0)))

	opts.Retention = 120 * time.Hour
	assert.EqualValues(t, 3, count(t, open(t, opts)))
	harness.Until(t, "the TTL has removed the old day", func() bool { return stored() == "3\t3" })

	opts.Retention = 48 * time.Hour
	assert.EqualValues(t, 2, count(t, open(t, opts)), "what has expired is not shown, though its day may still be stored")

	opts.Retention = 0
	forEver := open(t, opts)
	write(t, forEver, call("evt_ancient", now.AddDate(-5, 0, 0)))
	stored()
	_, err := explorer.New(forEver, explorer.Options{}).Event(t.Context(), "evt_ancient")
	assert.NoError(t, err)
}

func testLongLists(t *testing.T, _ *engine, opts clickhouse.Options) {
	var records []*event.Record
	var sessions []string
	for i := range 1000 {
		r := call(fmt.Sprint("evt_", i), storetest.Start.AddDate(0, 0, -i%120))
		r.SessionID = fmt.Sprint(i, strings.Repeat("界'", 200))
		records, sessions = append(records, r), append(sessions, r.SessionID)
	}
	store := open(t, opts)
	write(t, store, records...)
	groups, err := store.Aggregate(t.Context(), storage.Aggregation{Selection: storage.Selection{Where: map[storage.Dimension][]string{storage.BySession: sessions[1:]}}})
	require.NoError(t, err)
	assert.EqualValues(t, 999, groups[0][0].Events)
}
