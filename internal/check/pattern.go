package check

import (
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/dlclark/regexp2"
)

const patternTimeout = time.Second

// pattern is a regular expression as JavaScript reads it. One without an engine matches everything: what cannot be told is
// no refusal.
type pattern struct {
	source string
	// linear is preferred. It lacks lookaround, which zod's own patterns use, and has another idea of spaces and line ends.
	linear *regexp.Regexp
	// backtracking is dropped once it has run out of time.
	backtracking *regexp2.Regexp
}

func compilePattern(source string) *pattern {
	p := &pattern{source: source}
	// Each is nil if it cannot read the source.
	p.linear, _ = regexp.Compile(source)
	if p.backtracking, _ = regexp2.Compile(source, regexp2.ECMAScript|regexp2.Unicode); p.backtracking != nil {
		p.backtracking.MatchTimeout = patternTimeout
	}
	return p
}

func (p *pattern) broken() bool { return p.linear == nil && p.backtracking == nil }

func (p *pattern) String() string { return p.source }

func (p *pattern) MatchString(s string) bool {
	if p.backtracking != nil && (p.linear == nil || strings.ContainsFunc(s, isRareSpace)) {
		if matched, err := p.backtracking.MatchString(s); err == nil {
			return matched
		}
		p.backtracking = nil
	}
	return p.linear == nil || p.linear.MatchString(s)
}

func isRareSpace(r rune) bool {
	return r == '\r' || r == '\v' || r == '\ufeff' || r > unicode.MaxASCII && unicode.IsSpace(r)
}
