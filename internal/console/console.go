// Package console writes lines to a terminal or a pipe without ever waiting for it. A terminal that is paused with
// Ctrl-S, or a pager that nobody reads, then costs lines and nothing else.
package console

import (
	"fmt"
	"io"
	"sync"
	"time"
)

const (
	// maxWaiting is the bytes that may wait, besides those that are being written.
	maxWaiting = 4 << 20
	// closeGrace is how long the last lines may hold up a shutdown.
	closeGrace = time.Second
)

// Printer prints lines in order, on a goroutine of its own.
type Printer struct {
	out  io.Writer
	done chan struct{}

	mu      sync.Mutex
	changed *sync.Cond
	waiting []byte
	lost    int
	closed  bool
}

// New returns a Printer to out. The caller must close it.
func New(out io.Writer) *Printer {
	p := &Printer{out: out, done: make(chan struct{})}
	p.changed = sync.NewCond(&p.mu)
	go p.run()
	return p
}

// Print takes a line with its line break, and returns at once. It reports false if there was no room for it.
func (p *Printer) Print(line string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	defer p.changed.Signal()
	// After one lost line all are lost until the gap has been named, so that the note stands where the gap is.
	if p.lost > 0 || len(p.waiting)+len(line) > maxWaiting {
		p.lost++
		return false
	}
	p.waiting = append(p.waiting, line...)
	return true
}

// Close waits a moment for the lines that are not yet written.
func (p *Printer) Close() {
	p.mu.Lock()
	p.closed = true
	p.changed.Signal()
	p.mu.Unlock()
	select {
	case <-p.done:
	case <-time.After(closeGrace):
	}
}

func (p *Printer) run() {
	defer close(p.done)
	for text := p.next(); len(text) > 0; text = p.next() {
		// An error means that the reader has gone, so there is nobody to tell.
		_, _ = p.out.Write(text)
	}
}

// next waits for something to write. It returns nothing once the printer is closed and all is written.
func (p *Printer) next() []byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.waiting) == 0 && p.lost == 0 && !p.closed {
		p.changed.Wait()
	}
	text := p.waiting
	if p.lost > 0 {
		text = fmt.Appendf(text, "[lines left out here, since the console did not keep up: %d]\n", p.lost)
	}
	p.waiting, p.lost = nil, 0
	return text
}
