package track

import (
	"hash/maphash"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// scope names the callers who are shown the same tools. A server may list by any header, and
// any header may also change with each request, so there are two keys. What a caller was shown
// is kept under both, and looked for first under the exact one.
type scope struct {
	// account covers the URL or session, the client, and the headers that name a credential or tenant.
	account uint64
	// exact covers all other headers too, but those known to describe a single request.
	exact   uint64
	session string
}

var scopeSeed = maphash.MakeSeed()

func scopeOf(caller *Caller, meta rawjson.Object) scope {
	if caller.Header == nil {
		// A stdio server has one client.
		return scope{session: caller.Session}
	}
	type key struct{ kind, value string }
	hash := func(kind, value string) uint64 { return maphash.Comparable(scopeSeed, key{kind, value}) }
	s := scope{session: caller.Session, account: hash("session", caller.Session)}
	if caller.Session == "" {
		s.account = hash("target", caller.Target)
	}
	s.account += hash("client", string(meta.Get(metaClientInfo))) + hash("capabilities", string(meta.Get(metaCapabilities)))
	// Sums do not depend on the order of the map.
	for name, values := range caller.Header {
		switch headerScope(name) {
		case ofAccount:
			s.account += hash(name, strings.Join(values, "\n"))
		case ofCaller:
			s.exact += hash(name, strings.Join(values, "\n"))
		}
	}
	s.exact += s.account
	return s
}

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
