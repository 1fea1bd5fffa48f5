package sqlite

import (
	"context"
	"slices"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// datedByArrival is an empty table that marks a store with no event from the future. Release 0.2.0 ignores it.
const datedByArrival = "dated_by_arrival"

// redate mends the events from the future that release 0.2.0 stored, which would never expire. Their arrival was not
// recorded, so each takes the time of the next event that came, or else lastWrite. It runs once, because on a later day
// when this machine's clock is behind it would move good events. The caller holds s.writing.
func (s *Store) redate(ctx context.Context, lastWrite time.Time) error {
	horizon := max(time.Now().UnixMicro(), lastWrite.UnixMicro()) + storage.MaxClockSkew.Microseconds()
	return s.write(ctx, func(w *writer) {
		if w.hasTable(datedByArrival) {
			return
		}
		w.script("CREATE TABLE " + datedByArrival + " (unused)")
		w.exec("UPDATE definitions SET first = min(first, ?1), last = ?1 WHERE last > ?2", lastWrite.UnixMicro(), horizon)

		future := w.view().seqs(&storage.Selection{From: fromMicros(horizon)})
		// From the last to the first, the next event is never one that is still to be mended.
		for _, seq := range slices.Backward(future) {
			arrival := lastWrite.UnixMicro()
			w.query("SELECT time FROM events WHERE seq > ? ORDER BY seq LIMIT 1", seq).scan(&arrival)
			w.exec("UPDATE events SET time = ? WHERE seq = ?", arrival, seq)
			w.changed(seq)
		}
	})
}
