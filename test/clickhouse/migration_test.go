package clickhouse

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer/clickhouse"
	"github.com/otelcol-agentcat/collector/internal/explorer/storetest"
)

func TestMigration(t *testing.T) {
	t.Parallel()
	e := startEngine(t, t.TempDir())
	for name, test := range map[string]func(*testing.T, *engine, clickhouse.Options){
		"kills": testKilledMigration, "an older collector": testOlderCollector, "an erasure": testErasureDuringMigration,
		"the future": testEventsFromTheFuture,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, e, e.options())
		})
	}
}

// writeAsFormat1 leaves rows that were made by other rules, and that are marked as an older collector's are.
func writeAsFormat1(t *testing.T, opts clickhouse.Options, records []*event.Record) {
	opts.Client = &http.Client{Transport: transport(func(req *http.Request) (*http.Response, error) {
		if bytes.Contains(requestBody(req), []byte("UPDATE legacy")) {
			return nil, errors.New("an older collector does not migrate")
		}
		body := bytes.ReplaceAll(requestBody(req), []byte(`"legacy":0,`), nil)
		body = bytes.ReplaceAll(body, []byte(`,"text":`), []byte(`,"words":`))
		req.Body, req.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		return http.DefaultTransport.RoundTrip(req)
	})}
	store := open(t, opts)
	require.NoError(t, store.Write(t.Context(), storetest.ByOtherRules(records)))
	require.NoError(t, store.Close())
}

func requestBody(req *http.Request) []byte {
	body, _ := req.GetBody() // it is in memory
	text, _ := io.ReadAll(body)
	return text
}

// after calls do each time that ClickHouse has answered a request with one of these texts. An error hides the answer.
func after(opts clickhouse.Options, do func() error, texts ...string) clickhouse.Options {
	opts.Client = &http.Client{Transport: transport(func(req *http.Request) (*http.Response, error) {
		resp, err := http.DefaultTransport.RoundTrip(req)
		for _, text := range texts {
			if err == nil && strings.Contains(req.URL.Query().Get("query")+string(requestBody(req)), text) {
				if err := do(); err != nil {
					return nil, errors.Join(err, resp.Body.Close())
				}
			}
		}
		return resp, err
	})}
	return opts
}

// killAfter runs a collector until ClickHouse has carried out a statement, of which it never hears.
func killAfter(t *testing.T, opts clickhouse.Options, statement string) {
	killed := make(chan struct{})
	kill := sync.OnceFunc(func() { close(killed) })
	store := open(t, after(opts, func() error { kill(); return errors.New("killed") }, statement))
	_, err := store.Bodies(t.Context(), nil)
	require.NoError(t, err)
	<-killed
	require.NoError(t, store.Close())
}

func testKilledMigration(t *testing.T, e *engine, opts clickhouse.Options) {
	records := storetest.Generate(6, 200)
	writeAsFormat1(t, opts, records)
	for _, last := range []string{"UPDATE legacy", "INSERT INTO", "INSERT INTO", "DELETE IN PARTITION", "INSERT INTO"} {
		killAfter(t, opts, last)
		assert.Equal(t, e.sql(t, opts.Database, "SELECT uniqExact(id) FROM DB.bodies"), e.sql(t, opts.Database, "SELECT uniqExact(id) FROM DB.events"))
	}
	storetest.CheckHolds(t, open(t, opts), records)
}

func testOlderCollector(t *testing.T, _ *engine, opts clickhouse.Options) {
	var records []*event.Record
	for i := range 1200 {
		records = append(records, call(fmt.Sprint("evt_", i), storetest.Start))
	}
	writeAsFormat1(t, opts, records[1:])
	var batches atomic.Int64
	store := open(t, after(opts, func() error {
		// Its row comes behind the place that the migration has reached.
		if batches.Add(1) == 1 {
			writeAsFormat1(t, opts, records[:1])
		}
		return nil
	}, "INSERT INTO"))
	storetest.CheckHolds(t, store, records)
}

func testErasureDuringMigration(t *testing.T, e *engine, opts clickhouse.Options) {
	eraser := open(t, opts)
	count(t, eraser)
	writeAsFormat1(t, opts, append(zeldasSessions(2), call("evt_other", storetest.Start)))
	erase := sync.OnceValue(func() error {
		_, err := queries(eraser).DeleteUser(t.Context(), "zelda")
		return err
	})
	storetest.AwaitMigration(t, open(t, after(opts, erase, "SELECT id, body FROM")))
	require.NoError(t, erase())
	assert.Equal(t, "evt_other", e.sql(t, opts.Database, "SELECT id FROM DB.events"))
}

func testEventsFromTheFuture(t *testing.T, e *engine, opts clickhouse.Options) {
	future := time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)
	writeAsFormat1(t, opts, []*event.Record{call("evt_1", future), call("evt_2", future), call("evt_3", storetest.Start)})
	for _, last := range []string{"SELECT id, min(time_us)", "bodies DELETE"} {
		killAfter(t, opts, last)
	}
	store := open(t, opts)
	storetest.AwaitMigration(t, store)
	moved, err := queries(store).Event(t.Context(), "evt_1")
	require.NoError(t, err)
	assert.WithinDuration(t, time.Now(), moved.Time, 2*time.Hour)
	for _, table := range []string{"events", "bodies"} {
		assert.Equal(t, "3\t0", e.sql(t, opts.Database, "SELECT count(), countIf(day > toInt32(today()) + 1) FROM DB."+table+" FINAL"))
	}
}

func TestSeveralCollectorsMigrateTheStoreOfRelease020AtOnce(t *testing.T) {
	t.Parallel()
	e := startOnFixture(t, "release-0.2.0")
	var stores []*clickhouse.Store
	var starting sync.WaitGroup
	for range 4 {
		opts := e.as(manualName)
		opts.Warn = func(err error) { t.Error(err) }
		store := open(t, opts)
		stores = append(stores, store)
		starting.Go(func() {
			_, err := store.Health(t.Context())
			assert.NoError(t, err)
		})
	}
	starting.Wait()
	for _, store := range stores {
		storetest.AwaitMigration(t, store)
	}
	storetest.CheckHolds(t, stores[0], recordsOf(t, "release-0.2.0.jsonl"))
	assert.Equal(t, "0", e.sql(t, manualName, "SELECT count() FROM system.columns WHERE database = 'DB' AND name = 'words'"))
}
