package body

import (
	"net/http"
	"sync"
	"time"
)

const (
	// StallTime is how long a client may leave a reply unread while others need its memory.
	StallTime = 2 * time.Second
	// minRate, in bytes a second, keeps a client from holding on to memory by reading a little now and then.
	minRate = 64 << 10
)

// Client is a ResponseWriter that knows how long its reader has kept it waiting. Call Done before the handler returns.
type Client struct {
	http.ResponseWriter
	// WasCut is called if the connection is cut for its memory.
	WasCut func()

	mu sync.Mutex
	// writingSince is zero between writes. waited is the time of the finished writes, less what their bytes may take.
	writingSince time.Time
	waited       time.Duration
	done         bool
}

func (c *Client) Write(p []byte) (int, error) {
	c.begin()
	defer c.end(len(p))
	return c.ResponseWriter.Write(p)
}

// FlushError is what http.ResponseController flushes with.
func (c *Client) FlushError() error {
	c.begin()
	defer c.end(0)
	return http.NewResponseController(c.ResponseWriter).Flush()
}

// Unwrap lets http.ResponseController reach the connection.
func (c *Client) Unwrap() http.ResponseWriter { return c.ResponseWriter }

func (c *Client) begin() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.writingSince = time.Now()
}

func (c *Client) end(written int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.writingSince.IsZero() {
		c.waited = max(0, c.waited+time.Since(c.writingSince)-time.Duration(written)*time.Second/minRate)
	}
	c.writingSince = time.Time{}
}

// behind returns for how long the client has kept us waiting, or 0 if we are not waiting for it now.
func (c *Client) behind(now time.Time) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.writingSince.IsZero() {
		return 0
	}
	return c.waited + now.Sub(c.writingSince)
}

// cut makes the write that waits fail, which ends the handler.
func (c *Client) cut() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.done {
		c.done = true
		_ = http.NewResponseController(c.ResponseWriter).SetWriteDeadline(time.Unix(1, 0))
		c.WasCut()
	}
}

// Done keeps a late cut from hitting the connection's next request.
func (c *Client) Done() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.done = true
}
