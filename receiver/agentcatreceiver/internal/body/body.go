// Package body reads HTTP bodies whole, within a memory budget that all requests share.
package body

import (
	"errors"
	"io"
	"sync/atomic"
)

// Budget bounds the bytes that its shares hold together.
type Budget struct {
	Limit int64
	used  atomic.Int64
}

// Share is one holder's part of a budget. Resize it to 0 when done.
type Share struct {
	Budget *Budget
	size   int
}

// Resize makes the share size bytes, or reports that the budget cannot afford it.
func (s *Share) Resize(size int) bool {
	more := int64(size - s.size)
	if used := s.Budget.used.Add(more); more > 0 && used > s.Budget.Limit {
		s.Budget.used.Add(-more)
		return false
	}
	s.size = size
	return true
}

// ErrNoRoom says that a body was read only in part.
var ErrNoRoom = errors.New("no room for the body")

// firstRead is the most that is set aside on a sender's word alone.
const firstRead = 64 << 10

// Read reads r to its end, and asks room before the buffer grows. If room refuses, it returns what it has with ErrNoRoom.
// The announced length is negative if there is none.
func Read(r io.Reader, announced int64, room func(size int) bool) ([]byte, error) {
	var body []byte
	for {
		if len(body) == cap(body) {
			size := max(2*len(body), 4096)
			if announced >= int64(len(body)) {
				// The extra byte lets the last read see the end.
				size = int(min(announced+1, int64(max(4*len(body), firstRead))))
			}
			if !room(size) {
				return body, ErrNoRoom
			}
			body = append(make([]byte, 0, size), body...)
		}
		n, err := r.Read(body[len(body):cap(body)])
		body = body[:len(body)+n]
		if errors.Is(err, io.EOF) {
			return body, nil
		}
		if err != nil {
			return body, err
		}
	}
}
