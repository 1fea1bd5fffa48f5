package sqlite

import (
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/zstd"
)

// state is the one row of the table state.
type state struct {
	nextSeq, tailSeq, tailBytes, revision, erasing int64
}

func (c *conn) readState() (s state) {
	row := c.query("SELECT next_seq, tail_seq, tail_bytes, revision, erasing FROM state")
	if !row.scan(&s.nextSeq, &s.tailSeq, &s.tailBytes, &s.revision, &s.erasing) {
		c.fail(errDamaged)
	}
	return s
}

// view is the store as one transaction sees it.
type view struct {
	*conn
	state state
	// latestTail spares the reads between two writes packing the same events again.
	latestTail *atomic.Pointer[tail]
	// caches is nil for the writer, whose changes may yet be rolled back. So is decoder: the writer never searches.
	caches  *segmentCaches
	decoder *zstd.Decoder

	headers []*header
	texts   [dictionaries]map[uint32]string
	buffers [columns][]byte
}

func newView(c *conn, latestTail *atomic.Pointer[tail], caches *segmentCaches, decoder *zstd.Decoder) *view {
	return &view{conn: c, state: c.readState(), latestTail: latestTail, caches: caches, decoder: decoder}
}

// tail is the events that are in no stored segment yet, packed as one.
type tail struct {
	header  header
	columns [columns][]byte

	mu sync.Mutex
	// postings has the terms that were looked for, at most maxTailPostings.
	postings map[string]bitset
}

// segments returns the headers of all segments that have events, in the order of arrival.
func (v *view) segments() []*header {
	if v.headers != nil {
		return v.headers
	}
	v.headers = []*header{}
	for row := range v.query("SELECT first_seq, end_seq, revision, events, min_time, max_time, min_session, max_session FROM segments").rows() {
		h := new(header)
		for i, field := range []*int64{&h.firstSeq, &h.endSeq, &h.revision, &h.events, &h.minTime, &h.maxTime, &h.minSession, &h.maxSession} {
			*field = row.ColumnInt64(i)
		}
		v.headers = append(v.headers, h)
	}
	t := v.latestTail.Load()
	if t == nil || t.header.revision != v.state.revision {
		t = &tail{postings: map[string]bitset{}}
		t.header, t.columns = v.pack(v.state.tailSeq, v.state.nextSeq)
		if t.header.revision, t.header.tail = v.state.revision, t; v.err == nil {
			v.latestTail.Store(t)
		}
	}
	if t.header.events > 0 {
		v.headers = append(v.headers, &t.header)
	}
	return v.headers
}
