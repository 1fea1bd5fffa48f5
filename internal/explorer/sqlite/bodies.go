package sqlite

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/klauspost/compress/zstd"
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

// bodies yields the body of each event, which is valid until the next, and empty if it is damaged. The seqs are sorted.
func (s *Store) bodies(c *conn, seqs []int64) iter.Seq2[int64, []byte] {
	return func(yield func(int64, []byte) bool) {
		u := unpacker{decoder: s.decoder}
		for packed := range c.packedBodies(seqs) {
			for seq, body := range u.bodies(packed) {
				if !yield(seq, body) {
					return
				}
			}
		}
	}
}

// packedBodies are the bodies of some events as they are stored: in one bundle, or each by itself as format 2 had some.
type packedBodies struct {
	seqs []int64
	// bundle begins with the body of firstSeq.
	bundle   []byte
	firstSeq int64
	singles  [][]byte
}

// packedBodies reads each bundle once. The seqs are sorted.
func (c *conn) packedBodies(seqs []int64) iter.Seq[packedBodies] {
	const maxSingles = 32
	return func(yield func(packedBodies) bool) {
		for len(seqs) > 0 && c.err == nil {
			var p packedBodies
			for len(p.singles) < min(len(seqs), maxSingles) {
				single := c.query("SELECT zstd FROM bodies WHERE seq = ?", seqs[len(p.singles)]).blob()
				if single == nil {
					break
				}
				p.singles = append(p.singles, single)
			}
			// An event that is in neither place comes with no body.
			p.seqs = seqs[:max(len(p.singles), 1)]
			if b := new(bundle); p.singles == nil && c.findBundle(seqs[0], b) {
				p.seqs, p.firstSeq = within(seqs, b.firstSeq, b.endSeq-1), b.firstSeq
				p.bundle = c.query("SELECT s2 FROM bundles WHERE first_seq = ?", b.firstSeq).blob()
			}
			if seqs = seqs[len(p.seqs):]; !yield(p) {
				return
			}
		}
	}
}

// unpacker decompresses bodies, without a connection. It is for one goroutine.
type unpacker struct {
	decoder *zstd.Decoder
	text    []byte
}

func (u *unpacker) bodies(p packedBodies) iter.Seq2[int64, []byte] {
	return func(yield func(int64, []byte) bool) {
		u.text = unpackBundle(u.text, p.bundle)
		at, rest := p.firstSeq, u.text
		for i, seq := range p.seqs {
			var body []byte
			if p.singles != nil {
				if text, err := u.decoder.DecodeAll(p.singles[i], u.text[:0]); err == nil {
					body, u.text = text, text
				}
			}
			for ; len(rest) > 0 && at <= seq; at++ {
				if body, rest = cutBody(rest); at < seq {
					body = nil
				}
			}
			if !yield(seq, body) {
				return
			}
		}
	}
}
