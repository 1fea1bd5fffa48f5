package track

import (
	"regexp"
	"time"

	"github.com/otelcol-agentcat/collector/internal/runes"
)

// sharedCallerMemory is how long it counts that two clients had the same address and headers.
const sharedCallerMemory = 24 * time.Hour

// knownClient is what a caller without a session called itself in its last initialize.
type knownClient struct {
	implementation
	// These are set if another client, or another version of this one, looked the same, as two on one laptop may.
	nameUnsureUntil, versionUnsureUntil time.Time
}

// fingerprint is all that links the calls of a client of a stateless server to its initialize.
func fingerprint(caller *Caller) uint64 {
	account, others := hashHeaders(caller.Header)
	return account + others + hashOf("address", caller.Address) + hashOf("target", caller.Target)
}

func (t *Tracker) rememberClient(caller *Caller, client implementation) {
	key := fingerprint(caller)
	known, ok := t.clients.Get(key)
	if ok && known.name != client.name {
		known.nameUnsureUntil = time.Now().Add(sharedCallerMemory)
	}
	if ok && known.version != client.version {
		known.versionUnsureUntil = time.Now().Add(sharedCallerMemory)
	}
	known.implementation = client
	t.clients.Add(key, known)
}

// recallClient leaves out what we cannot be sure of.
func (t *Tracker) recallClient(caller *Caller) implementation {
	if t.clients.Len() == 0 {
		return implementation{}
	}
	known, _ := t.clients.Get(fingerprint(caller))
	switch now := time.Now(); {
	case now.Before(known.nameUnsureUntil):
		return implementation{}
	case now.Before(known.versionUnsureUntil):
		return implementation{name: known.name}
	}
	return known.implementation
}

// product also takes a name with spaces, as in "Visual Studio Code/1.2".
var product = regexp.MustCompile(`^(?:([^/(;,]*[^/(;,\s])/([^\s(;,]*)|([^\s/(;,]+))`)

// userAgent returns the first product of a User-Agent, for a client that did not name itself where we saw it.
// See https://www.rfc-editor.org/rfc/rfc9110#name-user-agent.
func userAgent(header string) implementation {
	match := product.FindStringSubmatch(runes.Cut(header, maxNameLength))
	if match == nil {
		return implementation{}
	}
	return implementation{match[1] + match[3], match[2]}
}
