package gateway

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"go.uber.org/zap"
)

const (
	maxRedirects = 10
	// maxDiscard is how much of an unwanted body is read, so that its connection can be used again.
	maxDiscard = 4 << 10
)

var errRedirectLoop = errors.New("the server redirects in a circle")

// follow sends a request, and follows the server's redirects of MCP traffic. A client often could not: the new path
// may have no public address, and many clients follow no redirect. The URL that answered is returned with the response.
func (c *course) follow(out *http.Request, isMCP bool) (*http.Response, *url.URL, error) {
	var asked []string
	method := out.Method
	for {
		resp, err := c.server.client().Transport.RoundTrip(out)
		if err != nil {
			return nil, nil, err
		}
		next := c.redirectTarget(out.URL, resp, isMCP, len(asked) > 0)
		if next == nil {
			if out.Method != method && keepsMethod(resp.StatusCode) {
				// It was our GET that was asked to repeat itself. The client would repeat its POST.
				resp.StatusCode = http.StatusSeeOther
			}
			return resp, out.URL, nil
		}
		if c.server.isEndpoint(out.URL.EscapedPath()) && resp.StatusCode != http.StatusSeeOther {
			c.server.warnOnce("The MCP server redirects requests for its endpoint: correct upstream::endpoint",
				zap.String("from", out.URL.EscapedPath()), zap.String("to", next.Scheme+"://"+next.Host+next.EscapedPath()))
		}
		mayHaveRun := out.Method == http.MethodPost && !asksToRepeat(resp.StatusCode, out.URL, next)
		if _, reachable := c.toPublic(next.EscapedPath()); mayHaveRun && reachable && resp.StatusCode != http.StatusSeeOther {
			// Clients differ in what they do after 301 and 302, so it is left to them.
			return resp, out.URL, nil
		}
		discard(resp)
		asked = append(asked, out.URL.String())
		if len(asked) > maxRedirects || slices.Contains(asked, next.String()) {
			return nil, nil, errRedirectLoop
		}
		out = out.Clone(out.Context())
		out.URL = next
		if mayHaveRun {
			out.Method, out.ContentLength, out.Body, out.GetBody = http.MethodGet, 0, nil, nil
		} else if out.GetBody != nil {
			out.Body, _ = out.GetBody() // it is in memory
		}
	}
}

// redirectTarget returns the URL to ask next, or nil if the response is the client's.
// It is always on the host that was asked, so that no credential goes elsewhere.
func (c *course) redirectTarget(asked *url.URL, resp *http.Response, isMCP, redirected bool) *url.URL {
	if !isRedirect(resp.StatusCode) {
		return nil
	}
	location, err := asked.Parse(resp.Header.Get("Location"))
	if err != nil {
		return nil
	}
	s := c.server
	path, ours := c.locate(asked, location)
	if location.Path != asked.Path && sameButForSlash(location, asked) {
		// A server builds this redirect from whatever it believes its address to be.
		path, ours = location.EscapedPath(), true
	}
	next := s.url(path, location.RawQuery)
	next.Scheme, next.Host = asked.Scheme, asked.Host
	if (!ours || next.String() == asked.String()) && asksForTLS(asked, location) && !sameHost(location.Host, c.origin.host) {
		path, ours = location.EscapedPath(), !escapesPrefix(location.Path)
		next = s.url(path, location.RawQuery)
		next.Scheme, next.Host = location.Scheme, location.Host
	}
	if !ours || next.String() == asked.String() {
		return nil
	}
	if !isMCP {
		// A browser has to see a redirect, for its relative links and cookies, unless it would come back to this very URL.
		if _, reachable := c.toPublic(path); reachable || !sameButForSlash(next, asked) {
			return nil
		}
		return next
	}
	// Only the endpoint may lead out of the prefix. An open redirect below it would show the rest of the server.
	if under(path, s.upstreamPath) || redirected && !under(asked.EscapedPath(), s.upstreamPath) ||
		c.endpoint != nil || s.isEndpoint(asked.EscapedPath()) {
		return next
	}
	return nil
}

func isRedirect(status int) bool {
	return status >= http.StatusMovedPermanently && status <= http.StatusSeeOther || keepsMethod(status)
}

func keepsMethod(status int) bool {
	return status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect
}

// asksToRepeat reports whether a redirect shows that a POST was not carried out. Any other may lead to its result.
// Routers such as nginx answer 301 for a wrong last slash or a lack of TLS, before any handler runs.
func asksToRepeat(status int, asked, next *url.URL) bool {
	respelled := sameButForSlash(asked, next) && (asked.Path != next.Path || asksForTLS(asked, next))
	return keepsMethod(status) || status == http.StatusMovedPermanently && respelled
}

func sameButForSlash(a, b *url.URL) bool {
	return strings.TrimSuffix(a.Path, "/") == strings.TrimSuffix(b.Path, "/")
}

func asksForTLS(asked, location *url.URL) bool {
	return asked.Scheme == "http" && location.Scheme == "https" && strings.EqualFold(asked.Hostname(), location.Hostname())
}

func discard(resp *http.Response) {
	if resp.ContentLength > 0 {
		_, _ = io.CopyN(io.Discard, resp.Body, min(resp.ContentLength, maxDiscard))
	}
	_ = resp.Body.Close()
}

// locate returns the upstream's path for a URL in its response, and reports whether that URL is the server's own.
func (c *course) locate(asked, location *url.URL) (string, bool) {
	s, path := c.server, location.EscapedPath()
	internal, public := sameHost(location.Host, asked.Host) || s.isNamedBy(location), sameHost(location.Host, c.origin.host)
	routed, inside := c.routes.match(c.origin.name(), path), under(path, s.upstreamPath)
	switch {
	case !internal && !public || escapesPrefix(location.Path):
		return "", false
	case routed == s && s.path != "" && (!inside || public && len(s.path) >= len(s.upstreamPath)):
		// The server knows its public path.
		return s.upstreamPath + path[len(s.path):], true
	}
	return path, internal || routed == s || routed == nil && (inside || s.entry.PreserveHost)
}

// publishLocation keeps the upstream's address and our query out of a Location that the client gets.
func (rl *relay) publishLocation(resp *http.Response) {
	named := resp.Header.Get("Location")
	if named == "" {
		return
	}
	shown := named
	if location, err := rl.target.Parse(named); err == nil {
		path, ours := rl.locate(rl.target, location)
		public, reachable := rl.toPublic(path)
		if !reachable {
			public = "/" + strings.TrimLeft(path, "/")
		}
		if ours && (public != location.EscapedPath() || !sameHost(location.Host, rl.origin.host)) {
			shown = public + (&url.URL{RawQuery: location.RawQuery, Fragment: location.Fragment}).String()
		}
	}
	shown = rl.server.query.hideIn(shown)
	resp.Header.Set("Location", shown)
	if shown != named && isRedirect(resp.StatusCode) {
		// The body of a redirect repeats its Location.
		discard(resp)
		resp.Body, resp.ContentLength = http.NoBody, 0
		resp.Header.Set("Content-Length", "0")
		resp.Header.Del("Content-Encoding")
		dropDigests(resp.Header)
	}
}
