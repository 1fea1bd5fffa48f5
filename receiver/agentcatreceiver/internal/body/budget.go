package body

import (
	"sync"
	"time"
)

// Small is the size up to which a body needs no share, so that large bodies cannot use up the room of ordinary ones.
const Small = 64 << 10

// roomInterval paces a wait for room.
const roomInterval = 20 * time.Millisecond

// Budget bounds the bytes that its shares hold together. When it is short, it takes back the shares of clients that have stalled.
type Budget struct {
	Limit int64

	mu     sync.Mutex
	used   int64
	shares map[*Share]struct{}
}

// Share is one holder's part of a budget. Its methods are for one goroutine. Resize it to 0 when done.
type Share struct {
	Budget *Budget
	// Client, if set, is whom the bytes are held for.
	Client *Client

	// wanted is the holder's. size is the budget's, and is 0 once the share is taken back.
	wanted, size int
	patienceEnds time.Time
}

// Resize makes the share size bytes, or reports that the budget cannot afford it. If the room is held by clients
// that are slow to read, it waits until they finish or count as stalled: in all for little more than StallTime.
func (s *Share) Resize(size int) bool {
	for {
		done, stalled, slow := s.try(size, false)
		switch {
		case done:
			return true
		case stalled != nil:
			stalled.cut()
			continue
		case !slow:
			return false
		case s.patienceEnds.IsZero():
			s.patienceEnds = time.Now().Add(StallTime + StallTime/4)
		case time.Now().After(s.patienceEnds):
			return false
		}
		time.Sleep(roomInterval)
	}
}

// Force makes the share size bytes even past the limit, for memory that is in use already.
func (s *Share) Force(size int) { s.try(size, true) }

// try resizes the share. Failing that, it takes back the share of the client that has stalled longest and returns
// that client, or else reports whether any is being waited for.
func (s *Share) try(size int, force bool) (done bool, stalled *Client, slow bool) {
	if size <= Small {
		size = 0
	}
	if size == s.wanted {
		return true, nil, false
	}
	b := s.Budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if force || size < s.wanted || b.used+int64(size-s.size) <= b.Limit {
		s.wanted = size
		b.set(s, size)
		return true, nil, false
	}
	if int64(size) > b.Limit {
		return false, nil, false
	}
	var worst *Share
	longest, now := time.Duration(0), time.Now()
	for other := range b.shares {
		if other.Client == nil || other.Client == s.Client {
			continue
		}
		if behind := other.Client.behind(now); behind > longest {
			worst, longest = other, behind
		}
	}
	if longest < StallTime {
		return false, nil, worst != nil
	}
	b.set(worst, 0)
	return false, worst.Client, false
}

func (b *Budget) set(s *Share, size int) {
	b.used += int64(size - s.size)
	if s.size = size; size == 0 {
		delete(b.shares, s)
		return
	}
	if b.shares == nil {
		b.shares = map[*Share]struct{}{}
	}
	b.shares[s] = struct{}{}
}
