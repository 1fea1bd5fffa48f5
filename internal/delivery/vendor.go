package delivery

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// VendorConcurrency bounds a vendor exporter's requests in flight.
const VendorConcurrency = 32

// maxReplySize is how much of a reply is read so that its connection can be used again.
const maxReplySize = 64 << 10

// Vendor returns a destination that takes any event, with or without a project, and skips the descriptions of servers.
func Vendor(parts ...Batcher) Destination {
	return Destination{Parts: parts, Admit: func(head Head) Reason {
		if head.EventType == event.TypeServerInfo {
			return Skipped
		}
		return Admitted
	}}
}

// Intake is a URL at which a vendor takes posts.
type Intake struct {
	Link   Link
	URL    string
	Header http.Header
	// RateLimits, if set, reads the vendor's own headers from each reply. It reports whether they say all
	// that there is to say about waiting.
	RateLimits func(code int, header http.Header) bool
}

// Post sends a body.
func (in Intake) Post(ctx context.Context, body []byte) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, in.URL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header = in.Header.Clone()
	resp, err := in.Link.Client.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		// The rest of a URL may hold a proxy's token.
		failure.URL = req.URL.Scheme + "://" + req.URL.Host
	}
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	_, _ = io.CopyN(io.Discard, resp.Body, maxReplySize)
	limited := in.RateLimits != nil && in.RateLimits(resp.StatusCode, resp.Header)
	switch {
	case resp.StatusCode/100 == 2:
		return nil
	case limited:
		return &StatusError{Code: resp.StatusCode}
	}
	return in.Link.Refusal(resp.StatusCode, resp.Header)
}

// Array joins pieces into a JSON array.
func Array(pieces []Piece) []byte {
	items := make([][]byte, len(pieces))
	for i, piece := range pieces {
		items[i] = piece.Data
	}
	return rawjson.Array(items...)
}

// Marshal returns a payload as one line of JSON, with U+FFFD for each half of a surrogate pair, which vendors refuse.
func Marshal[T any](payload T) []byte {
	// Payloads hold only text, finite numbers and JSON that was validated, so this cannot fail.
	data, _ := json.Marshal(payload, rawjson.Lenient, json.Deterministic(true))
	return data
}

// IsURL reports whether s is an HTTP or HTTPS URL with a host.
func IsURL(s string) bool {
	u, err := url.Parse(s)
	return err == nil && u.Hostname() != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// CleanKey returns a key without the white space that a file or a variable leaves around it, and whether it fits in a header.
func CleanKey[S ~string](key S) (string, bool) {
	s := strings.TrimSpace(string(key))
	return s, !strings.ContainsFunc(s, func(r rune) bool { return r <= ' ' || r > '~' })
}
