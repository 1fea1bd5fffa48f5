package delivery

import (
	"unicode/utf8"

	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// Cut returns the first n characters of s.
func Cut(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for i := range s {
		if n--; n < 0 {
			return s[:i]
		}
	}
	return s
}

// CutID is like Cut, but ends a long ID with a digest of it, so that users whose IDs start alike stay apart.
func CutID(id string, n int) string {
	if utf8.RuneCountInString(id) <= n {
		return id
	}
	digest := agentcat.DeriveID("", id, "")
	return Cut(id, n-len(digest)) + digest
}
