package gateway

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

const (
	wellKnown        = "/.well-known/"
	resourceMetadata = "oauth-protected-resource"
	// maxDocument bounds an OAuth document that is read. Real ones have a few kilobytes.
	maxDocument = 64 << 10
)

func isWellKnown(path string) bool { return strings.HasPrefix(path, wellKnown) }

// document is a well-known URI: /.well-known/<name><subject>, where the subject is the escaped path that it is about.
// See https://modelcontextprotocol.io/specification/2026-07-28/basic/authorization/authorization-server-discovery.
type document struct{ name, subject string }

func readDocument(path string) document {
	name, _, _ := strings.Cut(path[len(wellKnown):], "/")
	return document{name, path[len(wellKnown)+len(name):]}
}

// discover answers a request for a well-known URI. The client names the public path, while the
// server may publish the document under its own path, or only at its root.
func (rl *relay) discover(out *http.Request) (*http.Response, error) {
	doc := readDocument(rl.in.URL.EscapedPath())
	isOAuth := doc.name == resourceMetadata || doc.name == "oauth-authorization-server" || doc.name == "openid-configuration"
	if !isOAuth || out.Method != http.MethodGet && out.Method != http.MethodHead && out.Method != http.MethodOptions {
		return rl.server.client().Transport.RoundTrip(out)
	}
	// We need the document's whole text.
	out.Header.Set("Accept-Encoding", "identity")
	for _, name := range []string{"If-None-Match", "If-Modified-Since", "Range"} {
		out.Header.Del(name)
	}
	// asAsked is the server's answer for the path that the client named, which stands if no path has the document.
	var asAsked *http.Response
	var tried []string
	for path := range rl.placesOf(doc, out) {
		if slices.Contains(tried, path) {
			continue
		}
		tried = append(tried, path)
		next := out.Clone(out.Context())
		next.URL = rl.server.url(path, rl.query())
		resp, _, err := rl.follow(next, false)
		switch {
		case err != nil || rl.publishDocument(doc, resp):
			if asAsked != nil {
				_ = asAsked.Body.Close()
			}
			return resp, err
		case path == rl.in.URL.EscapedPath():
			asAsked = resp
		default:
			discard(resp)
		}
	}
	return asAsked, nil
}

// placesOf yields the upstream's paths that may have the document, the likeliest first. The client's own is among them.
func (rl *relay) placesOf(doc document, out *http.Request) func(yield func(string) bool) {
	s, root := rl.server, wellKnown+doc.name
	return func(yield func(string) bool) {
		if doc.subject == "" || rl.routes.match(rl.origin.name(), doc.subject) != s {
			yield(root + doc.subject)
			return
		}
		if doc.name == resourceMetadata {
			own := s.toUpstream(doc.subject)
			if bare := strings.TrimSuffix(own, "/"); bare != "" && (!yield(root+bare) || !yield(root+own)) {
				return
			}
		}
		if !yield(root + doc.subject) {
			return
		}
		if named := rl.placeInChallenge(doc, out); named == "" || yield(named) {
			yield(root)
		}
	}
}

// placeInChallenge asks the server where its metadata is, as a client without a token would.
// The challenge that this client got may have passed through another replica.
func (rl *relay) placeInChallenge(doc document, out *http.Request) string {
	// Behind our own authenticator, nobody without a token may cause a request to the endpoint.
	if doc.name != resourceMetadata || rl.routes.credentials != nil {
		return ""
	}
	probe := (&http.Request{Method: http.MethodGet, Header: http.Header{"Accept": {"application/json"}}}).WithContext(out.Context())
	rl.address(probe, rl.server.url(rl.server.toUpstream(doc.subject), ""), nil)
	resp, asked, err := rl.follow(probe, true)
	if err != nil {
		return ""
	}
	discard(resp)
	for _, param := range authParam.FindAllString(strings.Join(resp.Header[challengeHeader], ","), -1) {
		name, value := readAuthParam(param)
		named, err := asked.Parse(value)
		if name == "resource_metadata" && err == nil && (rl.server.isNamedBy(named) || sameHost(named.Host, rl.origin.host)) {
			return named.EscapedPath()
		}
	}
	return ""
}

// publishDocument reports whether resp is the document, and makes it name the public resource.
func (rl *relay) publishDocument(doc document, resp *http.Response) bool {
	if rl.in.Method != http.MethodGet {
		return resp.StatusCode/100 == 2
	}
	if resp.StatusCode != http.StatusOK || mediaType(resp) == eventStream || !decode(resp) {
		return false
	}
	// What was read is put back. A body that broke off fails again when the client reads on.
	text, _ := io.ReadAll(io.LimitReader(resp.Body, maxDocument))
	resp.Body = readCloser{io.MultiReader(bytes.NewReader(text), resp.Body), resp.Body}
	object, _ := rawjson.ParseObject(bytes.TrimPrefix(text, bom))
	if doc.name != resourceMetadata {
		// Clients refuse the metadata of another issuer than the one that they asked about.
		issuer, err := url.Parse(object.String("issuer"))
		return err == nil && issuer.Host != "" && strings.TrimSuffix(issuer.EscapedPath(), "/") == strings.TrimSuffix(doc.subject, "/")
	}
	named := object.String("resource")
	if public := rl.server.query.hideIn(rl.publicResource(doc.subject, named)); public != named {
		rl.replaceBody(resp, text, object.With("resource", rawjson.Quote(public)))
	}
	return named != ""
}

// publicResource returns the resource that clients are told of. They sign in only if it covers the URL that they use.
func (rl *relay) publicResource(subject, named string) string {
	s := rl.server
	resource, err := url.Parse(named)
	if err != nil || named == "" || subject != "" && rl.routes.match(rl.origin.name(), subject) != s {
		return named
	}
	path, onPublicHost := strings.TrimSuffix(resource.EscapedPath(), "/"), sameHost(resource.Host, rl.origin.host)
	if onPublicHost && (under(cmp.Or(subject, s.path), path) || subject == "" && under(path, s.path)) {
		return named
	}
	if subject == "" {
		// The root document is about whichever endpoint it names.
		if subject = s.path; under(path, s.upstreamPath) {
			subject += path[len(s.upstreamPath):]
		}
	}
	public := rl.originFor(resource) + subject
	fields := []zap.Field{zap.String("resource", s.query.hideIn(named)), zap.String("public", public)}
	if (onPublicHost || s.isNamedBy(resource)) && under(s.toUpstream(subject), path) {
		s.warnOnce("The server's OAuth metadata names its own address as the resource, so clients are given the public one: "+
			"make the server accept tokens for that audience, best by setting it as the server's resource URL", fields...)
		return public
	}
	s.warnOnce("The resource in the server's OAuth metadata is not the public address, so clients will refuse to sign in: "+
		"set the server's resource URL to the public one, or name your ingress in trusted_proxies if the public one is wrong here", fields...)
	return named
}
