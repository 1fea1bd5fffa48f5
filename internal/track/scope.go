package track

import (
	"hash/maphash"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/track/catalog"
)

var scopeSeed = maphash.MakeSeed()

// hashOf values are added up, so that the order of a map does not matter.
func hashOf(kind, value string) uint64 { return maphash.Comparable(scopeSeed, [2]string{kind, value}) }

// scopeOf returns the scope under which the catalog keeps what this caller is shown.
func scopeOf(caller *Caller, meta rawjson.Object) catalog.Scope {
	if caller.Header == nil {
		return catalog.Scope{Session: caller.Session, SeesAllListings: true}
	}
	account, others := hashHeaders(caller.Header)
	key := account + hashClient(meta)
	if caller.Session != "" {
		// A session has one client, whatever else its requests say. With HTTP+SSE, they even have two URLs.
		key += hashOf("session", caller.Session)
	} else {
		key += others + hashOf("target", caller.Target) + hashOf("protocol", headerValue(caller.Header, "Mcp-Protocol-Version"))
	}
	return catalog.Scope{Key: key, Session: caller.Session}
}

func hashClient(meta rawjson.Object) uint64 {
	return hashOf("client", string(meta.Get(metaClientInfo))) + hashOf("capabilities", string(meta.Get(metaCapabilities)))
}

// hashHeaders covers the headers that name a credential or a tenant, and apart from them all others that may tell
// callers apart. An unknown header counts: if it changes with each request, that costs listings and breaks nothing.
func hashHeaders(h http.Header) (account, others uint64) {
	for name, values := range h {
		switch {
		case describesRequest(name):
		case name == "Cookie":
			others += hashOf(name, balancerCookie.ReplaceAllString(strings.Join(values, "; "), ""))
		case name == "User-Agent" || !namesAccount(name):
			others += hashOf(name, strings.Join(values, "\n"))
		default:
			account += hashOf(name, strings.Join(values, "\n"))
		}
	}
	return account, others
}

// balancerCookie matches the cookies that load balancers set anew with their responses.
var balancerCookie = regexp.MustCompile(`(?:^|; *)(?:AWSALB\w*|__cf_bm)=[^;]*`)

func namesAccount(name string) bool {
	return isCredentialHeader(name) || containsAny(name, "Auth", "Key", "Tenant", "Org", "Workspace", "Account", "Project", "User", "Role", "Tool")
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

// headerValue is Header.Get for a name that is canonical already, which Get would check again for each call.
func headerValue(h http.Header, canonical string) string {
	if values := h[canonical]; len(values) > 0 {
		return values[0]
	}
	return ""
}
