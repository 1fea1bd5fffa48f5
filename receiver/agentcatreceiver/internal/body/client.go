package body

import (
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/cork"
)

const (
	// StallTime is how long a client may leave a reply unread while others need its memory.
	StallTime = 2 * time.Second
	// minRate, in bytes a second, keeps a client from holding on to memory by reading a little now and then.
	minRate = 64 << 10
	// maxWrite takes less than StallTime at minRate, since a write shows no progress until it ends.
	maxWrite = minRate
)

// Client is a ResponseWriter that knows how long its reader has kept it waiting. Call Done before the handler returns.
type Client struct {
	http.ResponseWriter
	// Conn, if set, lets Send join its writes.
	Conn *cork.Conn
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

// WriteAll writes pieces, and leaves their end in net/http's buffer.
func (c *Client) WriteAll(pieces [][]byte) error {
	for _, piece := range pieces {
		for part := range slices.Chunk(piece, maxWrite) {
			if _, err := c.Write(part); err != nil {
				return err
			}
		}
	}
	return nil
}

// Send writes and flushes pieces, with one system call if they are small. After an error, abort the handler.
func (c *Client) Send(pieces [][]byte) error {
	c.Conn.Cork()
	err := c.WriteAll(pieces)
	if err == nil {
		// A middleware may hide the means to flush. The reply then leaves as net/http's buffer fills, or ends.
		if err = c.FlushError(); errors.Is(err, http.ErrNotSupported) {
			err = nil
		}
	}
	c.begin()
	defer c.end(0)
	return errors.Join(err, c.Conn.Uncork())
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
