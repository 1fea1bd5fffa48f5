package inline

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"sync/atomic"
	"time"
)

// These are the defaults of http.Transport.
const (
	readBufferSize = 4 << 10
	maxHeaderSize  = 10 << 20
)

var errLongHeader = errors.New("the response's headers are too long")

// conn is a connection that belongs to one request, or to the pool.
type conn struct {
	transport *Transport
	socket    net.Conn
	close     func()
	probe     probe
	reader    *bufio.Reader
	// limited bounds a response's headers.
	limited io.LimitedReader

	// unwatch keeps the end of the request's context from closing the connection, or reports that it is too late.
	unwatch   func() bool
	broken    bool
	idleSince time.Time
}

func newConn(socket net.Conn, t *Transport) *conn {
	c := &conn{transport: t, socket: socket, close: func() { _ = socket.Close() }, probe: newProbe(socket), limited: io.LimitedReader{R: socket}}
	c.reader = bufio.NewReaderSize(&c.limited, cmp.Or(t.base.ReadBufferSize, readBufferSize))
	return c
}

// receive reads the response up to its body. The end of that releases the connection.
func (c *conn) receive(req *http.Request) (*http.Response, error) {
	resp, err := c.readHeader(req)
	if err != nil {
		c.release(false)
		return nil, causeOf(req.Context(), err)
	}
	reusable := !resp.Close && resp.StatusCode >= http.StatusOK
	if resp.Body == http.NoBody {
		c.release(reusable)
	} else {
		resp.Body = &body{conn: c, source: resp.Body, ctx: req.Context(), reusable: reusable}
	}
	return resp, nil
}

func (c *conn) readHeader(req *http.Request) (*http.Response, error) {
	limit := cmp.Or(c.transport.base.MaxResponseHeaderBytes, maxHeaderSize)
	for c.limited.N = limit; ; {
		resp, err := http.ReadResponse(c.reader, req)
		switch {
		case err != nil && c.limited.N <= 0:
			return nil, errLongHeader
		case err != nil:
			return nil, err
		case resp.StatusCode/100 != 1 || resp.StatusCode == http.StatusSwitchingProtocols:
			c.limited.N = math.MaxInt64
			return resp, nil
		}
		if trace := httptrace.ContextClientTrace(req.Context()); trace != nil && trace.Got1xxResponse != nil {
			if err := trace.Got1xxResponse(resp.StatusCode, textproto.MIMEHeader(resp.Header)); err != nil {
				return nil, err
			}
			c.limited.N = limit
		}
	}
}

// release ends the request's hold. Bytes after a response belong to no request, so they end the connection too.
func (c *conn) release(reusable bool) {
	if c.unwatch() && reusable && !c.broken && c.reader.Buffered() == 0 {
		c.transport.idle.put(c)
	} else {
		c.close()
	}
}

// body releases its connection at its end. Closing it early closes the connection, which is how a server learns of it.
type body struct {
	conn     *conn
	source   io.Reader
	ctx      context.Context
	reusable bool
	released atomic.Bool
	// err repeats the end, when the connection may be another request's.
	err error
}

func (b *body) Read(p []byte) (n int, err error) {
	switch {
	case b.err != nil:
		return 0, b.err
	case b.released.Load():
		return 0, http.ErrBodyReadAfterClose
	}
	if n, err = b.source.Read(p); err == nil {
		return n, nil
	}
	whole := errors.Is(err, io.EOF)
	if b.err = err; !whole {
		b.err = causeOf(b.ctx, err)
	}
	if !b.released.Swap(true) {
		b.conn.release(whole && b.reusable)
	}
	return n, b.err
}

func (b *body) Close() error {
	if !b.released.Swap(true) {
		b.conn.release(false)
	}
	return nil
}
