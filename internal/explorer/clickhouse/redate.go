package clickhouse

import (
	"context"
	"fmt"
	"net/url"
	"time"
)

// Release 0.2.0 stored events from the future, which would never expire. Their arrival was not recorded, so the migration
// dates them by its own hour, on which collectors that work at once agree.

// firstFutureDay leaves a day's room for this machine's clock to be behind.
func firstFutureDay() int64 { return spanOf(time.Now(), day) + 2 }

func (s *Store) redateDefinitions() string {
	return fmt.Sprintf("ALTER TABLE %s UPDATE first_us = least(first_us, %d), last_us = %[2]d WHERE last_us >= %d",
		s.table("definitions"), time.Now().UnixMicro(), firstFutureDay()*day.Microseconds())
}

// redate moves the bodies of some rows of one day in the future, and gives the rows the new time.
func (s *Store) redate(ctx context.Context, rows []storedRow, ids []string) error {
	var p parameters
	future := fmt.Sprintf("day >= %d", firstFutureDay())
	theirs := "FROM " + s.table("bodies") + " WHERE id IN " + p.texts(ids)
	hour := time.Now().Truncate(time.Hour)
	// A body that was moved before a kill keeps the time that it got then.
	err := s.client.exec(ctx, fmt.Sprintf("INSERT INTO %s (id, day, time_us, session, user, call_id, body) "+
		"SELECT id, %d, %d, session, user, call_id, body %s AND id NOT IN (SELECT id %[4]s AND NOT %s)",
		s.table("bodies"), spanOf(hour, day), hour.UnixMicro(), theirs, future), p, url.Values{})
	if err != nil {
		return err
	}
	moved, err := read[struct {
		ID   string `json:"id"`
		Time int64  `json:"moved_us"`
		Hash uint64 `json:"hash"`
	}](ctx, &s.client, "SELECT id, min(time_us) AS moved_us, sipHash64(id) AS hash "+theirs+" AND NOT "+future+" GROUP BY id", p)
	if err != nil || len(moved) == 0 {
		return err
	}
	times, hashes := map[string]int64{}, []uint64{}
	for _, m := range moved {
		times[m.ID], hashes = m.Time, append(hashes, m.Hash)
	}
	for i := range rows {
		if moved, ok := times[rows[i].ID]; ok {
			rows[i].Time = moved
		}
	}
	return s.mutate(ctx, "bodies", "DELETE WHERE "+future+" AND sipHash64(id) IN "+numbers(hashes))
}
