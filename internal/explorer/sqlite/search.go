package sqlite

import (
	"runtime"
	"sync"

	"github.com/otelcol-agentcat/collector/internal/explorer/search"
)

const (
	// maxScanBytes is room for some thirty searches over a million events.
	maxScanBytes = 8 << 20
	// scanBytes is about what a scan takes besides its query.
	scanBytes = 2*segmentEvents/8 + 200
)

// scan is what a search has learnt of a segment's events, by their offsets. A page asks for it a dozen times, and
// a search that ran out of time goes on from it. It stays true, since a seq means one body for ever.
type scan struct {
	mu          sync.Mutex
	read, found bitset
}

type scanKey struct {
	firstSeq int64
	query    string
}

// search returns those of a segment's wanted offsets whose events have the query.
func (v *view) search(h *header, query *search.Query, wanted bitset) bitset {
	if wanted == nil {
		return nil
	}
	key := scanKey{h.firstSeq, query.String()}
	s := v.caches.scans.getOrMake(v, key, func() (*scan, int) { return new(scan), scanBytes + len(key.query) })
	s.mu.Lock()
	defer s.mu.Unlock()
	var unread []int64
	for offset := range uint32(64 * len(wanted)) {
		if wanted.has(offset) && !s.read.has(offset) {
			unread = append(unread, h.firstSeq+int64(offset))
		}
	}
	found := v.scanBodies(query, unread)
	if v.err == nil {
		for _, seq := range unread {
			s.read.add(uint32(seq - h.firstSeq))
		}
		for _, seq := range found {
			s.found.add(uint32(seq - h.firstSeq))
		}
	}
	return s.found.intersect(wanted)
}

// scanBodies returns those of the events, which are sorted, that have the query. The connection reads their compressed
// bodies, and other goroutines unpack and search them.
func (v *view) scanBodies(query *search.Query, seqs []int64) []int64 {
	if len(seqs) == 0 {
		return nil
	}
	type result struct{ found, damaged []int64 }
	results := make([]result, min(runtime.GOMAXPROCS(0), maxReaders))
	work := make(chan packedBodies, 4*len(results))
	var workers sync.WaitGroup
	for i := range results {
		workers.Go(func() {
			scanner, u, r := query.NewScanner(), unpacker{}, &results[i]
			for p := range work {
				for seq, body := range u.bodies(p) {
					if len(body) == 0 {
						r.damaged = append(r.damaged, seq)
					} else if scanner.Finds(body) {
						r.found = append(r.found, seq)
					}
				}
			}
		})
	}
	func() {
		// The connection panics over a damaged file, and the workers must end then too.
		defer close(work)
		for p := range v.packedBodies(seqs) {
			work <- p
		}
	}()
	workers.Wait()
	var found []int64
	for _, r := range results {
		found = append(found, r.found...)
		if len(r.damaged) > 0 {
			v.fail(damagedBody(r.damaged[0]))
		}
	}
	return found
}
