package clickhouse

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
)

// formatVersion is the version of the tables below. A change to them needs a new version, a migration,
// and a fixture in test/clickhouse/testdata.
const formatVersion = 2

// stamp is the comment of the events table. That table is made last, so a stamp means that all of them exist.
type stamp struct {
	Format           int   `json:"agentcat_format"`
	RetentionSeconds int64 `json:"retention_seconds"`
}

// hashColumns count and erase sessions and users at a fraction of the cost of their names. Zero stands for none.
const hashColumns = `
	session_hash UInt64 MATERIALIZED if(session = '', 0, sipHash64(session)),
	user_hash UInt64 MATERIALIZED if(user = '', 0, sipHash64(user)),
	call_hash UInt64 MATERIALIZED if(call_id = '', 0, sipHash64(call_id))`

// textColumn is what a search reads, folded. ClickHouse could not undo the escapes of a body as the explorer does.
const textColumn = "text String CODEC(ZSTD(3))"

// The parts that a merge or an erasure replaces are deleted at once, which is safe because the new ones are synced.
const tableSettings = "ttl_only_drop_parts = 1, materialize_ttl_recalculate_only = 1, old_parts_lifetime = 1, " +
	"min_rows_to_fsync_after_merge = 1, " + cleanupSettings

// cleanupSettings have ClickHouse look for replaced parts every few seconds. By default it may wait over five minutes.
const cleanupSettings = "cleanup_delay_period = 1, max_cleanup_delay_period = 3, cleanup_delay_period_random_add = 1"

// eventTables hold something of each event, in the order in which it is written.
var eventTables = []string{"bodies", "events"}

type tableDefinition struct {
	name string
	// columns and keys stand before and after the engine.
	columns, engine, keys, settings string
	// lastDay is the expression for the day from whose end the TTL counts.
	lastDay string
}

var tables = []tableDefinition{
	{
		name: "definitions", engine: "AggregatingMergeTree", lastDay: "intDiv(last_us, 86400000000)",
		columns: `server String, server_version String, tool String, digest String, source String,
			bytes SimpleAggregateFunction(max, Int64), first_us SimpleAggregateFunction(min, Int64),
			last_us SimpleAggregateFunction(max, Int64), json SimpleAggregateFunction(any, String) CODEC(ZSTD)`,
		keys: "ORDER BY (server, tool, server_version, digest, source)", settings: "materialize_ttl_recalculate_only = 1",
	},
	{
		// Bodies are read by ID, a few at a time, so they have their own order and small granules.
		name: "bodies", engine: "ReplacingMergeTree", lastDay: "day",
		columns: `id String CODEC(ZSTD), day Int32, time_us Int64, session String CODEC(ZSTD), user String CODEC(ZSTD), call_id String CODEC(ZSTD),
			body String CODEC(ZSTD(3)),` + hashColumns,
		keys: "PARTITION BY day ORDER BY id", settings: tableSettings + ", index_granularity = 256",
	},
	{
		name: "events", engine: "ReplacingMergeTree", lastDay: "day",
		columns: `about_task Bool, day Int32, hour Int32, time_us Int64 CODEC(Delta, ZSTD), id String CODEC(ZSTD),
			class LowCardinality(String), outcome LowCardinality(String), type LowCardinality(String),
			server LowCardinality(String), server_version LowCardinality(String), tool LowCardinality(String),
			client LowCardinality(String), client_version LowCardinality(String), error_group LowCardinality(String),
			redactions LowCardinality(String), round LowCardinality(String), task LowCardinality(String),
			session String CODEC(ZSTD), user String CODEC(ZSTD), user_name String CODEC(ZSTD), agent String CODEC(ZSTD), call_id String CODEC(ZSTD),
			resource String CODEC(ZSTD), intent String CODEC(ZSTD), message String CODEC(ZSTD),
			duration_ns Int64, latency_bucket Int16, input_tokens Int64 CODEC(T64, LZ4), output_tokens Int64 CODEC(T64, LZ4), arguments_key Int64,
			` + textColumn + `, tags Array(LowCardinality(String)), ` + legacyColumn + `,` + hashColumns + `,
			loop_hash UInt64 MATERIALIZED if(arguments_key = 0, 0, sipHash64(session, arguments_key)),
			INDEX ` + legacyIndex + `,
			INDEX by_session session TYPE bloom_filter(0.001) GRANULARITY 1,
			INDEX by_user user TYPE bloom_filter GRANULARITY 1,
			PROJECTION hourly (SELECT about_task, day, hour, ` + rollupKeys + `, ` + totals + `, ` + latencies + `
				GROUP BY about_task, day, hour, ` + rollupKeys + `)`,
		keys: "PARTITION BY day ORDER BY (about_task, day, time_us, id)",
		// A day is merged into one part once writes to it have paused, which removes its duplicates.
		settings: tableSettings + ", deduplicate_merge_projection_mode = 'rebuild', " +
			"min_age_to_force_merge_seconds = 300, min_age_to_force_merge_on_partition_only = 1",
	},
}

// Schema returns the statements that make the store's tables.
func (s *Store) Schema() []string {
	var statements []string
	for _, t := range tables {
		engine := t.engine
		if s.opts.Replicated {
			engine = "Replicated" + engine
		}
		sql := fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s%s (%s) ENGINE = %s %s", s.table(t.name), s.onCluster(), t.columns, engine, t.keys)
		if s.opts.Retention > 0 {
			sql += " TTL " + s.ttl(&t)
		}
		statements = append(statements, sql+" SETTINGS "+t.settings)
	}
	statements[len(statements)-1] += " COMMENT " + s.comment()
	return statements
}

func (s *Store) onCluster() string {
	if s.opts.Cluster == "" {
		return ""
	}
	return " ON CLUSTER '" + s.opts.Cluster + "'"
}

func (s *Store) stamp() stamp {
	return stamp{Format: formatVersion, RetentionSeconds: int64(s.opts.Retention / time.Second)}
}

func (s *Store) comment() string {
	text, _ := json.Marshal(s.stamp()) // it has only numbers
	return "'" + string(text) + "'"
}

// ttl is kept within what a DateTime can hold, so that a wrong clock cannot make it wrap around.
func (s *Store) ttl(t *tableDefinition) string {
	return fmt.Sprintf("toDateTime(least(greatest((toInt64(%s) + 1) * 86400 + %d, 1), 4294967295), 'UTC')",
		t.lastDay, s.stamp().RetentionSeconds)
}
