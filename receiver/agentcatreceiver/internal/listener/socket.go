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
	closed   chan struct{}
	close    func()
}

type accepted struct {
	conn net.Conn
	err  error
}

func bind(ctx context.Context, address confignet.AddrConfig) (*socket, error) {
	l, err := address.Listen(ctx)
	if err != nil && kept.release(address) {
		l, err = address.Listen(ctx)
	}
	if _, ok := errors.AsType[*net.OpError](err); ok {
		return nil, fmt.Errorf("%w: stop the program that uses this port, or choose another endpoint", err)
	}
	if err != nil {
		return nil, err
	}
	s := &socket{Listener: l, address: address, accepted: make(chan accepted), closed: make(chan struct{})}
	var accepting sync.WaitGroup
	accepting.Go(s.accept)
	s.close = sync.OnceFunc(func() {
		kept.remove(s)
		close(s.closed)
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
		case <-s.closed:
			if conn != nil {
				_ = conn.Close()
			}
			return
		}
	}
}

func (s *socket) isOn(address confignet.AddrConfig) bool {
	return s.address.Transport == address.Transport && s.address.Endpoint == address.Endpoint
}

func (s *socket) isOpen() bool {
	select {
	case <-s.closed:
		return false
	default:
		return true
	}
}

// lease is the socket as one HTTP server sees it. Closing it leaves the socket open.
type lease struct {
	socket *socket
	ended  context.Context
	end    context.CancelFunc
}

func (s *socket) lease() *lease {
	ended, end := context.WithCancel(context.Background())
	return &lease{socket: s, ended: ended, end: end}
}

func (l *lease) Accept() (net.Conn, error) {
	select {
	case next := <-l.socket.accepted:
		return next.conn, next.err
	case <-l.ended.Done():
	case <-l.socket.closed:
	}
	return nil, net.ErrClosed
}

func (l *lease) Close() error {
	l.end()
	return nil
}

func (l *lease) Addr() net.Addr { return l.socket.Addr() }
