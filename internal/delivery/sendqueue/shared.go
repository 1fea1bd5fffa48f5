package sendqueue

import "sync"

// shared lets the callers that wait at the same time share one transaction, and so one sync of the disk.
// A caller that comes alone waits for no other.
type shared[T any] struct {
	// running is held for a transaction.
	running sync.Mutex

	mu sync.Mutex
	// next gathers the callers that come meanwhile.
	next *group[T]
}

type group[T any] struct {
	members []T
	done    chan struct{}
	err     error
}

// do returns the result of a call of run whose members included this one.
func (s *shared[T]) do(member T, run func([]T) error) error {
	s.mu.Lock()
	first := s.next == nil
	if first {
		s.next = &group[T]{done: make(chan struct{})}
	}
	g := s.next
	g.members = append(g.members, member)
	s.mu.Unlock()
	if !first {
		<-g.done
		return g.err
	}

	s.running.Lock()
	defer s.running.Unlock()
	s.mu.Lock()
	s.next = nil
	s.mu.Unlock()
	g.err = run(g.members)
	close(g.done)
	return g.err
}
