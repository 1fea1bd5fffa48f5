package gateway

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

const challengeHeader = "Www-Authenticate"

// authParam is one parameter of a challenge. See https://www.rfc-editor.org/rfc/rfc9110#section-11.2.
var authParam = regexp.MustCompile(`([\w-]+)\s*=\s*("(?:[^"\\]|\\.)*"|[^\s,]*)`)

func readAuthParam(param string) (name, value string) {
	match := authParam.FindStringSubmatch(param)
	return strings.ToLower(match[1]), strings.Trim(match[2], `"`)
}

var quoteEscaper = strings.NewReplacer(`"`, "%22", `\`, "%5C")

func writeAuthParam(name, address string) string {
	return name + `="` + quoteEscaper.Replace(address) + `"`
}

// metadataPath returns where the metadata of the resource at an escaped path is published.
// See https://www.rfc-editor.org/rfc/rfc9728#section-3.1.
func metadataPath(resource string) string {
	if resource == "/" {
		resource = ""
	}
	return wellKnown + resourceMetadata + resource
}

// publishChallenges makes the URLs in the server's challenges lead through the gateway, and to this very server.
func (rl *relay) publishChallenges(resp *http.Response) {
	challenges := resp.Header[challengeHeader]
	for i, challenge := range challenges {
		challenges[i] = authParam.ReplaceAllStringFunc(challenge, func(param string) string {
			name, value := readAuthParam(param)
			if public := rl.server.query.hideIn(rl.publicParam(name, value)); public != value {
				return writeAuthParam(name, public)
			}
			return param
		})
	}
}

func (rl *relay) publicParam(name, value string) string {
	resource := rl.in.URL.EscapedPath()
	if rl.endpoint != nil {
		resource = rl.endpoint.streamPath
	}
	named, err := url.Parse(value)
	switch {
	case err != nil:
	case name == "resource_metadata":
		named = rl.target.ResolveReference(named)
		if rl.server.isNamedBy(named) || sameHost(named.Host, rl.origin.host) && !rl.leadsHere(named.EscapedPath()) {
			return rl.originFor(named) + metadataPath(resource)
		}
	case (name == "realm" || name == "resource") && rl.server.isNamedBy(named):
		return rl.originFor(named) + resource
	}
	return value
}

// leadsHere reports whether a public path reaches a document of this server, by more than the luck of being listed first.
func (rl *relay) leadsHere(path string) bool {
	host := rl.origin.name()
	if !isWellKnown(path) {
		// A path that no server has may be another program's, behind the same ingress.
		routed := rl.routes.match(host, path)
		return routed == rl.server || routed == nil && !under(path, rl.server.upstreamPath)
	}
	subject := readDocument(path).subject
	return rl.routes.match(host, subject) == rl.server ||
		subject == "" && rl.routes.first(host) == rl.server && rl.routes.match(host, "") == nil
}

// originFor returns the public origin to write in place of that of named. A server that names
// the public host is believed about the scheme, which an ingress that we do not trust hides from us.
func (rl *relay) originFor(named *url.URL) string {
	if sameHost(named.Host, rl.origin.host) {
		return named.Scheme + "://" + named.Host
	}
	return rl.origin.String()
}
