package sqlite

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"maps"
	"slices"
	"strings"
)

// A term stands for a tag. Until their segment is sealed, an event's terms are one text, each between two of these.
const termSeparator = "\n"

// tagTermPrefix tells a tag's term from the words that format 2 also had.
const tagTermPrefix = "="

const (
	// maxPostingsBytes is room for a dozen tags over a million events.
	maxPostingsBytes = 2 << 20
	// postingsOverhead is about what a term's kept postings take besides their offsets.
	postingsOverhead = 200
)

// termsOf returns a term for each tag. It has a bounded length and no separator, whatever the tag has.
func termsOf(tags map[string]string) (terms []string) {
	for key, value := range tags {
		sum := sha256.Sum256([]byte(key + "\x00" + value))
		terms = append(terms, tagTermPrefix+base64.RawStdEncoding.EncodeToString(sum[:9]))
	}
	return terms
}

func joinTerms(terms ...string) string {
	return strings.Join(slices.Concat([]string{""}, terms, []string{""}), termSeparator)
}

// encodeOffsets writes the ascending offsets of the events that have a term, each as a varint of its distance from the last.
func encodeOffsets(offsets []uint32) (data []byte) {
	var last uint32
	for _, offset := range offsets {
		data, last = binary.AppendUvarint(data, uint64(offset-last)), offset
	}
	return data
}

func decodeOffsets(data []byte) (offsets []uint32) {
	var offset uint16
	for distance, n := binary.Uvarint(data); n > 0; distance, n = binary.Uvarint(data) {
		offset += uint16(distance)
		offsets, data = append(offsets, uint32(offset)), data[n:]
	}
	return offsets
}

// sealTerms turns the tail's terms into the postings of a segment.
func (w *writer) sealTerms(firstSeq int64) {
	lists := map[string][]uint32{}
	for row := range w.query("SELECT seq, terms FROM tail_terms").rows() {
		offset := uint32(row.ColumnInt64(0) - firstSeq)
		for term := range strings.SplitSeq(row.ColumnText(1), termSeparator) {
			if strings.HasPrefix(term, tagTermPrefix) {
				lists[term] = append(lists[term], offset)
			}
		}
	}
	// In order, each goes at the end of the table.
	for _, term := range slices.Sorted(maps.Keys(lists)) {
		w.exec("INSERT INTO postings VALUES (?, ?, ?)", firstSeq, term, encodeOffsets(lists[term]))
	}
	w.exec("DELETE FROM tail_terms")
}

// removePostings takes events out of a segment's postings, and with them the terms that only they had.
func (w *writer) removePostings(firstSeq int64, removed bitset) {
	changed := map[string][]byte{}
	for row := range w.query("SELECT term, offsets FROM postings WHERE segment = ?", firstSeq).rows() {
		if offsets := decodeOffsets(row.ColumnRawBlob(1)); slices.ContainsFunc(offsets, removed.has) {
			changed[row.ColumnText(0)] = encodeOffsets(slices.DeleteFunc(offsets, removed.has))
		}
	}
	for term, data := range changed {
		if len(data) == 0 {
			w.exec("DELETE FROM postings WHERE segment = ? AND term = ?", firstSeq, term)
		} else {
			w.exec("UPDATE postings SET offsets = ? WHERE segment = ? AND term = ?", data, firstSeq, term)
		}
	}
}

type postingsKey struct {
	firstSeq, revision int64
	term               string
}

// having returns the offsets of a segment's events that have a term. The caller must not change them. They are kept,
// since a page asks for them a dozen times.
func (v *view) having(h *header, term string) bitset {
	return v.caches.postings.getOrMake(v, postingsKey{h.firstSeq, h.revision, term}, func() (found bitset, size int) {
		if h.tail != nil {
			for _, seq := range v.query("SELECT seq FROM tail_terms WHERE instr(terms, ?)", joinTerms(term)).integers() {
				found.add(uint32(seq - h.firstSeq))
			}
		} else {
			stored := v.query("SELECT offsets FROM postings WHERE segment = ? AND term = ?", h.firstSeq, term).blob()
			for _, offset := range decodeOffsets(stored) {
				found.add(offset)
			}
		}
		return found, postingsOverhead + 8*cap(found)
	})
}
