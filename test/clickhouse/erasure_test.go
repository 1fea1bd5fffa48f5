package clickhouse

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/clickhouse"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/storetest"
	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
)

func queries(store storage.Store) *explorer.Queries {
	return explorer.New(store, explorer.Options{Timeout: harness.Patience})
}

// zeldasSessions each have an event that names her, and one that is hers only through its session.
func zeldasSessions(n int) (records []*event.Record) {
	for i := range 2 * n {
		r := call(fmt.Sprint("evt_zelda", i), storetest.Start)
		if r.SessionID = fmt.Sprint("ses_zelda", i/2); i%2 == 0 {
			r.IdentifyActorGivenID = "zelda"
		}
		records = append(records, r)
	}
	return records
}

// awaitFiles waits until the files of each table hold so many rows. Parts that were replaced count too, and so do rows
// that are only hidden.
func (e *engine) awaitFiles(t *testing.T, database string, rows int64) {
	t.Helper()
	// With its own settings ClickHouse would pass this too, some minutes late.
	assert.Equal(t, "2", e.sql(t, database,
		"SELECT count() FROM system.tables WHERE database = 'DB' AND match(engine_full, 'max_cleanup_delay_period = [1-5](,|$)')"))
	harness.Until(t, "no part holds an erased event", func() bool {
		const sql = "SELECT sumIf(rows, table = 'bodies'), sumIf(rows, table = 'events') FROM system.parts WHERE database = 'DB'"
		return e.sql(t, database, sql) == fmt.Sprint(rows, "\t", rows)
	})
}

func testErasure(t *testing.T, e *engine, opts clickhouse.Options) {
	// More sessions than one query names, and more events than one mutation does.
	store, records := open(t, opts), zeldasSessions(5100)
	write(t, store, append(records, call("evt_other", storetest.Start))...)
	deleted, err := queries(store).DeleteUser(t.Context(), "zelda")
	require.NoError(t, err)
	assert.EqualValues(t, len(records), deleted)
	assert.EqualValues(t, 1, count(t, store))
	e.awaitFiles(t, opts.Database, 1)
	assert.NotContains(t, e.sql(t, opts.Database, "SELECT command FROM system.mutations WHERE database = 'DB'"), "zelda")
}

func testBrokenErasure(t *testing.T, e *engine, opts clickhouse.Options) {
	store := open(t, opts)
	write(t, store, append(zeldasSessions(2), call("evt_other", storetest.Start))...)
	mutations := 0
	opts.Client = &http.Client{Transport: transport(func(req *http.Request) (*http.Response, error) {
		body, err := io.ReadAll(req.Body)
		if bytes.Contains(body, []byte("DELETE WHERE")) {
			if mutations++; mutations > 1 {
				err = errors.New("the network is down")
			}
		}
		if err != nil {
			return nil, err
		}
		req.Body = io.NopCloser(bytes.NewReader(body))
		return http.DefaultTransport.RoundTrip(req)
	})}
	_, err := queries(open(t, opts)).DeleteUser(t.Context(), "zelda")
	require.ErrorContains(t, err, "repeat it")

	deleted, err := queries(store).DeleteUser(t.Context(), "zelda")
	require.NoError(t, err)
	assert.EqualValues(t, 4, deleted)
	e.awaitFiles(t, opts.Database, 1)
}
