package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
)

var errReplicatedDatabase = errors.New("replicated tables need a cluster: " +
	"set clickhouse::cluster, or make the database beforehand with the Replicated engine")

// prepare makes the tables if they are missing, and refuses those of another format.
func (s *Store) prepare(ctx context.Context) error {
	if s.prepared.Load() {
		return nil
	}
	select {
	case s.preparing <- struct{}{}:
		defer func() { <-s.preparing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if s.prepared.Load() {
		return nil
	}
	if err := s.client.checkVersion(ctx); err != nil {
		return err
	}
	statements, err := s.missingStatements(ctx)
	for i := 0; err == nil && i < len(statements); i++ {
		err = s.client.exec(ctx, statements[i], nil, url.Values{})
	}
	// In an ordinary database, the default path in Keeper has a macro that only ON CLUSTER fills in.
	if exceptionOf(err) == "BAD_ARGUMENTS" && s.replicatesByDatabase() {
		return errReplicatedDatabase
	}
	if err == nil {
		_, err = s.legacyDays(ctx)
	}
	if s.prepared.Store(err == nil); err == nil {
		s.startMigration()
	}
	return err
}

func (s *Store) replicatesByDatabase() bool { return s.opts.Replicated && s.opts.Cluster == "" }

// storedTable is a table as the database has it.
type storedTable struct {
	Name    string `json:"name"`
	Comment string `json:"comment"`
	// Engine has its keys and settings too.
	Engine string `json:"engine_full"`
}

// missingStatements returns what brings the database to our format, settings and retention.
func (s *Store) missingStatements(ctx context.Context) ([]string, error) {
	var p parameters
	sql := "SELECT name, comment, engine_full FROM system.tables WHERE database = " + p.text(s.opts.Database)
	found, err := read[storedTable](ctx, &s.client, sql, p)
	if err != nil {
		return nil, err
	}
	stored := map[string]storedTable{}
	for _, t := range found {
		stored[t.Name] = t
	}
	events, ok := stored["events"]
	if !ok {
		return s.creation(ctx)
	}

	var old stamp
	switch {
	case json.Unmarshal([]byte(events.Comment), &old) != nil || old.Format < 1:
		return nil, fmt.Errorf("the table %s.events is not the explorer's: set clickhouse::database to a database of its own",
			s.opts.Database)
	case old.Format > formatVersion:
		return nil, fmt.Errorf("the database %s has format %d, from a newer release, and this one reads up to %d: upgrade this collector",
			s.opts.Database, old.Format, formatVersion)
	}
	var statements []string
	for _, table := range eventTables {
		// Tables of release 0.2.0 lack these settings. Where an operator has chosen a value, it stays.
		if !strings.Contains(stored[table].Engine, "max_cleanup_delay_period") {
			statements = append(statements, s.alter(table, "MODIFY SETTING "+cleanupSettings))
		}
	}
	if old.Format == 1 {
		statements = append(statements, s.fromFormat1()...)
	}
	if old.RetentionSeconds != s.stamp().RetentionSeconds {
		statements = append(statements, s.retentionChange()...)
	}
	if old != s.stamp() {
		statements = append(statements, s.alter("events", "MODIFY COMMENT "+s.comment()))
	}
	return statements, nil
}

// creation returns the statements that make the tables, and the database if it is missing.
func (s *Store) creation(ctx context.Context) ([]string, error) {
	var p parameters
	found, err := read[struct {
		Name string `json:"name"`
	}](ctx, &s.client, "SELECT name FROM system.databases WHERE name = "+p.text(s.opts.Database), p)
	switch {
	case err != nil:
		return nil, err
	case len(found) > 0:
		// A user who was given a database need not be allowed to make one.
		return s.Schema(), nil
	case s.replicatesByDatabase():
		// An ordinary database would only stand in the way of the right one.
		return nil, fmt.Errorf("the database %s does not exist, and %w", s.opts.Database, errReplicatedDatabase)
	}
	return append([]string{"CREATE DATABASE IF NOT EXISTS `" + s.opts.Database + "`" + s.onCluster()}, s.Schema()...), nil
}

func (s *Store) retentionChange() (statements []string) {
	for _, t := range tables {
		// Without a retention the TTL is the end of time. Unlike REMOVE TTL, that can be said twice.
		ttl := "toDateTime(greatest(toInt64(" + t.lastDay + "), 4294967295), 'UTC')"
		if s.opts.Retention > 0 {
			ttl = s.ttl(&t)
		}
		statements = append(statements, s.alter(t.name, "MODIFY TTL "+ttl))
	}
	return statements
}

func (s *Store) alter(table, change string) string {
	return "ALTER TABLE " + s.table(table) + s.onCluster() + " " + change
}

// checked passes an error on. If it says that somebody dropped our tables, the next use makes them again.
func (s *Store) checked(err error) error {
	if name := exceptionOf(err); name == "UNKNOWN_TABLE" || name == "UNKNOWN_DATABASE" {
		s.prepared.Store(false)
	}
	return err
}

// query is read on tables that are prepared.
func query[T any](ctx context.Context, s *Store, sql string, p parameters) ([]T, error) {
	if err := s.prepare(ctx); err != nil {
		return nil, err
	}
	values, err := read[T](ctx, &s.client, sql, p)
	return values, s.checked(err)
}

// queryOne is query for a statement that gives one row.
func queryOne[T any](ctx context.Context, s *Store, sql string, p parameters) (value T, err error) {
	values, err := query[T](ctx, s, sql, p)
	if err != nil {
		return value, err
	}
	if len(values) != 1 {
		return value, s.client.strangeReply()
	}
	return values[0], nil
}
