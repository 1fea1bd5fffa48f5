// Package callers describes who sent a message, and tells one caller from another by their headers.
package callers

import (
	"context"
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/track/catalog"
)

// Caller describes where a message came from. It must not change once it is handed over.
type Caller struct {
	// Header is nil on stdio.
	Header http.Header
	// Target is the URL that the caller asked for.
	Target string
	// Session names the connection or Mcp-Session-Id within which request IDs are unique, if there is one.
	Session string
	// Address is the caller's IP address.
	Address string
	// HTTPVersion is empty on stdio.
	HTTPVersion string
	// Auth returns an attribute of the authenticated caller as JSON, or nil. It may be nil.
	Auth func(name string) []byte
	// Send passes a request of our own to the server with the caller's credentials and the
	// given Mcp-* headers. Messages in its HTTP response go to reply; those that come on a
	// shared stream go to Tracker.Reply as usual. If Send is nil, we send nothing.
	Send Sender
	// SendAlone is like Send, but outside the caller's session, and it ends any session that the
	// reply opens. It is nil where a request cannot leave its session: on stdio and HTTP+SSE.
	SendAlone Sender
	// Waiting, if set, works while a request waits for the server's tools.
	Waiting catalog.Meanwhile
}

// Sender passes a request of our own to the server.
type Sender func(ctx context.Context, request []byte, header http.Header, reply func([]byte) (done bool)) error

// Claims returns the payload of a bearer JWT, or nil.
func Claims(authorization string) []byte {
	scheme, token, _ := strings.Cut(authorization, " ")
	parts := strings.SplitN(strings.TrimSpace(token), ".", 4)
	if !strings.EqualFold(scheme, "Bearer") || len(parts) != 3 {
		return nil
	}
	payload, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(parts[1], "="))
	if err != nil {
		return nil
	}
	return payload
}
