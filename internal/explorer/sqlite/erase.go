package sqlite

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// Erase implements storage.Store.
func (s *Store) Erase(ctx context.Context, events storage.UserEvents) (deleted int64, err error) {
	if err := s.ensureOpen(); err != nil {
		return 0, err
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	err = s.write(ctx, func(w *writer) {
		seqs := w.view().seqsOf(events)
		if deleted = int64(len(seqs)); deleted > 0 {
			w.remove(seqs)
			w.removeUnusedTexts()
			w.state.erasing = 1
		}
	})
	if err != nil {
		return 0, err
	}
	if err := s.finishErasure(ctx); err != nil {
		return deleted, fmt.Errorf("the user's events are deleted, but the file may keep traces of them until the request is repeated with success: %w", err)
	}
	return deleted, nil
}

// seqsOf returns a user's events, sorted.
func (v *view) seqsOf(events storage.UserEvents) (seqs []int64) {
	if events.User != "" {
		seqs = v.seqs(new(storage.Selection{}.With(storage.ByUser, events.User)))
	}
	for _, id := range events.Unnamed {
		seqs = append(seqs, v.query("SELECT seq FROM events WHERE id = ?", id).integers()...)
	}
	slices.Sort(seqs)
	return slices.Compact(seqs)
}

// finishErasure puts a fresh copy in the file's place, if an erasure has asked for one. SQLite zeroes what it deletes,
// but not the copies that it left in a page's free space when it moved rows between pages. The caller holds s.writing.
func (s *Store) finishErasure(ctx context.Context) error {
	s.warn(explain(s.path, s.removeAbandonedBackup()))
	var erasing bool
	if err := s.write(ctx, func(w *writer) { erasing = w.state.erasing != 0 }); err != nil || !erasing {
		return err
	}
	fresh := s.path + ".new"
	defer os.Remove(fresh) //nolint:errcheck // after the rename there is nothing to remove
	if err := s.writer.copyTo(ctx, fresh); err != nil {
		return explain(s.path, err)
	}
	if err := s.replaceWith(fresh); err != nil {
		return explain(s.path, err)
	}
	return s.write(ctx, func(w *writer) { w.state.erasing = 0 })
}

func (s *Store) replaceWith(fresh string) error {
	s.file.Lock()
	defer s.file.Unlock()
	s.caches = newCaches()
	if err := s.closeConns(); err != nil {
		return err
	}
	// The old file's log would be read as the new one's.
	if _, err := os.Stat(s.path + "-wal"); err == nil {
		return &refusal{"is open in another program: close it there"}
	}
	if err := os.Rename(fresh, s.path); err != nil {
		return err
	}
	return s.openWriter()
}
