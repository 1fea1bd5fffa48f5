package agentcat

import (
	"crypto/sha256"
	"encoding/binary"
	"strings"

	"github.com/segmentio/ksuid"
)

// IDPrefix tells what an identifier names. An identifier is its prefix, "_" and a 27-character KSUID.
type IDPrefix string

// The prefixes of AgentCat's identifiers.
const (
	PrefixSession IDPrefix = "ses"
	PrefixEvent   IDPrefix = "evt"
	PrefixAgent   IDPrefix = "agt"
)

const (
	ksuidLength = 27
	// derivedEpoch is 2024-01-01T00:00:00Z in KSUID seconds.
	derivedEpoch = 304067200
)

// NewID returns a random identifier.
func NewID(prefix IDPrefix) string {
	return string(prefix) + "_" + ksuid.New().String()
}

// DeriveID returns the identifier that stands for key in a project, which may be empty.
// With [PrefixSession] it is the session that every AgentCat SDK derives from the same key.
// The key is not trimmed.
func DeriveID(prefix IDPrefix, key, projectID string) string {
	if projectID != "" {
		key += ":" + projectID
	}
	sum := sha256.Sum256([]byte(key))
	var id ksuid.KSUID
	binary.BigEndian.PutUint32(id[:4], derivedEpoch+binary.BigEndian.Uint32(sum[:4])/1000)
	copy(id[4:], sum[4:])
	return string(prefix) + "_" + id.String()
}

// ValidID reports whether id has the shape of an identifier with that prefix. Like the SDKs, it checks no more.
func ValidID(prefix IDPrefix, id string) bool {
	rest, ok := strings.CutPrefix(id, string(prefix)+"_")
	return ok && len(rest) == ksuidLength && !strings.ContainsFunc(rest, func(r rune) bool { return !isAlphanumeric(r) })
}

func isAlphanumeric(r rune) bool {
	return '0' <= r && r <= '9' || 'A' <= r && r <= 'Z' || 'a' <= r && r <= 'z'
}
