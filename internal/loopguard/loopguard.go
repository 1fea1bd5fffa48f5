// Package loopguard notices a collector that exports to its own events endpoint,
// as happens when it inherits the AGENTCAT_API_URL that was meant for the SDKs.
//
// An exporter names its destination in a header. A request that was sent to one
// of our own destinations has come round, even by way of a load balancer.
package loopguard

import (
	"crypto/sha256"
	"encoding/hex"
)

// Header carries the mark of a request's destination.
const Header = "X-Agentcat-Destination"

// Cause explains a loop to the operator, on both of its ends.
const Cause = "the agentcat exporter sends to this collector's own events endpoint, probably because it read " +
	"AGENTCAT_API_URL or MCPCAT_API_URL: set exporters::agentcat::endpoint, or unset the variable for the collector"

// Exporter is an exporter that marks its requests. The receiver asks its neighbours for their marks.
type Exporter interface{ DestinationMark() string }

// Mark returns the value of Header for a destination. It is a hash, because the URL may hold a token.
func Mark(baseURL string) string {
	sum := sha256.Sum256([]byte(baseURL))
	return hex.EncodeToString(sum[:16])
}
