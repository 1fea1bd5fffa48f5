package delivery

import (
	"unicode/utf8"

	"github.com/otelcol-agentcat/collector/internal/runes"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// CutID is like runes.Cut, but ends a long ID with a digest of it, so that users whose IDs start alike stay apart.
func CutID(id string, n int) string {
	if utf8.RuneCountInString(id) <= n {
		return id
	}
	digest := agentcat.DeriveID("", id, "")
	return runes.Cut(id, n-len(digest)) + digest
}
