package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"go.opentelemetry.io/collector/client"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/sse"
	"github.com/otelcol-agentcat/collector/internal/track/callers"
)

// newCaller describes the request's sender to the tracker, whose own requests go to target.
func (rl *relay) newCaller(target *url.URL, session string) *callers.Caller {
	own := rl.course
	own.target = target
	caller := &callers.Caller{
		Header:      rl.in.Header,
		Target:      rl.origin.host + rl.in.URL.RequestURI(),
		Session:     session,
		Address:     rl.origin.client,
		HTTPVersion: strings.TrimSuffix(strings.TrimPrefix(rl.in.Proto, "HTTP/"), ".0"),
		Send:        own.send,
	}
	if rl.endpoint == nil {
		caller.SendAlone = own.sendAlone
	}
	if auth := client.FromContext(rl.in.Context()).Auth; auth != nil {
		caller.Auth = func(name string) []byte {
			value, _ := json.Marshal(auth.GetAttribute(name), json.Deterministic(true), rawjson.Lenient)
			return value
		}
	}
	return caller
}

// notForwarded are the caller's headers that describe its connection or its body.
var notForwarded = []string{
	"Connection", "Keep-Alive", "Proxy-Connection", "Proxy-Authorization", "Te", "Trailer", "Upgrade", "Http2-Settings",
	"Content-Encoding", "Idempotency-Key", "X-Idempotency-Key", "Last-Event-Id",
}

// ownRequest returns a request of the tracker's own with the caller's headers.
func (c *course) ownRequest(ctx context.Context, method string, request []byte, mcpHeaders http.Header) *http.Request {
	out := (&http.Request{Method: method, Header: c.header.Clone()}).WithContext(ctx)
	for _, name := range notForwarded {
		out.Header.Del(name)
	}
	dropDigests(out.Header)
	replaceMCPHeaders(out.Header, mcpHeaders)
	out.Header.Set("Content-Type", "application/json")
	out.Header.Set("Accept", "application/json, "+eventStream)
	out.Header.Set("Accept-Encoding", "identity")
	c.address(out, c.target, rawjson.Pieces{request})
	return out
}

// endSessionTimeout bounds the request that ends a session of our own.
const endSessionTimeout = 2 * time.Second

// sendAlone is send outside the caller's session. It ends the session that the reply opens.
// See https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#session-management.
func (c *course) sendAlone(ctx context.Context, request []byte, mcpHeaders http.Header, reply func([]byte) bool) error {
	out := c.ownRequest(ctx, http.MethodPost, request, mcpHeaders)
	out.Header.Del(sessionHeader)
	resp, _, err := c.follow(out, true)
	if err != nil {
		return err
	}
	err = c.readOwnReply(resp, reply)
	// A server may repeat a session that it has for all its clients.
	if session := resp.Header.Get(sessionHeader); session != "" && session != c.header.Get(sessionHeader) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), endSessionTimeout)
		defer cancel()
		end := c.ownRequest(ctx, http.MethodDelete, nil, mcpHeaders)
		end.Header.Set(sessionHeader, session)
		if ended, _, err := c.follow(end, true); err == nil {
			_ = ended.Body.Close()
		}
	}
	return err
}

// send posts a request of the tracker's own, and hands messages to reply until it is done.
func (c *course) send(ctx context.Context, request []byte, mcpHeaders http.Header, reply func([]byte) bool) error {
	resp, _, err := c.follow(c.ownRequest(ctx, http.MethodPost, request, mcpHeaders), true)
	if err != nil {
		return err
	}
	return c.readOwnReply(resp, reply)
}

func (c *course) readOwnReply(resp *http.Response, reply func([]byte) bool) error {
	defer resp.Body.Close()
	switch {
	case resp.StatusCode == http.StatusAccepted:
		return nil // the reply comes on the session's stream
	case resp.StatusCode != http.StatusOK:
		return fmt.Errorf("HTTP status %d", resp.StatusCode)
	case !decode(resp):
		return errors.New("the reply has an unknown Content-Encoding")
	}
	held := c.routes.newReservation(nil)
	defer held.release()
	if mediaType(resp) == eventStream {
		return sse.Listen(resp.Body, held.Hold, reply)
	}
	whole, err := held.readReply(resp)
	if err == nil && !reply(whole) {
		return errors.New("the response has no reply")
	}
	return err
}
