package sqlite

import (
	"context"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// statesTable is made with the first state, so that opening a store of an earlier release needs no room.
const statesTable = `CREATE TABLE IF NOT EXISTS finding_states (
	key     TEXT PRIMARY KEY,
	value   BLOB NOT NULL,
	time    INTEGER NOT NULL, -- Unix microseconds
	expires INTEGER NOT NULL  -- or 0 for never
) WITHOUT ROWID`

// States implements storage.Store.
func (s *Store) States(ctx context.Context, prefix string) (states []storage.State, err error) {
	err = s.read(ctx, func(v *view) {
		if !v.hasTable("finding_states") {
			return
		}
		for row := range v.query(`SELECT key, value, time, expires FROM finding_states
			WHERE substr(key, 1, length(?1)) = ?1 AND (expires = 0 OR expires > ?2)`, prefix, time.Now().UnixMicro()).rows() {
			state := storage.State{Key: row.ColumnText(0), Value: row.ColumnBlob(1, nil), Time: fromMicros(row.ColumnInt64(2))}
			if expires := row.ColumnInt64(3); expires != 0 {
				state.Expires = fromMicros(expires)
			}
			states = append(states, state)
		}
	})
	return states, err
}

// PutStates implements storage.Store.
func (s *Store) PutStates(ctx context.Context, states ...storage.State) error {
	if err := s.ensureOpen(); err != nil {
		return err
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.write(ctx, func(w *writer) {
		w.script(statesTable)
		for _, state := range states {
			var expires int64
			if !state.Expires.IsZero() {
				expires = state.Expires.UnixMicro()
			}
			w.exec(`INSERT INTO finding_states VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
				SET value = excluded.value, time = excluded.time, expires = excluded.expires WHERE excluded.time >= time`,
				state.Key, state.Value, state.Time.UnixMicro(), expires)
		}
		w.exec("DELETE FROM finding_states WHERE expires BETWEEN 1 AND ?", time.Now().UnixMicro())
	})
}
