package sqlite

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// A term stands for a tag. Until their segment is sealed, an event's terms are one text, each between two of these.
const termSeparator = "\n"

// tagTermPrefix tells a tag's term from the words that format 2 also had.
const tagTermPrefix = "="

// maxTailPostings is more terms than one page looks for.
const maxTailPostings = 64

// appendTagTerm appends a term that has a bounded length and no separator, whatever the tag has.
func appendTagTerm(dst []byte, key, value string) []byte {
	sum := sha256.Sum256(append(append(append(make([]byte, 0, 128), key...), 0), value...))
	return base64.RawStdEncoding.AppendEncode(append(dst, tagTermPrefix...), sum[:9])
}

func termsOf(tags map[string]string) (terms []string) {
	for key, value := range tags {
		terms = append(terms, string(appendTagTerm(nil, key, value)))
	}
	return terms
}

func (w *writer) joinTerms(e *storage.Entry) string {
	w.terms = append(w.terms[:0], termSeparator...)
	for key, value := range e.Tags {
		w.terms = append(appendTagTerm(w.terms, key, value), termSeparator...)
	}
	return string(w.terms)
}

// postingList is the ascending offsets of the events that have a term, each as a varint of its distance from the last.
type postingList struct {
	data []byte
	last uint32
}

func (p *postingList) add(offset uint32) {
	p.data, p.last = binary.AppendUvarint(p.data, uint64(offset-p.last)), offset
}

func offsets(data []byte) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		var offset uint16
		for len(data) > 0 {
			distance, n := binary.Uvarint(data)
			if offset += uint16(distance); n <= 0 || !yield(uint32(offset)) {
				return
			}
			data = data[n:]
		}
	}
}

// sealTerms turns the tail's terms into the postings of a segment.
func (w *writer) sealTerms(firstSeq int64) {
	lists := map[string]*postingList{}
	for row := range w.query("SELECT seq, terms FROM tail_terms").rows() {
		offset := uint32(row.ColumnInt64(0) - firstSeq)
		for term := range strings.SplitSeq(row.ColumnText(1), termSeparator) {
			if !strings.HasPrefix(term, tagTermPrefix) {
				continue
			}
			list := lists[term]
			if list == nil {
				list = new(postingList)
				lists[term] = list
			}
			list.add(offset)
		}
	}
	// In order, each goes at the end of the table.
	for _, term := range slices.Sorted(maps.Keys(lists)) {
		w.exec("INSERT INTO postings VALUES (?, ?, ?)", firstSeq, term, lists[term].data)
	}
	w.exec("DELETE FROM tail_terms")
}

// removePostings takes events out of a segment's postings, and with them the terms that only they had.
func (w *writer) removePostings(firstSeq int64, removed bitset) {
	changed := map[string][]byte{}
	var kept postingList
	for row := range w.query("SELECT term, offsets FROM postings WHERE segment = ?", firstSeq).rows() {
		kept = postingList{data: kept.data[:0]}
		hit := false
		for offset := range offsets(row.ColumnRawBlob(1)) {
			if removed.has(offset) {
				hit = true
			} else {
				kept.add(offset)
			}
		}
		if hit {
			changed[row.ColumnText(0)] = slices.Clone(kept.data)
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

// having returns the offsets of a segment's events that have a term. The caller must not change them.
func (v *view) having(h *header, term string) (found bitset) {
	if h.tail == nil {
		for row := range v.query("SELECT offsets FROM postings WHERE segment = ? AND term = ?", h.firstSeq, term).rows() {
			found = make(bitset, (h.endSeq-h.firstSeq)/64+1)
			for offset := range offsets(row.ColumnRawBlob(0)) {
				found.add(offset)
			}
		}
		return found
	}
	h.tail.mu.Lock()
	defer h.tail.mu.Unlock()
	found, known := h.tail.postings[term]
	if known {
		return found
	}
	for row := range v.query("SELECT seq FROM tail_terms WHERE instr(terms, ?)", termSeparator+term+termSeparator).rows() {
		found.add(uint32(row.ColumnInt64(0) - h.firstSeq))
	}
	if v.err == nil && len(h.tail.postings) < maxTailPostings {
		h.tail.postings[term] = found
	}
	return found
}
