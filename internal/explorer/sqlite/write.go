package sqlite

import (
	"context"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// writer is the one connection that changes the store.
type writer struct {
	*conn
	segmentEvents int64

	// These last for one transaction.
	state state
	// stale has the end of each sealed segment whose events changed, by its first seq.
	stale map[int64]int64
	// bundle has the bodies that are not stored yet.
	bundle bundle
}

func (w *writer) begin() {
	w.state, w.stale, w.bundle.text = w.readState(), map[int64]int64{}, w.bundle.text[:0]
	w.state.revision++
}

// finish makes the bundles and segments agree with the events again.
func (w *writer) finish() {
	w.storeBundle(&w.bundle)
	for firstSeq, endSeq := range w.stale {
		w.storeSegment(firstSeq, endSeq)
	}
	clear(w.stale)
	s := &w.state
	w.exec("UPDATE state SET next_seq = ?, tail_seq = ?, tail_bytes = ?, revision = ?, erasing = ?",
		s.nextSeq, s.tailSeq, s.tailBytes, s.revision, s.erasing)
}

// view shows the transaction's own changes. It shares no cache with readers, since they may yet be rolled back.
func (w *writer) view() *view {
	w.finish()
	return newView(w.conn, newCaches())
}

// changed notes that an event is no longer as its segment has it.
func (w *writer) changed(seq int64) {
	var firstSeq, endSeq int64
	if seq < w.state.tailSeq &&
		w.query("SELECT first_seq, end_seq FROM segments WHERE first_seq <= ? ORDER BY first_seq DESC LIMIT 1", seq).scan(&firstSeq, &endSeq) {
		w.stale[firstSeq] = endSeq
	}
}

// Write implements storage.Store.
func (s *Store) Write(ctx context.Context, entries []*storage.Entry) error {
	if err := s.ensureOpen(); err != nil {
		return err
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	s.fillReserve()
	err := s.write(ctx, func(w *writer) {
		for _, e := range entries {
			w.mergeDefinitions(e.Definitions)
			if e.Row.ID != "" && !w.query("SELECT 1 FROM events WHERE id = ?", e.Row.ID).scan() {
				w.insert(e)
			}
		}
	})
	if err != nil {
		return err
	}
	// The events are kept, whatever becomes of the old ones.
	s.warn(s.keepSize(ctx))
	return nil
}

func (s *Store) warn(err error) {
	if err != nil && s.opts.Warn != nil {
		s.opts.Warn(err)
	}
}

const insertEvent = `INSERT INTO events (` + rowColumns +
	`) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`

// insert adds an event that is new.
func (w *writer) insert(e *storage.Entry) {
	r := &e.Row
	var n [storage.Dimensions]uint32
	for d, text := range r.Key() {
		n[d] = w.intern(dictionaryOf(storage.Dimension(d)), text)
	}
	seq, terms := w.state.nextSeq, joinTerms(termsOf(e.Tags)...)
	looping := r.ArgumentsKey != 0 && w.joinLoop(n[storage.BySession], r.ArgumentsKey)
	w.exec(insertEvent, n[0], n[1], n[2], n[3], n[4], n[5], n[6], n[7], n[8], n[9], n[10], n[11],
		r.Time.UnixMicro(), r.DurationMS, r.InputTokens, r.OutputTokens, looping, seq,
		r.ArgumentsKey, r.ID, r.CallID, r.Task, r.Round, r.Resource, r.UserName, r.Agent, r.Intent, r.Message)
	w.exec("INSERT INTO tail_terms VALUES (?, ?)", seq, terms)
	w.addBody(seq, e.Body)
	w.state.nextSeq++
	w.state.tailBytes += int64(len(terms))
	if r.CreatesTask() || r.FailsTask() {
		w.settleTask(r.CallID)
	}
	if w.state.nextSeq-w.state.tailSeq >= w.segmentEvents || w.state.tailBytes >= segmentTermBytes {
		w.storeSegment(w.state.tailSeq, w.state.nextSeq)
		w.sealTerms(w.state.tailSeq)
		w.state.tailSeq, w.state.tailBytes = w.state.nextSeq, 0
	}
}

// equalCalls returns as many of a session's calls with equal arguments as it takes to make a loop.
func (w *writer) equalCalls(session uint32, key int64) []int64 {
	return w.query("SELECT seq FROM events WHERE session = ? AND arguments_key = ? AND arguments_key != 0 LIMIT ?",
		session, key, int64(storage.LoopCalls)).integers()
}

// joinLoop reports whether one more such call is part of a loop. If it is the one that makes it so, it marks the others.
func (w *writer) joinLoop(session uint32, key int64) bool {
	others := w.equalCalls(session, key)
	if len(others) == storage.LoopCalls-1 {
		w.setLooping(others, true)
	}
	return len(others) >= storage.LoopCalls-1
}

func (w *writer) setLooping(seqs []int64, looping bool) {
	for _, seq := range seqs {
		w.exec("UPDATE events SET looping = ? WHERE seq = ?", looping, seq)
		w.changed(seq)
	}
}

// settleTask applies storage.SettleTask to the stored rows of a call.
func (w *writer) settleTask(callID string) {
	reader := view{conn: w.conn, texts: map[numberKey]string{}}
	var rows []*storage.Row
	for row := range w.query("SELECT "+rowColumns+" FROM events WHERE call_id = ? AND call_id != '' AND task != ''", callID).rows() {
		rows = append(rows, new(reader.readRow(row)))
	}
	for _, r := range storage.SettleTask(rows) {
		for _, seq := range w.query("UPDATE events SET outcome = ?, error_group = ?, message = ? WHERE id = ? RETURNING seq",
			w.intern(names, string(r.Outcome)), w.intern(names, r.ErrorGroup), r.Message, r.ID).integers() {
			w.changed(seq)
		}
	}
}
