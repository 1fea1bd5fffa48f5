package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/explorer"
)

// DeleteUser implements explorer.Store.
func (s *Store) DeleteUser(ctx context.Context, user string) (deleted int64, err error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	err = s.write(ctx, func(w *writer) {
		seqs := w.view().eventsOf(user)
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

// eventsOf returns a user's events, the rest of their sessions, and the events that share a call ID with any of those.
func (v *view) eventsOf(user string) []int64 {
	if user == "" {
		return nil
	}
	seqs := v.seqs(v.matcher(&explorer.Selection{Where: map[explorer.Dimension][]string{explorer.ByUser: {user}}}))
	var theirs []int64
	for _, seq := range seqs {
		theirs = append(theirs, v.query("SELECT session FROM events WHERE seq = ? AND session != 0", seq).integers()...)
	}
	inSessions := v.matcher(&explorer.Selection{})
	inSessions.allow(explorer.BySession, newNumberSet(theirs))
	seqs = append(seqs, v.seqs(inSessions)...)
	slices.Sort(seqs)
	seqs = slices.Compact(seqs)

	callIDs := map[string]bool{}
	for _, seq := range seqs {
		for row := range v.query("SELECT call_id FROM events WHERE seq = ? AND call_id != ''", seq).rows() {
			callIDs[row.ColumnText(0)] = true
		}
	}
	for callID := range callIDs {
		seqs = append(seqs, v.query("SELECT seq FROM events WHERE call_id = ? AND call_id != ''", callID).integers()...)
	}
	slices.Sort(seqs)
	return slices.Compact(seqs)
}

// finishErasure puts a fresh copy in the file's place, if an erasure has asked for one. SQLite zeroes what it deletes,
// but not the copies that it left in a page's free space when it moved rows between pages. The caller holds s.writing.
func (s *Store) finishErasure(ctx context.Context) error {
	var erasing bool
	if err := s.write(ctx, func(w *writer) { erasing = w.state.erasing != 0 }); err != nil || !erasing {
		return err
	}
	fresh := s.path + ".new"
	defer os.Remove(fresh) //nolint:errcheck // after the rename there is nothing to remove
	if err := s.copyTo(ctx, fresh); err != nil {
		return explain(s.path, err)
	}
	if err := s.replaceWith(fresh); err != nil {
		return explain(s.path, err)
	}
	return s.write(ctx, func(w *writer) { w.state.erasing = 0 })
}

func (s *Store) copyTo(ctx context.Context, path string) error {
	for _, leftOver := range []string{path, path + "-journal"} {
		if err := os.Remove(leftOver); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	w := s.writer
	defer w.db.SetInterrupt(w.db.SetInterrupt(ctx))
	w.exec("VACUUM INTO ?", path)
	return errors.Join(w.err, f.Sync(), f.Close())
}

func (s *Store) replaceWith(fresh string) error {
	s.file.Lock()
	defer s.file.Unlock()
	s.rollups.clear()
	s.caches.clear()
	s.tail.Store(nil)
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
