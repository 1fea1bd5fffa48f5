package listener

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"

	"go.opentelemetry.io/collector/config/confignet"
)

// socket is a bound address that one HTTP server after the other accepts connections from.
type socket struct {
	net.Listener
	address  confignet.AddrConfig
	accepted chan accepted
	closed   context.Context
	close    func()
}

type accepted struct {
	conn net.Conn
	err  error
}

func bind(ctx context.Context, address confignet.AddrConfig) (*socket, error) {
	l, err := address.Listen(ctx)
	// The address may have passed from one of our listeners to another.
	if err != nil && unbindKept(func(other *Listener) bool { return other.isOn(address) }) {
		l, err = address.Listen(ctx)
	}
	if _, ok := errors.AsType[*net.OpError](err); ok {
		return nil, fmt.Errorf("%w: stop the program that uses this port, or choose another endpoint", err)
	}
	if err != nil {
		return nil, err
	}
	closed, markClosed := context.WithCancel(context.Background())
	s := &socket{Listener: l, address: address, accepted: make(chan accepted), closed: closed}
	var accepting sync.WaitGroup
	accepting.Go(s.accept)
	s.close = sync.OnceFunc(func() {
		markClosed()
		_ = l.Close()
		accepting.Wait()
	})
	return s, nil
}

// accept passes errors on too, since the HTTP server knows which of them to wait out.
func (s *socket) accept() {
	for {
		conn, err := s.Accept()
		select {
		case s.accepted <- accepted{conn, err}:
		case <-s.closed.Done():
			if conn != nil {
				_ = conn.Close()
			}
			return
		}
	}
}

// lease is the socket as one HTTP server sees it. Closing it leaves the socket open.
type lease struct {
	*socket
	ended context.Context
	end   context.CancelFunc
}

func (s *socket) lease() *lease {
	ended, end := context.WithCancel(s.closed)
	return &lease{socket: s, ended: ended, end: end}
}

func (l *lease) Accept() (net.Conn, error) {
	select {
	case next := <-l.accepted:
		return next.conn, next.err
	case <-l.ended.Done():
		return nil, net.ErrClosed
	}
}

func (l *lease) Close() error {
	l.end()
	return nil
}
