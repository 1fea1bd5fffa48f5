package sqlite

import (
	"bytes"
	"context"
	"fmt"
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
		// In order, each bundle is read once.
		var b bundle
		for _, seq := range slices.Sorted(maps.Keys(wanted)) {
			var body []byte
			var err error
			if b.holds(seq) || v.findBundle(seq, &b) && v.loadBundle(&b) {
				body = bytes.Clone(b.body(seq))
			}
			if len(body) == 0 {
				body, err = s.singleBody(v, seq)
			}
			if bodies[wanted[seq]] = body; err != nil || len(body) == 0 {
				v.fail(fmt.Errorf("%w: the body of event %d", errDamaged, seq))
				return
			}
		}
	})
	return bodies, err
}

// singleBody returns nothing for an event whose body was not stored by itself.
func (s *Store) singleBody(v *view, seq int64) (body []byte, err error) {
	for row := range v.query("SELECT zstd FROM bodies WHERE seq = ?", seq).rows() {
		body, err = s.decoder.DecodeAll(row.ColumnRawBlob(0), nil)
	}
	return body, err
}
