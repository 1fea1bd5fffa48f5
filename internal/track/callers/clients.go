package callers

import (
	"regexp"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/otelcol-agentcat/collector/internal/runes"
	"github.com/otelcol-agentcat/collector/internal/track/protocol"
)

// sharedCallerMemory is how long it counts that two clients had the same address and headers.
const sharedCallerMemory = 24 * time.Hour

// knownClient is what a caller without a session called itself in its last initialize.
type knownClient struct {
	protocol.Implementation
	// These are set if another client, or another version of this one, looked the same, as two on one laptop may.
	nameUnsureUntil, versionUnsureUntil time.Time
}

// fingerprint is all that links the calls of a client of a stateless server to its initialize.
func fingerprint(caller *Caller) uint64 {
	account, others := HashHeaders(caller.Header)
	return account + others + HashOf("address", caller.Address) + HashOf("target", caller.Target)
}

// Clients holds what callers without a session called themselves.
type Clients struct {
	known *lru.Cache[uint64, knownClient]
}

// NewClients returns a memory of the last 10,000.
func NewClients() Clients {
	known, _ := lru.New[uint64, knownClient](10_000) // fails only for a size below 1
	return Clients{known}
}

// Remember takes what a caller called itself in initialize.
func (c Clients) Remember(caller *Caller, client protocol.Implementation) {
	key := fingerprint(caller)
	known, ok := c.known.Get(key)
	if ok && known.Name != client.Name {
		known.nameUnsureUntil = time.Now().Add(sharedCallerMemory)
	}
	if ok && known.Version != client.Version {
		known.versionUnsureUntil = time.Now().Add(sharedCallerMemory)
	}
	known.Implementation = client
	c.known.Add(key, known)
}

// Recall returns what a caller called itself, less what we cannot be sure of.
func (c Clients) Recall(caller *Caller) protocol.Implementation {
	if c.known.Len() == 0 {
		return protocol.Implementation{}
	}
	known, _ := c.known.Get(fingerprint(caller))
	switch now := time.Now(); {
	case now.Before(known.nameUnsureUntil):
		return protocol.Implementation{}
	case now.Before(known.versionUnsureUntil):
		return protocol.Implementation{Name: known.Name}
	}
	return known.Implementation
}

// product also takes a name with spaces, as in "Visual Studio Code/1.2".
var product = regexp.MustCompile(`^(?:([^/(;,]*[^/(;,\s])/([^\s(;,]*)|([^\s/(;,]+))`)

// UserAgent returns the first product of a User-Agent, for a client that did not name itself where we saw it.
// See https://www.rfc-editor.org/rfc/rfc9110#name-user-agent.
func UserAgent(header string) protocol.Implementation {
	match := product.FindStringSubmatch(runes.Cut(header, protocol.MaxNameLength))
	if match == nil {
		return protocol.Implementation{}
	}
	return protocol.Implementation{Name: match[1] + match[3], Version: match[2]}
}
