package sqlite

import (
	"slices"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// remove takes events, which are sorted, out of every table. Texts that only they had stay until removeUnusedTexts.
func (w *writer) remove(seqs []int64) {
	for _, h := range w.view().segments() {
		gone := within(seqs, h.firstSeq, h.endSeq-1)
		switch {
		case len(gone) == 0:
			continue
		case h.tail != nil:
			for _, seq := range gone {
				w.exec("DELETE FROM tail_terms WHERE seq = ?", seq)
			}
			continue
		case int64(len(gone)) == h.events:
			w.exec("DELETE FROM postings WHERE segment = ?", h.firstSeq)
		default:
			var offsets bitset
			for _, seq := range gone {
				offsets.add(uint32(seq - h.firstSeq))
			}
			w.removePostings(h.firstSeq, offsets)
		}
		w.stale[h.firstSeq] = h.endSeq
	}

	type loop struct{ session, key int64 }
	loops, tasks := map[loop]bool{}, map[string]bool{}
	for _, seq := range seqs {
		for row := range w.query("SELECT looping, session, arguments_key, task, call_id FROM events WHERE seq = ?", seq).rows() {
			if row.ColumnBool(0) {
				loops[loop{row.ColumnInt64(1), row.ColumnInt64(2)}] = true
			}
			if row.ColumnText(3) == storage.TaskFailed {
				tasks[row.ColumnText(4)] = true
			}
		}
		w.exec("DELETE FROM events WHERE seq = ?", seq)
		w.exec("DELETE FROM bodies WHERE seq = ?", seq)
	}
	w.removeBundled(seqs)
	for l := range loops {
		w.leaveLoop(uint32(l.session), l.key)
	}
	for callID := range tasks {
		w.settleTask(callID)
	}
}

// leaveLoop follows the loss of some equal calls, since the rest may be too few for a loop.
func (w *writer) leaveLoop(session uint32, key int64) {
	if left := w.equalCalls(session, key); len(left) < storage.LoopCalls {
		w.setLooping(left, false)
	}
}

// removeOldest removes at most limit of the selected events, and returns their number and the time of the last.
func (w *writer) removeOldest(s *storage.Selection, limit int) (removed int, last int64) {
	v := w.view()
	oldest := v.first(v.matcher(s), true, nil, limit)
	seqs := make([]int64, len(oldest))
	for i, c := range oldest {
		seqs[i], last = c.seq, c.order
	}
	if len(seqs) > 0 {
		slices.Sort(seqs)
		w.remove(seqs)
	}
	return len(seqs), last
}
