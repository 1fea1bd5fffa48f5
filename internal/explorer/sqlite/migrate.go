package sqlite

import (
	"context"
	"fmt"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// Format 3 has the tables of format 2, and its events were read by newer rules. It has no index of words. So the migration
// reads each body again, newest first, while the store is in use. Each step is a transaction, and the table migration has
// how far it has got.

// migrationBatch is how many events are read again in one transaction, between which new ones can be written.
const migrationBatch = 2048

// unmigratedEnd returns the seq before which events are still as format 2 had them, or 0 if the migration is over.
func (c *conn) unmigratedEnd() (end int64) {
	var version int64
	if c.query("SELECT user_version FROM pragma_user_version").scan(&version); version < format {
		return c.readState().nextSeq
	}
	if c.hasTable("migration") {
		c.query("SELECT end_seq FROM migration").scan(&end)
	}
	return end
}

// unmigrated returns about how many events the migration has yet to read.
func (v *view) unmigrated() (events int64) {
	end := v.unmigratedEnd()
	for _, h := range v.segments() {
		events += max(min(h.events, end-h.firstSeq), 0)
	}
	return events
}

// migrate brings the store to the current format, or goes on with that.
func (s *Store) migrate(ctx context.Context) error {
	var pending bool
	if err := s.read(ctx, func(v *view) { pending = v.unmigratedEnd() > 0 }); err != nil || !pending {
		return err
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	defer s.fillReserve()
	c := cleanup{Store: s}
	return c.inSteps(ctx, s.opts.migrationBatch, (*writer).migrateSome)
}

func (w *writer) migrateSome(limit int) (done bool) {
	end := w.unmigratedEnd()
	w.script(fmt.Sprintf("CREATE TABLE IF NOT EXISTS migration AS SELECT 0 AS end_seq; PRAGMA user_version = %d", format))
	seqs := w.query("SELECT seq FROM events WHERE seq < ? ORDER BY seq DESC LIMIT ?", end, int64(limit)).integers()
	slices.Reverse(seqs)
	for seq, body := range w.bodies(seqs) {
		// An event whose body is damaged stays as it is.
		if entry, err := storage.Reread(body); err == nil {
			w.revise(seq, &entry.Row)
		}
	}
	if len(seqs) > 0 {
		w.removeWords(seqs[0], end)
	}
	if len(seqs) == limit {
		w.exec("UPDATE migration SET end_seq = ?", seqs[0])
		return false
	}
	w.script("DROP TABLE migration")
	w.removeUnusedTexts()
	return true
}

// removeWords takes the words of format 2 out of the segments that have events from one seq up to another. Those of the
// tail go when it is sealed.
func (w *writer) removeWords(from, to int64) {
	w.exec(`DELETE FROM postings WHERE segment IN (SELECT first_seq FROM segments WHERE end_seq > ? AND first_seq < ?)
		AND substr(term, 1, 1) != ?`, from, to, tagTermPrefix)
}

// revise gives a stored event the fields that storage.Row.Revise names.
func (w *writer) revise(seq int64, r *storage.Row) {
	outcome, group := w.intern(names, string(r.Outcome)), w.intern(names, r.ErrorGroup)
	var session, oldKey int64
	if !w.query(`SELECT session, arguments_key FROM events WHERE seq = ? AND (outcome, error_group, message, arguments_key) != (?, ?, ?, ?)`,
		seq, outcome, group, r.Message, r.ArgumentsKey).scan(&session, &oldKey) {
		return
	}
	if oldKey != r.ArgumentsKey {
		looping := r.ArgumentsKey != 0 && w.joinLoop(uint32(session), r.ArgumentsKey)
		w.exec("UPDATE events SET arguments_key = ?, looping = ? WHERE seq = ?", r.ArgumentsKey, looping, seq)
		w.leaveLoop(uint32(session), oldKey)
	}
	w.exec("UPDATE events SET outcome = ?, error_group = ?, message = ? WHERE seq = ?", outcome, group, r.Message, seq)
	w.changed(seq)
	if r.CreatesTask() || r.FailsTask() {
		w.settleTask(r.CallID)
	}
}
