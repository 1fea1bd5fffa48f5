package sqlite

import (
	"encoding/binary"

	"github.com/klauspost/compress/s2"
)

// bundleBytes is the size at which a bundle is full. Larger ones waste less of their pages, and make each read slower.
const bundleBytes = 128 << 10

// bundle is the bodies of consecutive events, compressed together. Events have so much in common that S2 then makes
// them about as small as zstd makes each by itself, in an eighth of the time.
//
// It is stored as an S2 block and its CRC-32C. The block has each body after its length, a uvarint, which is 0 for an
// event that was removed.
type bundle struct {
	firstSeq, endSeq int64
	text             []byte
}

// addBody fills the last bundle before it starts another. Otherwise events that come a few at a time would have too
// little to share.
func (w *writer) addBody(seq int64, body []byte) {
	b := &w.bundle
	if len(b.text) == 0 && w.findBundle(seq-1, b) && w.loadBundle(b) && len(b.text) >= bundleBytes {
		b.text = b.text[:0]
	}
	if len(b.text) == 0 {
		b.firstSeq = seq
	}
	b.text, b.endSeq = appendBody(b.text, body), seq+1
	if len(b.text) >= bundleBytes {
		w.storeBundle(b)
	}
}

func appendBody(text, body []byte) []byte {
	return append(binary.AppendUvarint(text, uint64(len(body))), body...)
}

// cutBody returns the first body of a bundle's text, and the rest.
func cutBody(text []byte) (body, rest []byte) {
	size, n := binary.Uvarint(text)
	if n <= 0 || size > uint64(len(text)-n) {
		return nil, nil
	}
	return text[n:][:size], text[n:][size:]
}

// drop takes out the bodies of some events, which are sorted.
func (b *bundle) drop(seqs []int64) {
	kept, rest := b.text[:0], b.text
	for seq := b.firstSeq; seq < b.endSeq; seq++ {
		var body []byte
		body, rest = cutBody(rest)
		if has(seqs, seq) {
			body = nil
		}
		kept = appendBody(kept, body)
	}
	b.text = kept
}

// findBundle empties b, and gives it the range of the bundle that has an event, if one does.
func (c *conn) findBundle(seq int64, b *bundle) bool {
	b.text = b.text[:0]
	row := c.query("SELECT first_seq, end_seq FROM bundles WHERE first_seq <= ? ORDER BY first_seq DESC LIMIT 1", seq)
	return row.scan(&b.firstSeq, &b.endSeq) && seq < b.endSeq
}

// loadBundle reads the bundle that was found, and reports whether it is intact.
func (c *conn) loadBundle(b *bundle) bool {
	for row := range c.query("SELECT s2 FROM bundles WHERE first_seq = ?", b.firstSeq).rows() {
		b.text = unpackBundle(b.text, row.ColumnRawBlob(0))
	}
	return len(b.text) > 0
}

// unpackBundle returns the text of a stored bundle, in the buffer if it fits, or nothing if it is damaged.
func unpackBundle(buffer, stored []byte) []byte {
	block := checked(stored)
	if block == nil {
		return buffer[:0]
	}
	text, _ := s2.Decode(buffer[:cap(buffer)], block) // nil if it fails
	return text
}

// storeBundle stores a bundle in place of its old form, and empties b.
func (c *conn) storeBundle(b *bundle) {
	if len(b.text) == 0 {
		return
	}
	c.exec("INSERT OR REPLACE INTO bundles VALUES (?, ?, ?)", b.firstSeq, b.endSeq, withChecksum(s2.Encode(nil, b.text)))
	// One huge event must not keep its memory for ever.
	if b.text = b.text[:0]; cap(b.text) > 4*bundleBytes {
		*b = bundle{}
	}
}

// removeBundled takes the bodies of events that were just removed, which are sorted, out of their bundles.
func (w *writer) removeBundled(seqs []int64) {
	var b bundle
	for len(seqs) > 0 {
		if !w.findBundle(seqs[0], &b) {
			seqs = seqs[1:]
			continue
		}
		gone := within(seqs, b.firstSeq, b.endSeq-1)
		seqs = seqs[max(len(gone), 1):]
		// A damaged bundle goes whole: no body can be read from it, and it must not stop retention or an erasure.
		if w.query("SELECT 1 FROM events WHERE seq >= ? AND seq < ?", b.firstSeq, b.endSeq).scan() && w.loadBundle(&b) {
			b.drop(gone)
			w.storeBundle(&b)
		} else {
			w.exec("DELETE FROM bundles WHERE first_seq = ?", b.firstSeq)
		}
	}
}
