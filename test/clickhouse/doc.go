// Package clickhouse tests the explorer's ClickHouse store against ClickHouse's own HTTP handler, which server.py starts
// from the library in npm's chdb. The store signs in as a user with the grants that docs/clickhouse.md gives, and no others.
// That library has no Keeper, so no replicated table is ever made. Run it with make test-clickhouse.
package clickhouse
