// Package cork joins the writes of one reply into one system call. net/http cuts a reply at 4 KB, and each further
// write costs about as much as reading the call does. TCP_CORK would do the same, but takes two calls of its own.
package cork

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
)

// maxHeld bounds what is copied. A write that does not fit leaves at once, with what is held before it.
const maxHeld = 32 << 10

var buffers = sync.Pool{New: func() any { return new([maxHeld]byte) }}

// Conn is a connection whose writes can be held back. Cork and Uncork do nothing on a nil Conn.
type Conn struct {
	*net.TCPConn

	// mu is for TLS, which may write while it reads.
	mu sync.Mutex
	// held is nil unless the connection is corked.
	held []byte
}

// Wrap returns a TCP connection as a Conn, and any other as it is.
func Wrap(conn net.Conn) net.Conn {
	if tcp, ok := conn.(*net.TCPConn); ok {
		return &Conn{TCPConn: tcp}
	}
	return conn
}

type contextKey struct{}

// Context is for http.Server's ConnContext.
func Context(ctx context.Context, conn net.Conn) context.Context {
	if secured, ok := conn.(*tls.Conn); ok {
		conn = secured.NetConn()
	}
	return context.WithValue(ctx, contextKey{}, conn)
}

// Of returns the connection of a request, or nil if it is no Conn or carries other requests too.
func Of(r *http.Request) *Conn {
	if r.ProtoMajor != 1 {
		return nil
	}
	conn, _ := r.Context().Value(contextKey{}).(*Conn)
	return conn
}

// Cork holds writes back until Uncork.
func (c *Conn) Cork() {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.held = buffers.Get().(*[maxHeld]byte)[:0]
}

func (c *Conn) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before := len(c.held)
	switch {
	case len(p) <= cap(c.held)-before:
		c.held = append(c.held, p...)
		return len(p), nil
	case before == 0:
		return c.TCPConn.Write(p)
	}
	both := net.Buffers{c.held, p}
	n, err := both.WriteTo(c.TCPConn)
	c.held = c.held[:0]
	return max(int(n)-before, 0), err
}

// Uncork writes what is held. After an error the connection must be closed, since its writers were told of none.
func (c *Conn) Uncork() (err error) {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.held) > 0 {
		_, err = c.TCPConn.Write(c.held)
	}
	buffers.Put((*[maxHeld]byte)(c.held[:maxHeld]))
	c.held = nil
	return err
}
