// Package runes treats strings as characters.
package runes

import (
	"strings"
	"unicode/utf8"
)

// Cut returns the first n characters of s, as a copy that does not keep the rest alive.
func Cut(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for i := range s {
		if n--; n < 0 {
			return strings.Clone(s[:i])
		}
	}
	return s
}

// Mend replaces invalid UTF-8, over which an OTLP receiver would refuse a whole batch.
func Mend(s string) string {
	// This check is many times faster than the one in ToValidUTF8.
	if utf8.ValidString(s) {
		return s
	}
	return strings.ToValidUTF8(s, "\ufffd")
}
