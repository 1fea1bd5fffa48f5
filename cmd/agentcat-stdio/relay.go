package main

import (
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/otelcol-agentcat/collector/internal/jsonrpc"
	"github.com/otelcol-agentcat/collector/internal/track"
	"github.com/otelcol-agentcat/collector/internal/track/callers"
	"github.com/otelcol-agentcat/collector/internal/track/outcome"
)

const (
	// maxRequestSize is the longest line from which our arguments are removed. A longer one passes as it is.
	maxRequestSize = 256 << 20
	// maxBacklog is how many lines are read ahead while a call waits for the server's tools.
	maxBacklog = 64
	// replyTimeout is how long a call may go unanswered before it is recorded and freed.
	replyTimeout = time.Hour
)

// relay is the stdio adapter of package track.
// See https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/stdio.
type relay struct {
	tracker        *track.Tracker
	caller         *callers.Caller
	server         *lineWriter
	maxInspectSize int
	// lines are the client's. backlog has those that were read ahead, and come first.
	lines   chan clientLine
	backlog []clientLine
	// startup sees the first messages of both sides.
	startup *startup
	// requesting is held while the tracker takes in a request, which may wait for a listing.
	requesting sync.Mutex
}

func newRelay(tracker *track.Tracker, server io.Writer, maxInspectSize int, startup *startup) *relay {
	r := &relay{tracker: tracker, server: &lineWriter{out: server}, maxInspectSize: maxInspectSize, startup: startup}
	r.lines = make(chan clientLine)
	r.caller = &callers.Caller{
		Session: rand.Text(),
		Waiting: r.readAhead,
		Send: func(_ context.Context, request []byte, _ http.Header, _ func([]byte) bool) error {
			return r.server.write(append(request, '\n'))
		},
	}
	return r
}

func (r *relay) busy() bool { return r.tracker.Busy(r.caller.Session) }

// close records the calls that have no reply. One that waits for a listing only opens once closing the tracker has ended that.
func (r *relay) close() {
	r.tracker.Close()
	r.requesting.Lock()
	defer r.requesting.Unlock()
	r.tracker.EndSession(r.caller.Session, outcome.Unanswered)
}

// clientLine is a whole line, or the head of a longer one and a function that forwards all of it.
type clientLine struct {
	text   []byte
	stream func()
}

// fromClient forwards the client's lines in order, until its input ends.
func (r *relay) fromClient(in io.Reader) {
	go r.readClient(newLineReader(in, maxRequestSize))
	for line := range r.lines {
		r.forward(line)
		for len(r.backlog) > 0 {
			line = r.backlog[0]
			r.backlog = slices.Delete(r.backlog, 0, 1)
			r.forward(line)
		}
	}
}

func (r *relay) forward(line clientLine) {
	if line.stream != nil {
		line.stream()
		return
	}
	// If the server has stopped reading, its exit ends us.
	_ = r.server.write(editLine(line.text, func(message []byte) []byte {
		r.requesting.Lock()
		defer r.requesting.Unlock()
		x := r.tracker.Request(context.Background(), r.caller, message)
		x.Detach(replyTimeout)
		return x.Forward.Bytes()
	}))
}

func (r *relay) readClient(in *lineReader) {
	defer close(r.lines)
	defer r.startup.inputEnded()
	for text, cut := in.next(); text != nil; text, cut = in.next() {
		if !cut {
			r.startup.clientSaid(text)
			r.lines <- clientLine{text: text}
			continue
		}
		done := make(chan struct{})
		r.lines <- clientLine{text, func() { r.server.stream(text, in); close(done) }}
		<-done
	}
}

// readAhead works while a request waits for a listing. Later lines go to the backlog, except
// for the client's answers to the server, which may need them before it can list anything.
func (r *relay) readAhead(listed <-chan struct{}) {
	for len(r.backlog) < maxBacklog {
		select {
		case <-listed:
			return
		case line, open := <-r.lines:
			switch {
			case !open:
				return
			case line.stream == nil && jsonrpc.Parse(line.text).IsResponse():
				_ = r.server.write(line.text)
			default:
				r.backlog = append(r.backlog, line)
			}
		}
	}
}

// fromServer passes the server's output on, until it ends or the client stops reading.
func (r *relay) fromServer(server io.Reader, client io.Writer) {
	in := newLineReader(server, r.maxInspectSize)
	for line, cut := in.next(); line != nil; line, cut = in.next() {
		r.startup.serverSaid(line, cut)
		if cut && r.tracker.Asking() {
			// The line may answer a request of our own, which only its end may show.
			line, cut = in.extend(line, maxRequestSize)
		}
		var err error
		if cut {
			var tail []byte
			tail, err = in.copyLongLine(client, line)
			r.tracker.Uninspected(r.caller, line[:jsonrpc.EdgeSize], tail)
		} else {
			_, err = client.Write(editLine(line, r.reply))
		}
		if err != nil {
			return
		}
	}
}

func (r *relay) reply(message []byte) []byte {
	if head, tail := jsonrpc.Edges(message); len(message) > r.maxInspectSize && !track.IsOwnReply(head, tail) {
		r.tracker.Uninspected(r.caller, head, tail)
		return message
	}
	edited, _ := r.tracker.Reply(r.caller, message)
	return edited
}
