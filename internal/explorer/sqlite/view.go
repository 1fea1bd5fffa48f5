package sqlite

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
	state  state
	caches *caches

	headers []*header
	texts   map[numberKey]string
	buffers packed
}

func newView(c *conn, caches *caches) *view {
	return &view{conn: c, state: c.readState(), caches: caches, texts: map[numberKey]string{}}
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
	tail := v.caches.tail.Load()
	if tail == nil || tail.revision != v.state.revision {
		h, columns := v.pack(v.state.tailSeq, v.state.nextSeq)
		h.revision, h.tail = v.state.revision, columns
		tail = &h
		if v.err == nil {
			v.caches.tail.Store(tail)
		}
	}
	if tail.events > 0 {
		v.headers = append(v.headers, tail)
	}
	return v.headers
}
