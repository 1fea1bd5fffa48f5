package sse

import (
	"errors"
	"fmt"
	"io"
)

// ErrTooLarge is a stream that had no reply, and an event that could not be held.
var ErrTooLarge = errors.New("an event of the stream is too large")

// Listen hands the messages of a stream, and bare JSON, to receive until that returns true. It asks hold as [Handler] says.
// It reads on past an event that may not be held, since that may be a notification before the reply.
func Listen(source io.Reader, hold func(size int) bool, receive func(message []byte) bool) (err error) {
	l := &listener{hold: hold, receive: receive}
	events, scratch := NewFilter(source, l), make([]byte, 16<<10)
	for err == nil && !l.done {
		_, err = events.Read(scratch)
	}
	switch {
	case l.done:
		return nil
	case l.tooLarge:
		return ErrTooLarge
	}
	return fmt.Errorf("the stream ended without a reply: %w", err)
}

// listener is a [Handler] that edits nothing.
type listener struct {
	hold           func(int) bool
	receive        func([]byte) bool
	done, tooLarge bool
}

func (l *listener) Event(e *Event) []byte {
	l.done = l.done || (e.IsMessage() || e.Bare) && l.receive(e.Data)
	return e.Data
}

func (l *listener) Hold(size int) bool    { return l.hold(size) }
func (l *listener) Passed(*Event, []byte) { l.tooLarge = true }
func (*listener) Unsent(int)              {}
