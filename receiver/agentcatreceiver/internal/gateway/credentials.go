package gateway

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/extension/extensionauth"
)

// credentials says where a request has what the listener's authenticator checks. It is nil without an authenticator.
type credentials struct {
	header string
	params []string
	// forServer reports that they are OAuth tokens, which were issued for the server and which it checks too.
	forServer bool
}

func newCredentials(auth *confighttp.AuthConfig, extensions map[component.ID]component.Component) *credentials {
	if auth == nil {
		return nil
	}
	id := auth.Config.AuthenticatorID
	c := &credentials{header: "Authorization", params: auth.RequestParameters, forServer: id.Type().String() == "oidc"}
	if signer, ok := extensions[id].(extensionauth.HTTPClient); ok && id.Type().String() == "bearertokenauth" {
		// Its header is a setting that only its client side shows, by setting it.
		if signing, err := signer.RoundTripper(c); err == nil {
			_, _ = signing.RoundTrip(&http.Request{}) //nolint:bodyclose // nothing is sent
		}
	}
	return c
}

// RoundTrip notes the header that an authenticator has set on an empty request.
func (c *credentials) RoundTrip(signed *http.Request) (*http.Response, error) {
	for name := range signed.Header {
		c.header = name
	}
	return nil, errors.ErrUnsupported
}

// forwardsCredentials is true too where the gateway checks none.
func (s *server) forwardsCredentials(c *credentials) bool {
	if c != nil && s.entry.ForwardCredentials != nil {
		return *s.entry.ForwardCredentials
	}
	return c == nil || c.forServer
}

func (c *credentials) removeFrom(out *http.Request) {
	delete(out.Header, c.header)
	for _, name := range c.params {
		// confighttp has copied the parameter into the headers, under its name as it is spelled.
		delete(out.Header, name)
	}
}

// removeFromQuery leaves the other parameters as they were written.
func (c *credentials) removeFromQuery(query string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(query, "&"), func(param string) bool {
		name, _, _ := strings.Cut(param, "=")
		name, _ = url.QueryUnescape(name) // confighttp skips a name that cannot be read, too
		return slices.Contains(c.params, name)
	}), "&")
}
