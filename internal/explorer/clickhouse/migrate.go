package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"net/url"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// Format 2 reads events by newer rules, and has their text in the place of their words. So each row of format 1 is made
// anew from its body, while the store is in use.
//
// The column legacy is 0 in the rows of this format. Its default is 1, which marks the older rows, and those that an
// older collector still writes. A collector takes a day by setting that column to a random claim, inserts a new row for
// each that has its claim, and then deletes those. So it never deletes a row that it has not replaced, whoever else
// writes or migrates. If it is killed, or another takes the day from it, the next claim goes on where it stopped.

const (
	legacyColumn = "legacy UInt64 DEFAULT 1"
	legacyIndex  = "by_legacy legacy TYPE minmax GRANULARITY 1"
	// migrationBatch is how many bodies are in memory at once.
	migrationBatch = 500
	// legacyCheckInterval is how often rows are looked for that an older collector wrote during a rolling upgrade.
	legacyCheckInterval = 5 * time.Minute
	mutationTimeout     = time.Hour
)

// fromFormat1 returns the statements that give tables of format 1 the columns of this one. They can be run twice.
func (s *Store) fromFormat1() []string {
	return []string{
		s.alter("events", "ADD COLUMN IF NOT EXISTS "+textColumn+", ADD COLUMN IF NOT EXISTS "+legacyColumn+
			", ADD INDEX IF NOT EXISTS "+legacyIndex),
		s.alter("events", "DROP INDEX IF EXISTS by_word, DROP COLUMN IF EXISTS words"),
		s.redateDefinitions(),
	}
}

type legacyDay struct {
	Day  int64 `json:"day"`
	Rows int64 `json:"rows"`
}

// legacyDays returns the days that have rows to migrate, newest first, and notes their number.
func (s *Store) legacyDays(ctx context.Context) ([]legacyDay, error) {
	days, err := read[legacyDay](ctx, &s.client,
		"SELECT day, count() AS rows FROM "+s.table("events")+" WHERE legacy != 0 GROUP BY day ORDER BY day DESC", nil)
	if err != nil {
		return nil, err
	}
	var rows int64
	for _, d := range days {
		rows += d.Rows
	}
	s.unmigrated.Store(rows)
	return days, nil
}

// keepMigrating runs from the store's first use until it is closed.
func (s *Store) keepMigrating(ctx context.Context) {
	retries := backoff.NewExponentialBackOff()
	retries.MaxInterval = legacyCheckInterval
	for {
		if s.unmigrated.Load() > 0 {
			if err := s.migrate(ctx); err != nil && ctx.Err() == nil && s.opts.Warn != nil {
				s.opts.Warn(err)
			}
		}
		pause := legacyCheckInterval
		if s.unmigrated.Load() > 0 {
			pause = retries.NextBackOff()
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
		_, _ = s.legacyDays(ctx) // pages and writes tell of a database that is down
	}
}

func (s *Store) migrate(ctx context.Context) error {
	days, err := s.legacyDays(ctx)
	for i := 0; err == nil && i < len(days); i++ {
		if err = s.migrateDay(ctx, days[i].Day); err == nil {
			_, err = s.legacyDays(ctx)
		}
	}
	return err
}

func (s *Store) migrateDay(ctx context.Context, day int64) error {
	claim := 2 + rand.Int64N(math.MaxInt64-2)
	if err := s.mutate(ctx, "events", fmt.Sprintf("UPDATE legacy = %d IN PARTITION %d WHERE legacy != 0", claim, day)); err != nil {
		return err
	}
	for _, aboutTask := range []bool{false, true} {
		if err := s.replaceRows(ctx, fmt.Sprintf("about_task = %t AND day = %d", aboutTask, day), claim); err != nil {
			return err
		}
	}
	return s.mutate(ctx, "events", fmt.Sprintf("DELETE IN PARTITION %d WHERE legacy = %d", day, claim))
}

// mutate changes a table, and returns when every replica has.
func (s *Store) mutate(ctx context.Context, table, change string) error {
	ctx, cancel := context.WithTimeout(ctx, mutationTimeout)
	defer cancel()
	return s.client.exec(ctx, "ALTER TABLE "+s.table(table)+" "+change, nil, url.Values{"mutations_sync": {"2"}})
}

// replaceRows inserts a new row for each that has the claim, in a range of the table that is in the order of time.
func (s *Store) replaceRows(ctx context.Context, within string, claim int64) error {
	// FINAL hides the rows that were replaced before.
	rows, err := read[storedRow](ctx, &s.client, fmt.Sprintf(
		"SELECT time_us FROM %s FINAL WHERE %s AND legacy = %d ORDER BY time_us LIMIT 1", s.table("events"), within, claim), nil)
	for err == nil && len(rows) > 0 {
		var p parameters
		last := rows[len(rows)-1]
		rows, err = read[storedRow](ctx, &s.client, fmt.Sprintf(
			"SELECT %s FROM %s WHERE %s AND legacy = %d AND time_us >= %d AND (time_us > %[5]d OR id > %s) ORDER BY time_us, id LIMIT %d",
			rowColumns, s.table("events"), within, claim, last.Time, p.text(last.ID), migrationBatch), p)
		if err == nil && len(rows) > 0 {
			err = s.replace(ctx, slices.Clone(rows))
		}
	}
	return err
}

func (s *Store) replace(ctx context.Context, rows []storedRow) error {
	ids := make([]string, len(rows))
	for i := range rows {
		ids[i] = rows[i].ID
	}
	if spanOf(timeOf(rows[0].Time), day) >= firstFutureDay() {
		if err := s.redate(ctx, rows, ids); err != nil {
			return err
		}
	}
	bodies, err := s.Bodies(ctx, ids)
	if err != nil {
		return err
	}
	var events []insertedEvent
	for i := range rows {
		row := rows[i].row()
		// A row has no body only if it has expired or is being erased.
		if body, ok := bodies[row.ID]; ok {
			entry, err := storage.Reread(body)
			if err != nil {
				entry = &storage.Entry{Row: row}
			}
			row.Revise(&entry.Row)
			events = append(events, newInsertedEvent(&row, entry))
		}
	}

	// An erasure may have come since the bodies were read. A shutdown lets the check for that finish, if it is quick.
	guarded, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, cancel) })()
	err = insert(guarded, &s.client, s.table("events"), events)
	return errors.Join(err, s.eraseAgain(guarded, slices.Collect(maps.Keys(bodies))))
}

// eraseAgain removes those of the events whose body has gone. An erasure removes bodies first, so it will itself remove
// the new row of any body that is still there.
func (s *Store) eraseAgain(ctx context.Context, ids []string) error {
	stored, err := s.stored(ctx, ids)
	gone := slices.DeleteFunc(ids, func(id string) bool { return stored[id].ID != "" })
	if err == nil && len(gone) > 0 {
		_, err = s.erase(ctx, "", gone)
	}
	return err
}
