package gateway

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/otelcol-agentcat/collector/internal/sse"
)

// pollInterval paces the wait for a stream to become idle.
const pollInterval = 10 * time.Millisecond

// errDrained is why we end a stream for a shutdown, or because its server was replaced.
var errDrained = errors.New("the gateway ended the stream")

// stream is the body of an SSE response: that of a POST, which answers its own calls,
// or that of a GET, on which any call of the session may be answered.
type stream struct {
	*relay
	response *http.Response
	source   io.ReadCloser
	filter   *sse.Filter
	// announced is set once an HTTP+SSE server has named its endpoint.
	announced atomic.Pointer[endpoint]
	// unwatch is set for a stream that a shutdown ends.
	unwatch func() bool
}

func (rl *relay) filterStream(resp *http.Response) {
	s := &stream{relay: rl, response: resp, source: resp.Body}
	s.filter = sse.NewFilter(s.source, s)
	// The headers leave before we know whether an event is edited.
	forgetLength(resp)
	dropDigests(resp.Header)
	resp.Body = s
	// The stream of a GET or of subscriptions/listen has no end of its own.
	if rl.exchange == nil || rl.exchange.Listens {
		session := rl.caller.Session
		s.unwatch = context.AfterFunc(rl.server.draining, func() { s.endWhenIdle(session) })
	}
	rl.gateway.Streams.Add(1)
}

func (s *stream) Read(p []byte) (int, error) {
	n, err := s.filter.Read(p)
	if err != nil && errors.Is(context.Cause(s.upstreamContext), errDrained) {
		// We ended it ourselves. A clean end tells the client to connect again, to another replica.
		err = io.EOF
	}
	return n, err
}

func (s *stream) Close() error {
	if s.unwatch != nil {
		s.unwatch()
	}
	// The proxy passes the trailers on after this.
	dropDigests(s.response.Trailer)
	s.gateway.Streams.Add(-1)
	if e := s.announced.Load(); e != nil {
		s.closeEndpoint(e)
	}
	return s.source.Close()
}

func (s *stream) endWhenIdle(session string) {
	if e := s.announced.Load(); e != nil {
		session = e.session
	}
	for s.server.tracker.Busy(session) {
		if s.upstreamContext.Err() != nil {
			return
		}
		time.Sleep(pollInterval)
	}
	s.cancel(errDrained)
}

// Event implements sse.Handler.
func (s *stream) Event(e *sse.Event) []byte {
	s.resumable = s.resumable || e.HasID
	if e.Name == "endpoint" && s.exchange == nil && len(e.Data) > 0 {
		return s.announce(e.Data)
	}
	if !s.carriesMessage(e) {
		return e.Data
	}
	var edited []byte
	var parsed bool
	if s.exchange != nil {
		edited, parsed = s.exchange.Reply(e.Data)
	} else {
		edited, parsed = s.server.tracker.Reply(s.caller, e.Data)
	}
	if !parsed {
		s.gateway.countUninspected("unparsed_reply")
	}
	return edited
}

// carriesMessage also takes bare JSON for the reply to a POST, as clients that go by the body and not by its label do.
func (s *stream) carriesMessage(e *sse.Event) bool {
	return e.IsMessage() || e.Bare && s.exchange != nil
}

// Passed implements sse.Handler.
func (s *stream) Passed(head *sse.Event, tail []byte) {
	s.gateway.countUninspected(s.limitHit)
	switch {
	case !s.carriesMessage(head):
	case s.exchange == nil:
		s.server.tracker.Uninspected(s.caller, head.Data, tail)
	case mayBeReply(head.Data):
		s.uninspected = true
	}
}
