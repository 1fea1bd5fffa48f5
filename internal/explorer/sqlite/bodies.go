package sqlite

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
)

// Bodies implements storage.Store.
func (s *Store) Bodies(ctx context.Context, ids []string) (map[string][]byte, error) {
	bodies := make(map[string][]byte, len(ids))
	err := s.read(ctx, func(v *view) {
		wanted := make(map[int64]string, len(ids))
		for _, id := range ids {
			if seq := int64(0); v.query("SELECT seq FROM events WHERE id = ?", id).scan(&seq) {
				wanted[seq] = id
			}
		}
		for seq, body := range v.bodies(slices.Sorted(maps.Keys(wanted))) {
			if len(body) == 0 {
				v.fail(damagedBody(seq))
				return
			}
			bodies[wanted[seq]] = bytes.Clone(body)
		}
	})
	return bodies, err
}

func damagedBody(seq int64) error { return fmt.Errorf("%w: the body of event %d", errDamaged, seq) }

// bodies yields the body of each event, which is valid until the next, and empty if it is damaged. The seqs are sorted.
func (c *conn) bodies(seqs []int64) iter.Seq2[int64, []byte] {
	return func(yield func(int64, []byte) bool) {
		var u unpacker
		for p := range c.packedBodies(seqs) {
			for seq, body := range u.bodies(p) {
				if !yield(seq, body) {
					return
				}
			}
		}
	}
}

// packedBodies are the bodies of some events as they are stored: in a bundle that begins with the body of firstSeq, or
// a single one as format 2 had some. An event that is in neither place comes with no body.
type packedBodies struct {
	seqs           []int64
	firstSeq       int64
	bundle, single []byte
}

// packedBodies reads each bundle once. The seqs are sorted.
func (c *conn) packedBodies(seqs []int64) iter.Seq[packedBodies] {
	return func(yield func(packedBodies) bool) {
		for len(seqs) > 0 && c.err == nil {
			p := packedBodies{seqs: seqs[:1], single: c.query("SELECT zstd FROM bodies WHERE seq = ?", seqs[0]).blob()}
			if b := new(bundle); p.single == nil && c.findBundle(seqs[0], b) {
				p.seqs, p.firstSeq = within(seqs, b.firstSeq, b.endSeq-1), b.firstSeq
				p.bundle = c.query("SELECT s2 FROM bundles WHERE first_seq = ?", b.firstSeq).blob()
			}
			if !yield(p) {
				return
			}
			seqs = seqs[len(p.seqs):]
		}
	}
}

// unpacker decompresses bodies, without a connection. It is for one goroutine.
type unpacker struct{ text []byte }

func (u *unpacker) bodies(p packedBodies) iter.Seq2[int64, []byte] {
	return func(yield func(int64, []byte) bool) {
		if p.single != nil {
			u.text = unpackSingle(u.text, p.single)
			yield(p.seqs[0], u.text)
			return
		}
		u.text = unpackBundle(u.text, p.bundle)
		at, rest := p.firstSeq, u.text
		for _, seq := range p.seqs {
			var body []byte
			for ; len(rest) > 0 && at <= seq; at++ {
				body, rest = cutBody(rest)
				if at < seq {
					body = nil
				}
			}
			if !yield(seq, body) {
				return
			}
		}
	}
}
