package track

import (
	"hash/maphash"
	"net/http"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/track/catalog"
)

var scopeSeed = maphash.MakeSeed()

// scopeOf returns the scope under which the catalog keeps what this caller is shown.
func scopeOf(caller *Caller, meta rawjson.Object) catalog.Scope {
	if caller.Header == nil {
		// A stdio server has one client.
		return catalog.Scope{Session: caller.Session}
	}
	type key struct{ kind, value string }
	hash := func(kind, value string) uint64 { return maphash.Comparable(scopeSeed, key{kind, value}) }
	s := catalog.Scope{Session: caller.Session}
	s.Owner = hash("client", string(meta.Get(metaClientInfo))) + hash("capabilities", string(meta.Get(metaCapabilities)))
	// Sums do not depend on the order of the map.
	for name, values := range caller.Header {
		switch headerScope(name) {
		case ofAccount:
			s.Owner += hash(name, strings.Join(values, "\n"))
		case ofCaller:
			s.Exact += hash(name, strings.Join(values, "\n"))
		}
	}
	// With HTTP+SSE, the requests of one session have two URLs.
	target := hash("target", caller.Target)
	if s.Account = s.Owner + target; caller.Session != "" {
		s.Account = s.Owner + hash("session", caller.Session)
	}
	s.Owner += target
	s.Exact += s.Account
	return s
}

// headerValue is Header.Get for a name that is canonical already, which Get would check again for each call.
func headerValue(h http.Header, canonical string) string {
	if values := h[canonical]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// What a header describes: one request, its sender, or the account that decides which tools are listed.
const (
	ofRequest = iota
	ofCaller
	ofAccount
)

// headerScope takes a canonical header name.
func headerScope(name string) int {
	switch name {
	case "Accept", "Accept-Encoding", "Connection", "Content-Length", "Content-Type", "Last-Event-Id", "Traceparent", "Tracestate",
		"Baggage", "X-Request-Id", "Idempotency-Key", "Mcp-Method", "Mcp-Name", "Mcp-Session-Id", "Mcp-Protocol-Version":
		return ofRequest
	case "User-Agent", "Cookie": // load balancers change their cookies with each response
		return ofCaller
	}
	switch {
	case strings.HasPrefix(name, "Mcp-Param-"):
		return ofRequest
	case isCredentialHeader(name) || containsAny(name, "Auth", "Key", "Tenant", "Org", "Workspace", "Account", "Project", "User", "Role", "Tool"):
		return ofAccount
	}
	return ofCaller
}
