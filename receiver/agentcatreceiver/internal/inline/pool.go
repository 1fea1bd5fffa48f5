package inline

import (
	"slices"
	"sync"
	"time"
)

// pool holds idle connections. The one used last is used next, so that those which are not needed expire.
type pool struct {
	limit int
	// timeout is 0 if they never expire.
	timeout time.Duration

	mu    sync.Mutex
	conns []*conn
	// expiry is set while a check for expired connections is due.
	expiry *time.Timer
	// closing also closes the connections that are in use, as they come back. The next request ends it.
	closing bool
}

// take returns a connection that the server has not closed, or nil.
func (p *pool) take() *conn {
	for {
		c := p.pop()
		if c == nil || !p.expired(c) && c.probe.quiet() {
			return c
		}
		c.close()
	}
}

func (p *pool) pop() *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closing = false
	last := len(p.conns) - 1
	if last < 0 {
		return nil
	}
	c := p.conns[last]
	p.conns = slices.Delete(p.conns, last, last+1)
	return c
}

func (p *pool) put(c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closing || len(p.conns) >= p.limit {
		c.close()
		return
	}
	c.idleSince, c.unwatch = time.Now(), nil
	p.conns = append(p.conns, c)
	if p.timeout > 0 && p.expiry == nil {
		p.expiry = time.AfterFunc(p.timeout, p.expire)
	}
}

func (p *pool) expired(c *conn) bool { return p.timeout > 0 && time.Since(c.idleSince) >= p.timeout }

func (p *pool) expire() {
	p.mu.Lock()
	defer p.mu.Unlock()
	n := 0
	for ; n < len(p.conns) && p.expired(p.conns[n]); n++ {
		p.conns[n].close()
	}
	if p.conns, p.expiry = slices.Delete(p.conns, 0, n), nil; len(p.conns) > 0 {
		p.expiry = time.AfterFunc(p.timeout-time.Since(p.conns[0].idleSince), p.expire)
	}
}

func (p *pool) closeAll() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.conns {
		c.close()
	}
	p.conns, p.closing = nil, true
}
