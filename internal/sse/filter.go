// Package sse edits a stream of server-sent events as it passes.
package sse

import (
	"bytes"
	"errors"
	"io"
	"net"
	"slices"
)

// Handler decides on the events of one stream.
type Handler interface {
	// Event returns the event's data, edited or not, or nil to remove the event. It may keep e.Data.
	Event(e *Event) []byte
	// Hold asks to keep size bytes of an unfinished event in all, and is called with 0 when they are
	// let go. If it refuses, the event passes as it comes, and Passed gets its two ends.
	Hold(size int) bool
	Passed(head *Event, tail []byte)
	// Unsent is told how many bytes wait to be read from the filter.
	Unsent(size int)
}

const (
	// edgeSize is how much of each end of a passing event is kept.
	edgeSize = 512
	// partSize is the least size of the parts in which a large event is gathered. One growing buffer would take twice the memory.
	partSize = 8 << 10
)

// Filter is a stream with its events edited. It holds an event back only until its blank line,
// before which no client acts on it either. Bytes that the handler leaves alone are not changed.
type Filter struct {
	source  io.Reader
	handler Handler
	err     error
	out     net.Buffers
	// unsent is the size that out has had since it was last empty.
	unsent int

	// held is the event so far, after the full parts; while it is passing, only its head.
	held      []byte
	parts     [][]byte
	partsSize int
	passing   bool
	tail      []byte
	// comment is set within a comment between events. Those keep connections alive, so they are never held.
	comment bool
	midLine bool
	afterCR bool
}

// NewFilter returns source with handler applied.
func NewFilter(source io.Reader, handler Handler) *Filter {
	return &Filter{source: source, handler: handler}
}

func (f *Filter) Read(p []byte) (n int, err error) {
	// Until there is something to pass on, p is the buffer for reading the source.
	for len(f.out) == 0 && f.err == nil && len(p) > 0 {
		n, f.err = f.source.Read(p)
		f.feed(p[:n])
		if f.err != nil {
			f.finish()
		}
	}
	n, _ = f.out.Read(p)
	if len(f.out) > 0 {
		return n, nil
	}
	if f.unsent > 0 {
		f.unsent = 0
		f.handler.Unsent(0)
	}
	return n, f.err
}

func (f *Filter) send(piece []byte) {
	f.out, f.unsent = append(f.out, piece), f.unsent+len(piece)
	f.handler.Unsent(f.unsent)
}

// whole returns the event so far, and lets go of its parts.
func (f *Filter) whole() []byte {
	if f.parts != nil {
		f.held, f.parts, f.partsSize = slices.Concat(append(f.parts, f.held)...), nil, 0
	}
	return f.held
}

func (f *Filter) feed(chunk []byte) {
	if len(chunk) == 0 {
		return
	}
	// The LF of a CRLF that was split between reads ends no further line.
	splitCRLF := f.afterCR && chunk[0] == '\n'
	f.afterCR = chunk[len(chunk)-1] == '\r'
	if splitCRLF {
		f.take(chunk[:1], len(f.held) == 0)
		chunk = chunk[1:]
	}
	// start is where the bytes of the current event begin in this chunk.
	start := 0
	for at := 0; at < len(chunk); {
		if !f.midLine && at == start && len(f.held) == 0 && chunk[at] == ':' {
			f.comment = true
		}
		text, end := lineEnd(chunk[at:])
		blank := text == 0 && !f.midLine
		f.midLine, at = text == end, at+end
		switch {
		case f.comment:
			f.take(chunk[start:at], true)
			f.comment, start = f.midLine, at
		case blank:
			f.take(chunk[start:at], false)
			f.dispatch()
			start = at
		}
	}
	f.take(chunk[start:], false)
}

// take adds bytes to the current event, or passes them on if they belong to none.
func (f *Filter) take(b []byte, between bool) {
	switch {
	case len(b) == 0:
	case between:
		f.send(bytes.Clone(b))
	case f.passing:
		f.send(bytes.Clone(b))
		f.held = append(f.held, b[:min(len(b), edgeSize-len(f.held))]...)
		f.tail = lastBytes(append(f.tail, lastBytes(b)...))
	case f.handler.Hold(f.partsSize + len(f.held) + len(b)):
		if len(f.held) >= partSize {
			f.parts, f.partsSize, f.held = append(f.parts, f.held), f.partsSize+len(f.held), nil
		}
		f.held = append(f.held, b...)
	default:
		f.held, f.passing = append(f.held, b...), true
		all := f.whole()
		f.send(all)
		f.held, f.tail = bytes.Clone(all[:min(len(all), edgeSize)]), bytes.Clone(lastBytes(all))
		f.handler.Hold(0)
	}
}

func lastBytes(b []byte) []byte { return b[max(0, len(b)-edgeSize):] }

func (f *Filter) dispatch() {
	e := parse(f.whole())
	if f.passing {
		f.handler.Passed(e, f.tail)
	} else if data := f.handler.Event(e); len(e.Data) == 0 || bytes.Equal(data, e.Data) {
		f.send(e.raw)
	} else if data != nil {
		f.send(e.withData(data))
	}
	f.held, f.tail, f.passing = nil, nil, false
	f.handler.Hold(0)
}

// finish deals with a last event that lacks its blank line. Some clients act on it when the stream ends cleanly.
func (f *Filter) finish() {
	switch {
	case len(f.held) == 0:
	case errors.Is(f.err, io.EOF):
		f.dispatch()
	case !f.passing:
		f.send(f.whole())
	}
	f.held = nil
	f.handler.Hold(0)
}
