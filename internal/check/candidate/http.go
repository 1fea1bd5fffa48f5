package candidate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/jsonrpc"
	"github.com/otelcol-agentcat/collector/internal/sse"
	"github.com/otelcol-agentcat/collector/internal/version"
)

const sessionHeader = "Mcp-Session-Id"

// Dial connects to a server that speaks Streamable HTTP. Each request gets the header and the timeout.
func Dial(ctx context.Context, address string, header http.Header, timeout time.Duration) (*Server, error) {
	return open(ctx, &endpoint{address: address, header: header}, timeout)
}

// client follows a redirect only within one origin, since the user's headers may be credentials.
var client = &http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
	const maxRedirects = 5
	if first := via[0]; next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host ||
		next.Method != first.Method || len(via) > maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}}

// Do sends a request with the user's headers. Its errors leave out the address, which may hold a key.
func Do(ctx context.Context, method, address string, body []byte, headers ...http.Header) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	request.Header.Set("User-Agent", clientName+"/"+version.Version)
	for _, header := range headers {
		maps.Copy(request.Header, header)
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	response, err := client.Do(request)
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	return response, err
}

// Obstacle returns the error for a sign-in, a redirect or a rate limit, or else nil. The flag is the one that adds a header.
func Obstacle(response *http.Response, flag string) error {
	switch code := response.StatusCode; {
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		return fmt.Errorf("answered %s. If it wants a login, pass a token with %s 'Authorization: Bearer …'", response.Status, flag)
	case code == http.StatusTooManyRequests:
		return fmt.Errorf("answered %s", response.Status)
	case code/100 == 3:
		target, _, _ := strings.Cut(response.Header.Get("Location"), "?")
		return fmt.Errorf("redirects to %.200q. Give that address, or if it is a login, pass a token with %s", target, flag)
	}
	return nil
}

type endpoint struct {
	address string
	header  http.Header
	// session has the headers that name the session, once there is one.
	session http.Header
}

var postHeader = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}

func (e *endpoint) send(ctx context.Context, message []byte, header http.Header, receive func(jsonrpc.Message) bool) error {
	response, err := Do(ctx, http.MethodPost, e.address, message, postHeader, e.session, header, e.header)
	if err != nil {
		return fmt.Errorf("the server cannot be reached: %w", err)
	}
	defer response.Body.Close()
	if err := Obstacle(response, "--header"); err != nil {
		return fmt.Errorf("the server %w", err)
	}
	if response.StatusCode == http.StatusNotFound && e.session != nil {
		return errors.New("the server has lost the session")
	}
	if id := response.Header.Get(sessionHeader); id != "" && e.session == nil && response.StatusCode == http.StatusOK {
		e.session = http.Header{sessionHeader: {id}}
	}
	if receive == nil {
		return nil
	}

	contentType := strings.ToLower(response.Header.Get("Content-Type"))
	if strings.HasPrefix(contentType, "text/event-stream") {
		return readStream(response.Body, receive)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxMessage+1))
	switch {
	case err != nil:
		return fmt.Errorf("the server's reply broke off: %w", err)
	case len(body) > maxMessage:
		return errTooLarge
	case eachMessage(body, receive):
		return nil
	case response.StatusCode >= http.StatusInternalServerError:
		return &refusal{message: "HTTP " + response.Status}
	}
	return &refusal{message: fmt.Sprintf("HTTP %s with %.60q and no reply in it. Is this its Streamable HTTP endpoint, such as /mcp?",
		response.Status, contentType)}
}

func readStream(body io.Reader, receive func(jsonrpc.Message) bool) error {
	err := sse.Listen(body, func(size int) bool { return size <= maxMessage }, func(data []byte) bool { return eachMessage(data, receive) })
	switch {
	case errors.Is(err, sse.ErrTooLarge):
		return errTooLarge
	case err != nil:
		return &refusal{message: "the stream ended without a reply"}
	}
	return nil
}

func (*endpoint) clues() string { return "" }

func (e *endpoint) close() {
	if e.session == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), exitGrace)
	defer cancel()
	if response, err := Do(ctx, http.MethodDelete, e.address, nil, e.session, e.header); err == nil {
		_ = response.Body.Close()
	}
}
