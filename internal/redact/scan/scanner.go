package scan

import (
	"bytes"
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

const (
	// maxDecodings is how many layers of escapes are seen through in plain text.
	maxDecodings = 3
	// maxRounds is how often masking may bring a new match to light before the whole text is masked.
	maxRounds = 4
	// maxMasks bounds the edits of one text. The last takes in all the rest.
	maxMasks = 1 << 14
)

// Options say what a Scanner looks for.
type Options struct {
	Detectors []Kind
	Patterns  []*Expression
	// Allowed are expressions whose matches are never masked.
	Allowed []*Expression
	// AddKeys and AllowKeys tune the rule for sensitive keys. Each has a letter.
	AddKeys, AllowKeys []string
	HashKey            []byte
}

// Scanner finds what must be masked. It is safe for concurrent use.
type Scanner struct {
	keys
	enabled Set
	// expressions are the detectors that are written as one, and the user's patterns.
	expressions []regexDetector
	allowed     []*Expression
	hashKey     []byte
	anchors     *anchors
	// inTimestamps is set if an expression has an anchor that a date or a time may have too.
	inTimestamps bool
}

// New returns a Scanner.
func New(o Options) *Scanner {
	s := &Scanner{keys: newKeys(o.AddKeys, o.AllowKeys), enabled: 1<<Pattern | 1<<Binary, allowed: o.Allowed, hashKey: o.HashKey}
	for _, kind := range o.Detectors {
		s.enabled |= 1 << kind
	}
	for _, d := range regexDetectors {
		if s.enabled.Has(d.kind) {
			s.expressions = append(s.expressions, regexDetector{d.kind, mustCompile(d.source), d.valid})
		}
	}
	for _, e := range o.Patterns {
		s.expressions = append(s.expressions, regexDetector{kind: Pattern, expression: e})
	}
	s.anchors = anchorsOf(s.enabled, s.expressions)
	s.inTimestamps = strings.ContainsFunc(digitChars+"-:T ", func(c rune) bool { return s.anchors.at[c]&expressionBit != 0 })
	return s
}

// Edit replaces a range of a text.
type Edit struct {
	Start, End int
	Text       string
	Kind       Kind
	Credential Credential
	// Path is for callers, to note where in a document the text stands.
	Path string
}

// Growth returns how much longer the edits make a text.
func Growth(edits ...Edit) (n int) {
	for i := range edits {
		n += len(edits[i].Text) - (edits[i].End - edits[i].Start)
	}
	return n
}

// Apply returns text with the edits, which are in order and do not overlap. Without edits it returns text itself.
func Apply(text []byte, edits []Edit) []byte {
	if len(edits) == 0 {
		return text
	}
	parts, done := make([][]byte, 0, 16), 0
	for _, e := range edits {
		parts, done = append(parts, text[done:e.Start], []byte(e.Text)), e.End
	}
	return bytes.Join(append(parts, text[done:]), nil)
}

// IsPlain is a quick test that only a text which needs no mask passes. Most strings of JSON do.
func (s *Scanner) IsPlain(text []byte) bool {
	from := 0
	if !s.inTimestamps {
		from = timestampEnd(text)
	}
	a := s.anchors
	for block, candidates := a.candidates(text, from); candidates != 0; block, candidates = a.candidates(text, block+blockSize) {
		for ; candidates != 0; candidates &= candidates - 1 {
			if i := block + bits.TrailingZeros(candidates); a.wanted(text, i) != 0 {
				return false
			}
		}
	}
	return !a.anywhere
}

// Edits returns the masks that text needs. The text that they give needs none.
func (s *Scanner) Edits(text []byte, set Set) []Edit {
	edits := s.editsOnce(text, set)
	if edits == nil || edits[0].End-edits[0].Start == len(text) {
		return edits
	}
	// A mask changes what stands beside its neighbours, which can make a match of them.
	masked := Apply(text, edits)
	for range maxRounds {
		more := s.editsOnce(masked, set)
		if more == nil {
			return edits
		}
		masked, edits = Apply(masked, more), compose(edits, more)
	}
	return []Edit{{End: len(text), Text: s.Mask(edits[0].Kind, text), Kind: edits[0].Kind}}
}

// compose returns the edits of a text that do what first does, and then second to the result. No edit of second ends within one of first.
func compose(first, second []Edit) (both []Edit) {
	grown := 0
	for _, e := range second {
		for ; len(first) > 0 && first[0].Start+grown < e.Start; first = first[1:] {
			both, grown = append(both, first[0]), grown+Growth(first[0])
		}
		e.Start -= grown
		for ; len(first) > 0 && first[0].Start+grown < e.End; first = first[1:] {
			e.Credential, grown = max(e.Credential, first[0].Credential), grown+Growth(first[0])
		}
		e.End -= grown
		both = append(both, e)
	}
	return append(both, first...)
}

// CredentialIn names the credential in a value that is masked whole, for its key or by a sibling.
func (s *Scanner) CredentialIn(value []byte) (c Credential) {
	for _, m := range s.search(value[:min(len(value), maxHeader)], SecretsOnly, 1) {
		c = max(c, m.credential)
	}
	return c
}

// Allows reports whether all of text is an allowed value.
func (s *Scanner) Allows(text []byte) bool {
	return len(text) > 0 && len(outside([]match{{end: len(text)}}, s.allowedIn(text))) == 0
}

// MatchesPattern reports whether a pattern calls for a mask in a JSON number.
func (s *Scanner) MatchesPattern(number []byte, set Set) bool {
	return len(s.expressions) > 0 && !s.IsPlain(number) && s.editsOnce(number, set&(1<<Pattern)) != nil
}

// IsCard reports whether a JSON number must be masked as a payment card.
func (s *Scanner) IsCard(number []byte, set Set) bool {
	if len(number) < MinCardDigits || !(set & s.enabled).Has(PaymentCard) {
		return false
	}
	// Data frames write integers as floats.
	digits := bytes.TrimSuffix(number, []byte(".0"))
	return digit.end(digits, 0) == len(digits) && validCard(digits) && !s.Allows(digits)
}

type match struct {
	start, end int
	kind       Kind
	credential Credential
}

// at returns the match in another place.
func (m match) at(start, end int) match { return match{start, end, m.kind, m.credential} }

// matches returns what needs a mask and has none yet, in order.
func (s *Scanner) matches(text []byte, set Set) []match {
	found := s.search(text, set, maxDecodings)
	if len(found) == 0 {
		return nil
	}
	masks := masksIn(text)
	found = outside(outside(found, masks), rangesAt(text, '_', idAt))
	// A match that reaches into a mask takes all of it in.
	for i := range found {
		m := &found[i]
		if mask, ok := enclosing(masks, m.start); ok {
			m.start = mask.start
		}
		if mask, ok := enclosing(masks, m.end-1); ok {
			m.end = mask.end
		}
	}
	return merge(found)
}

func (s *Scanner) editsOnce(text []byte, set Set) []Edit {
	found := s.matches(text, set)
	if len(found) == 0 {
		return nil
	}
	if len(found) > maxMasks {
		found = found[:maxMasks]
		found[maxMasks-1].end = len(text)
	}
	edits := make([]Edit, len(found))
	for i, m := range found {
		edits[i] = Edit{Start: m.start, End: m.end, Kind: m.kind, Credential: m.credential, Text: s.Mask(m.kind, text[m.start:m.end])}
	}
	return edits
}

// search returns the matches in text and in its decoded forms, less the allowed ones, in no order.
func (s *Scanner) search(text []byte, set Set, decodings int) []match {
	found, escaped, hasLiteral := s.detect(text, set)
	for _, d := range s.expressions {
		if hasLiteral && set.Has(d.kind) {
			found = d.appendMatches(found, text)
		}
	}
	if escaped && decodings > 0 {
		if decoded := unescape(text); decoded != nil {
			locate := locator(text)
			for _, m := range merge(s.search(decoded, set, decodings-1)) {
				start := locate(m.start)
				for colourEnd(text, start) > start {
					start = colourEnd(text, start)
				}
				found = append(found, m.at(start, locate(m.end)))
			}
		}
	}
	if len(found) == 0 {
		return nil
	}
	return outside(found, s.allowedIn(text))
}

func (s *Scanner) allowedIn(text []byte) []match {
	var allowed []match
	for _, e := range s.allowed {
		allowed = e.appendMatches(allowed, text)
	}
	return merge(allowed)
}

// idLength is that of a session's or an event's ID.
const idLength = 31

// idAt returns the session's or the event's ID whose underscore is at i. These tie the analytics together.
func idAt(text []byte, i int) span {
	id := span{alnum.start(text, i, idLength), alnum.end(text, i+1)}
	if !IsID(id.of(text)) {
		return span{}
	}
	return id
}

// rangesAt returns the ranges that read finds at the bytes c of text.
func rangesAt(text []byte, c byte, read func(text []byte, i int) span) (ranges []match) {
	for i := 0; ; i++ {
		next := bytes.IndexByte(text[i:], c)
		if next < 0 {
			return ranges
		}
		i += next
		if r := read(text, i); !r.empty() {
			ranges = append(ranges, match{start: r.start, end: r.end})
		}
	}
}

// IsID reports whether text is one of AgentCat's session or event ids.
func IsID(text []byte) bool {
	return len(text) == idLength &&
		(agentcat.ValidID(agentcat.PrefixSession, string(text)) || agentcat.ValidID(agentcat.PrefixEvent, string(text)))
}

// merge sorts the matches and joins those that overlap. The first, or else the longest, gives its kind, but no address hides a credential.
func merge(found []match) []match {
	if len(found) < 2 {
		return found
	}
	slices.SortFunc(found, func(a, b match) int { return cmp.Or(a.start-b.start, b.end-a.end, int(a.kind)-int(b.kind)) })
	merged := found[:0]
	for _, m := range found {
		if last := len(merged) - 1; last >= 0 && m.start < merged[last].end {
			if merged[last].kind == Email && m.credential != unnamed {
				merged[last].kind = m.kind // a token before a host
			}
			merged[last].end = max(merged[last].end, m.end)
			merged[last].credential = max(merged[last].credential, m.credential)
		} else {
			merged = append(merged, m)
		}
	}
	return merged
}

// outside removes the matches that lie wholly in one of the ranges, which are merged.
func outside(found, ranges []match) []match {
	if len(ranges) == 0 {
		return found
	}
	return slices.DeleteFunc(found, func(m match) bool {
		r, ok := enclosing(ranges, m.start)
		return ok && m.end <= r.end
	})
}

// enclosing returns the one of the merged ranges that holds offset.
func enclosing(ranges []match, offset int) (match, bool) {
	i, _ := slices.BinarySearchFunc(ranges, offset+1, func(r match, end int) int { return r.end - end })
	if i < len(ranges) && ranges[i].start <= offset {
		return ranges[i], true
	}
	return match{}, false
}
