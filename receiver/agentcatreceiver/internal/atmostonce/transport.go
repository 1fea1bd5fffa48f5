// Package atmostonce keeps net/http from sending a request that the server may have run already.
//
// Given GetBody, http.Transport repeats a POST after an HTTP/2 PROTOCOL_ERROR reset, without limit, and on every idle
// HTTP/1 connection if it has an Idempotency-Key. Without GetBody it also gives up on requests that the server never
// took, on which rolling restarts depend. So this package withholds GetBody where it is unsafe, and repeats those itself.
package atmostonce

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// MaxTries bounds how often a request is sent that the server does not take. The pauses add up to about a second.
const MaxTries = 6

var errNotRepeated = errors.New("the connection failed, and the request is not sent again")

// Transport is an http.RoundTripper. A request with a body must have GetBody.
type Transport struct {
	Base http.RoundTripper

	// onHTTP1 reports that the last TLS connection spoke HTTP/1, as plain ones always do.
	onHTTP1 atomic.Bool
}

// RoundTrip sends the request again only while it is certain that the server has not taken it.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := t.try(req, req.Body)
	if err == nil || !notTaken(err) {
		return resp, err
	}
	pauses := &backoff.ExponentialBackOff{
		InitialInterval: 20 * time.Millisecond, Multiplier: 3.5, RandomizationFactor: 0.5, MaxInterval: time.Second,
	}
	return backoff.Retry(req.Context(), func() (*http.Response, error) {
		body := req.Body
		if req.GetBody != nil {
			body, _ = req.GetBody() // it is in memory
		}
		resp, err := t.try(req, body)
		if err != nil && !notTaken(err) {
			err = backoff.Permanent(err)
		}
		return resp, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(MaxTries-1))
}

// try hands the request to Base once, and leaves it only the repeats that are safe.
func (t *Transport) try(req *http.Request, body io.ReadCloser) (*http.Response, error) {
	hasBody := body != nil && body != http.NoBody
	ctx, stop := req.Context(), func(error) {}
	if !hasBody {
		// Base repeats such a request without asking. It announces each connection before it writes to it.
		ctx, stop = context.WithCancelCause(ctx)
	}
	connections, wasOnHTTP2 := 0, false
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		connections++
		if connections > MaxTries || wasOnHTTP2 && !idempotent(req.Method) {
			stop(errNotRepeated)
		}
		if secure, ok := info.Conn.(*tls.Conn); ok {
			isHTTP2 := secure.ConnectionState().NegotiatedProtocol == "h2"
			wasOnHTTP2 = wasOnHTTP2 || isHTTP2
			t.onHTTP1.Store(!isHTTP2)
		}
	}})

	out := req.WithContext(ctx)
	out.Header, out.Body, out.GetBody = hideIdempotencyKeys(req.Header), body, nil
	if hasBody && (req.URL.Scheme == "http" || t.onHTTP1.Load()) {
		// On HTTP/1, Base asks for the body again only if it wrote nothing, which its error would not tell us.
		out.GetBody = func() (io.ReadCloser, error) {
			if wasOnHTTP2 || connections >= MaxTries {
				return nil, errNotRepeated
			}
			return req.GetBody()
		}
	}
	return t.Base.RoundTrip(out)
}

// See https://www.rfc-editor.org/rfc/rfc9110#name-idempotent-methods.
func idempotent(method string) bool {
	return slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodPut, http.MethodDelete}, method)
}

// hideIdempotencyKeys spells the keys in lower case, which the server reads alike and net/http does not look for.
// A key promises nothing, since few MCP servers know it.
func hideIdempotencyKeys(header http.Header) http.Header {
	for _, name := range [...]string{"Idempotency-Key", "X-Idempotency-Key"} {
		if values, ok := header[name]; ok {
			header = header.Clone()
			delete(header, name)
			header[strings.ToLower(name)] = values
		}
	}
	return header
}
