package callers

import (
	"hash/maphash"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/track/catalog"
	"github.com/otelcol-agentcat/collector/internal/track/protocol"
)

var scopeSeed = maphash.MakeSeed()

// HashOf values are added up, so that the order of a map does not matter.
func HashOf(kind, value string) uint64 { return maphash.Comparable(scopeSeed, [2]string{kind, value}) }

// ScopeOf returns the scope under which the catalog keeps what this caller is shown.
func ScopeOf(caller *Caller, meta rawjson.Object) catalog.Scope {
	if caller.Header == nil {
		return catalog.Scope{Session: caller.Session, SeesAllListings: true}
	}
	account, others := HashHeaders(caller.Header)
	key := account + HashClient(meta)
	if caller.Session != "" {
		// A session has one client, whatever else its requests say. With HTTP+SSE, they even have two URLs.
		key += HashOf("session", caller.Session)
	} else {
		key += others + HashOf("target", caller.Target) + HashOf("protocol", caller.Header.Get("Mcp-Protocol-Version"))
	}
	return catalog.Scope{Key: key, Session: caller.Session}
}

// HashClient covers what a request's _meta says about its client.
func HashClient(meta rawjson.Object) uint64 {
	return HashOf("client", string(meta.Get(protocol.MetaClientInfo))) + HashOf("capabilities", string(meta.Get(protocol.MetaCapabilities)))
}

// HashHeaders covers the headers that name a credential or a tenant, and apart from them all others that may tell
// callers apart. An unknown header counts: if it changes with each request, that costs listings and breaks nothing.
func HashHeaders(h http.Header) (account, others uint64) {
	for name, values := range h {
		switch {
		case describesRequest(name):
		case name == "Cookie":
			others += HashOf(name, balancerCookie.ReplaceAllString(strings.Join(values, "; "), ""))
		case name == "User-Agent" || !namesAccount(name):
			others += HashOf(name, strings.Join(values, "\n"))
		default:
			account += HashOf(name, strings.Join(values, "\n"))
		}
	}
	return account, others
}

// balancerCookie matches the cookies that load balancers set anew with their responses.
var balancerCookie = regexp.MustCompile(`(?:^|; *)(?:AWSALB\w*|__cf_bm)=[^;]*`)

func namesAccount(name string) bool {
	return IsCredentialHeader(name) ||
		containsAny(name, "Auth", "Key", "Tenant", "Org", "Workspace", "Account", "Project", "User", "Role", "Tool")
}

// requestWords are parts of the names of headers that describe one request, or its way through proxies and tracers.
var requestWords = []string{
	"Accept", "Content", "Digest", "Connection", "Idempotency", "Request", "Correlation", "Trace", "Traceparent", "Tracestate", "Tracecontext",
	"Baggage", "B3", "Datadog", "Newrelic", "Envoy", "Ray", "Fdid", "Cf", "Vercel", "Via", "Forwarded", "Ip", "Port", "Date", "Timestamp",
	"Nonce", "Signature", "Dpop", "Payment",
}

// requestHeaders are whole names. Any other that begins with Mcp- is a server's own, and may name an account.
var requestHeaders = []string{"Mcp-Method", "Mcp-Name", "Mcp-Protocol-Version", "Mcp-Session-Id", "Last-Event-Id", "X-Azure-Ref"}

// describesRequest takes a canonical header name.
func describesRequest(name string) bool {
	if strings.HasPrefix(name, "Mcp-Param-") || slices.Contains(requestHeaders, name) {
		return true
	}
	for word := range strings.SplitSeq(name, "-") {
		if slices.Contains(requestWords, word) {
			// Proxies that sign users in name them in headers such as X-Forwarded-User and Cf-Access-Jwt-Assertion.
			return word == "Idempotency" || !namesAccount(name) && !containsAny(name, "Access", "Email", "Group", "Cert", "Host")
		}
	}
	return false
}

// IsCredentialHeader reports whether a header's name says that it holds a credential.
func IsCredentialHeader(name string) bool {
	return containsAny(strings.ToLower(name), "authorization", "cookie", "api-key", "apikey", "token", "secret", "password", "credential")
}

func containsAny(s string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(s, word) })
}
