package agentcat

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// DefaultBaseURL is AgentCat's hosted API.
const DefaultBaseURL = "https://api.agentcat.com"

// The paths of the API below its base URL. It needs the last slash.
const (
	EventsPath     = "/v1/public/events/"
	ServerInfoPath = "/v1/public/server-info/"
)

const (
	defaultTimeout = 10 * time.Second
	// maxReplySize is how much of a reply is read so that its connection can be used again.
	maxReplySize = 64 << 10
	// A server that refuses a body of over largeBody closes the connection, and its answer would be lost in a failed write.
	largeBody = 2 << 20
)

// ClientOptions configures a [Client]. The zero value is valid.
type ClientOptions struct {
	// BaseURL may have a path. If it is empty, the first one set of the variables
	// AGENTCAT_API_URL and MCPCAT_API_URL is used, and then [DefaultBaseURL].
	BaseURL string
	// Token is sent as "Authorization: Token …". The API does not require one.
	Token string
	// HTTPClient defaults to one with a timeout of 10 seconds. Redirects are never followed.
	HTTPClient *http.Client
}

// Client posts to the AgentCat API, or to a collector's events endpoint.
// Each call is one request, with no retry: a [Publisher] adds that. A Client is safe for concurrent use.
type Client struct {
	baseURL string
	token   string
	http    http.Client
}

// NewClient returns a client, or an error if the base URL is not an HTTP or HTTPS URL.
func NewClient(opts ClientOptions) (*Client, error) {
	base := cmp.Or(opts.BaseURL, os.Getenv("AGENTCAT_API_URL"), os.Getenv("MCPCAT_API_URL"), DefaultBaseURL)
	base = strings.TrimRight(strings.TrimSpace(base), "/")
	// The URL is not quoted, here or below: its path may hold a token.
	if u, err := url.Parse(base); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || strings.ContainsAny(base, "?#") {
		return nil, errors.New("agentcat: the API URL must start with http:// or https://, name a host and have no query")
	}
	c := &Client{baseURL: base, token: strings.TrimSpace(opts.Token), http: http.Client{Timeout: defaultTimeout}}
	if opts.HTTPClient != nil {
		c.http = *opts.HTTPClient
	}
	// A redirect turns a POST into a GET, whose 200 would pass for delivery.
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c, nil
}

// BaseURL returns the URL in use, without a last slash.
func (c *Client) BaseURL() string { return c.baseURL }

// APIError is a reply that does not accept a post. Its text leaves out the body, which may quote the event.
type APIError struct {
	StatusCode int
	Header     http.Header
	// Cause is the member "error" of the reply, or empty. A collector's never quotes an event.
	Cause string
}

// IsRefusal reports whether a status may be about the event that was posted: any 4xx but those for credentials, time
// and rate. A wrong URL gets such a status too, so give an event up only if the API refuses it while it takes others.
func IsRefusal(status int) bool {
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusProxyAuthRequired, http.StatusRequestTimeout, http.StatusTooManyRequests:
		return false
	}
	return status/100 == 4
}

func (e *APIError) Error() string {
	return fmt.Sprintf("agentcat: the API answered %d %s", e.StatusCode, http.StatusText(e.StatusCode))
}

// Publish posts one event. If the event has no ID or Timestamp, Publish sets
// them, so that calling it again with the same event is a harmless retry.
func (c *Client) Publish(ctx context.Context, event *Event) error {
	body, err := event.stampedJSON()
	if err != nil {
		return err
	}
	return c.post(ctx, EventsPath, body)
}

// stampedJSON gives the event the ID and the time that it lacks, and returns the body of its post.
func (e *Event) stampedJSON() ([]byte, error) {
	if e.ID == "" {
		e.ID = NewID(PrefixEvent)
	}
	if e.Timestamp.IsZero() {
		e.Timestamp = time.Now()
	}
	return e.MarshalJSON()
}

// PublishServerInfo posts a server's description: an object with project_id, server_name and features.
func (c *Client) PublishServerInfo(ctx context.Context, info json.RawMessage) error {
	return c.post(ctx, ServerInfoPath, info)
}

// PublishLines posts events as JSON Lines, with further headers if header is not nil. Only a collector takes several
// events at once, and it takes all or none. Any status but its 202 is an error, since any web server may answer 200.
func (c *Client) PublishLines(ctx context.Context, lines []byte, header http.Header) error {
	all := http.Header{"Content-Type": {"application/jsonl"}}
	maps.Copy(all, header)
	if len(lines) > largeBody {
		all.Set("Expect", "100-continue")
	}
	return c.do(ctx, EventsPath, all, lines, func(status int) bool { return status == http.StatusAccepted })
}

func (c *Client) post(ctx context.Context, path string, body []byte) error {
	return c.do(ctx, path, http.Header{"Content-Type": {"application/json"}}, body, func(status int) bool { return status/100 == 2 })
}

func (c *Client) do(ctx context.Context, path string, header http.Header, body []byte, accepted func(status int) bool) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.baseURL+path, bytes.NewReader(body))
	if err != nil {
		return fmt.Errorf("agentcat: %w", err)
	}
	req.Header = header
	req.Header.Set("Accept", "application/json")
	if c.token != "" {
		req.Header.Set("Authorization", "Token "+c.token)
	}
	resp, err := c.http.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		failure.URL = req.URL.Scheme + "://" + req.URL.Host
	}
	if err != nil {
		return fmt.Errorf("agentcat: %w", err)
	}
	defer resp.Body.Close()
	reply, _ := io.ReadAll(io.LimitReader(resp.Body, maxReplySize)) // the status decides
	if !accepted(resp.StatusCode) {
		return &APIError{StatusCode: resp.StatusCode, Header: resp.Header, Cause: rawjson.String(rawjson.Get(reply, "error"))}
	}
	return nil
}
