package sqlite

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
)

// minBundledWrite is the fewest entries of a write whose bodies go into bundles. With fewer, the store has time to
// compress each by itself, and they have too little to share.
const minBundledWrite = 32

// Bodies implements explorer.Store.
func (s *Store) Bodies(ctx context.Context, ids []string) (map[string][]byte, error) {
	bodies := make(map[string][]byte, len(ids))
	err := s.read(ctx, func(v *view) {
		wanted := make(map[int64]string, len(ids))
		for _, id := range ids {
			if seq := int64(0); v.query("SELECT seq FROM events WHERE id = ?", id).scan(&seq) {
				wanted[seq] = id
			}
		}
		for seq, body := range s.bodies(v.conn, slices.Sorted(maps.Keys(wanted))) {
			if len(body) == 0 {
				v.fail(fmt.Errorf("%w: the body of event %d", errDamaged, seq))
				return
			}
			bodies[wanted[seq]] = bytes.Clone(body)
		}
	})
	return bodies, err
}

// bodies yields the body of each event, which is valid until the next, and empty if it is damaged. The seqs are
// sorted, so that each bundle is read once.
func (s *Store) bodies(c *conn, seqs []int64) iter.Seq2[int64, []byte] {
	return func(yield func(int64, []byte) bool) {
		var b bundle
		for _, seq := range seqs {
			var body []byte
			if b.holds(seq) || c.findBundle(seq, &b) && c.loadBundle(&b) {
				body = b.body(seq)
			}
			if len(body) == 0 {
				body = s.singleBody(c, seq)
			}
			if !yield(seq, body) {
				return
			}
		}
	}
}

// singleBody returns nothing for an event whose body is damaged, or was not stored by itself.
func (s *Store) singleBody(c *conn, seq int64) []byte {
	for row := range c.query("SELECT zstd FROM bodies WHERE seq = ?", seq).rows() {
		if body, err := s.decoder.DecodeAll(row.ColumnRawBlob(0), nil); err == nil {
			return body
		}
	}
	return nil
}
