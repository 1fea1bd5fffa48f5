package clickhouse

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/clickhouse"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/redact"
	"github.com/otelcol-agentcat/collector/internal/testkit/traffic"
)

var (
	benchEvents = flag.Int("events", 10_000_000, "about how many events BenchmarkQueries has in the store")
	benchDir    = flag.String("dir", "", "a `directory` that keeps that store for further runs")
)

// fill writes the demo's two weeks, and has the engine copy their rows, each time with other IDs, sessions and times.
func fill(b *testing.B, e *engine, opts clickhouse.Options) {
	store, records, redactor := open(b, opts), traffic.History(time.Now()), redact.Default()
	for _, r := range records {
		require.NoError(b, redactor.Event(b.Context(), r))
	}
	write(b, store, records...)
	seeds := count(b, store)
	e.sql(b, opts.Database, "CREATE TABLE DB.seeds ENGINE = Memory AS SELECT * FROM DB.events")
	for d := range 16 {
		e.sql(b, opts.Database, fmt.Sprintf(`INSERT INTO DB.events SELECT * EXCEPT number REPLACE (
			concat(id, '-', number) AS id, if(session = '', '', concat(session, '-', number)) AS session,
			if(user = '', '', concat(user, '-', number %% 500)) AS user, if(call_id = '', '', concat(call_id, '-', number)) AS call_id,
			intDiv(time_us, 3600000000) * 3600000000 + (time_us %% 3600000000 + number * 1000003) %% 3600000000 AS time_us
		) FROM (SELECT * FROM DB.seeds WHERE day %% 16 = %d) AS seeds, numbers(%d) AS copies`, d, int64(*benchEvents)/seeds))
	}
	e.sql(b, opts.Database, "OPTIMIZE TABLE DB.events FINAL SETTINGS optimize_skip_merged_partitions = 1")
}

func BenchmarkQueries(b *testing.B) {
	e := startEngine(b, cmp.Or(*benchDir, b.TempDir()))
	opts := e.options()
	store := open(b, opts)
	if count(b, store) == 0 {
		fill(b, e, opts)
	}
	// The last day is not merged, as while events arrive.
	e.sql(b, opts.Database, "SYSTEM STOP MERGES DB.events")
	e.sql(b, opts.Database, "INSERT INTO DB.events SELECT * FROM DB.events WHERE day = (SELECT max(day) FROM DB.events) LIMIT 10")
	id := e.sql(b, opts.Database, "SELECT max(id) FROM DB.bodies")
	health, err := store.Health(b.Context())
	require.NoError(b, err)
	b.Logf("%d events, %d bytes each without their bodies", health.Events, health.Bytes/health.Events)

	q, page := explorer.New(store, explorer.Options{Timeout: 5 * time.Minute}), query.Page{Limit: 50}
	for _, span := range []struct {
		name string
		f    query.Filter
	}{{"all", query.Filter{}}, {"day", query.Filter{From: time.Now().Add(-24 * time.Hour)}}} {
		f, search := span.f, span.f
		search.Query = "refund"
		for _, query := range []struct {
			name string
			run  func(context.Context) error
		}{
			{"overview", func(ctx context.Context) error { return errorOf(q.Overview(ctx, f)) }},
			{"series", func(ctx context.Context) error { return errorOf(q.Series(ctx, f)) }},
			{"findings", func(ctx context.Context) error { return errorOf(q.Findings(ctx, f, page)) }},
			{"tools", func(ctx context.Context) error { return errorOf(q.Tools(ctx, f, page)) }},
			{"errors", func(ctx context.Context) error { return errorOf(q.Errors(ctx, f, page)) }},
			{"releases", func(ctx context.Context) error { return errorOf(q.Releases(ctx, f, page)) }},
			{"sessions", func(ctx context.Context) error { return errorOf(q.Sessions(ctx, f, page)) }},
			{"search", func(ctx context.Context) error { return errorOf(q.Rows(ctx, search, page)) }},
			{"event", func(ctx context.Context) error { return errorOf(q.Event(ctx, id)) }},
		} {
			b.Run(span.name+"/"+query.name, func(b *testing.B) {
				for b.Loop() {
					require.NoError(b, query.run(b.Context()))
				}
			})
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }
