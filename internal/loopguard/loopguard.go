// Package loopguard notices a collector that exports to its own events endpoint,
// as happens when it inherits the AGENTCAT_API_URL that was meant for the SDKs.
//
// An exporter names its destination in a header. A request that was sent to one
// of our own destinations has come round, even by way of a load balancer.
package loopguard

import (
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"sync"
)

// Header carries the mark of a request's destination.
const Header = "X-Agentcat-Destination"

// Cause explains a loop to the operator, on both of its ends.
const Cause = "the agentcat exporter sends to this collector's own events endpoint, probably because it read " +
	"AGENTCAT_API_URL or MCPCAT_API_URL: set exporters::agentcat::endpoint, or unset the variable for the collector"

var (
	mu           sync.Mutex
	destinations = map[string]int{}
)

// Register notes that this process exports to baseURL, until release is called.
// The mark is the value for Header: a hash, because the URL may hold a token.
func Register(baseURL string) (mark string, release func()) {
	sum := sha256.Sum256([]byte(baseURL))
	mark = hex.EncodeToString(sum[:16])
	add := func(n int) {
		mu.Lock()
		defer mu.Unlock()
		destinations[mark] += n
	}
	add(1)
	return mark, sync.OnceFunc(func() { add(-1) })
}

// Looped reports whether a request was sent to a destination of this process.
func Looped(h http.Header) bool {
	mu.Lock()
	defer mu.Unlock()
	return destinations[h.Get(Header)] > 0
}
