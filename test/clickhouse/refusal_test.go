package clickhouse

import (
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/explorer/clickhouse"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/storetest"
	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
)

func problem(t *testing.T, opts clickhouse.Options) string {
	return queries(open(t, opts)).Status(t.Context()).Problem
}

func testRefusals(t *testing.T, e *engine, opts clickhouse.Options) {
	wrong, foreign := opts, opts
	wrong.Password, foreign.Database = "wrong", "foreign"
	assert.Contains(t, problem(t, wrong), "check clickhouse::username and password")
	assert.Contains(t, problem(t, foreign), "the user lacks the grant CREATE DATABASE ON foreign.*")

	store := open(t, opts)
	write(t, store, call("evt_1", storetest.Start))
	e.sql(t, opts.Database, `ALTER TABLE DB.events MODIFY COMMENT '{"agentcat_format":3}'`)
	assert.Contains(t, problem(t, opts), "from a newer release")
	e.sql(t, opts.Database, `ALTER TABLE DB.events MODIFY COMMENT 'Page views'`)
	assert.Contains(t, problem(t, opts), "is not the explorer's")
	assert.Equal(t, "1", e.sql(t, opts.Database, "SELECT count() FROM DB.events"))

	e.sql(t, opts.Database, "DROP DATABASE `"+opts.Database+"` SYNC")
	require.Error(t, store.Write(t.Context(), []*storage.Entry{storage.NewEntry(call("evt_2", storetest.Start))}))
	write(t, store, call("evt_2", storetest.Start))
	assert.EqualValues(t, 1, count(t, store), "the next try makes the tables again")
}

func testReplicated(t *testing.T, e *engine, _ clickhouse.Options) {
	opts := e.as(clusterUser)
	opts.Replicated, opts.Retention = true, time.Hour
	assert.Contains(t, problem(t, opts), "the database clustered does not exist, and replicated tables need a cluster")
	assert.Equal(t, "0", e.sql(t, "", "EXISTS DATABASE clustered"))
	e.sql(t, "", "CREATE DATABASE clustered")
	assert.Contains(t, problem(t, opts), "set clickhouse::cluster, or make the database beforehand with the Replicated engine")

	// Without a Keeper, ClickHouse can only parse these statements.
	opts.Cluster = "{cluster}"
	statements := open(t, opts).Schema()
	require.Len(t, statements, 3)
	for _, statement := range statements {
		assert.Contains(t, statement, "ON CLUSTER '{cluster}'")
		assert.Regexp(t, `Function Replicated\w+MergeTree`, e.sql(t, "", "EXPLAIN AST "+statement))
	}
}

func TestAServerThatWillNotDoIsNamed(t *testing.T) {
	t.Parallel()
	for reply, want := range map[string]string{
		"18.16.1\n":     "has version 18.16, and the explorer needs 24.8 or later",
		"24.3.18.7\n":   "has version 24.3, and the explorer needs 24.8 or later",
		"<html></html>": "is not ClickHouse's: check clickhouse::endpoint",
	} {
		url := harness.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, reply) }))
		assert.Contains(t, problem(t, clickhouse.Options{Endpoint: url, Database: manualName}), want)
	}
}
