// Package search finds what a reader typed in an event's JSON: any part of a word, in any script, whatever its case and
// accents. There is no index. A store narrows its rows by the other filters, and scans what is left.
package search

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Query is the words and phrases that an event must all have. It never changes.
type Query struct {
	// terms are folded, sorted and distinct.
	terms []string
	// literals has a part of each term that a body must have before it is worth parsing.
	literals [][]byte
}

// queryPart is a phrase in quotes, which the end of the query also closes, or a word.
var queryPart = regexp.MustCompile(`["“”„]([^"“”„]*)["“”„]?|[^\s"“”„]+`)

// Parse reads a query. It returns nil for a blank one.
func Parse(query string) *Query {
	query = strings.Join(strings.Fields(query), " ")
	if query == "" {
		return nil
	}
	q := new(Query)
	hasPhrase := strings.ContainsAny(query, `"“”„`)
	for _, part := range queryPart.FindAllStringSubmatch(query, -1) {
		term := part[1]
		if term == "" {
			term = part[0]
			// In "town":"Leeds", what is between the phrases is JSON's own, and no text of the event.
			if hasPhrase && strings.TrimFunc(term, unicode.IsPunct) == "" {
				continue
			}
		}
		if term = strings.TrimSpace(fold(term)); term != "" {
			q.terms = append(q.terms, term)
		}
	}
	// Quotes or accents alone must not find every event.
	if len(q.terms) == 0 {
		q.terms = []string{query}
	}
	slices.Sort(q.terms)
	q.terms = slices.Compact(q.terms)
	for _, term := range q.terms {
		q.literals = append(q.literals, literalOf(term))
	}
	return q
}

// commonBytes are those that JSON and English have most, the most frequent first.
const commonBytes = `e:,t0a1nior2s_cdl-um`

// literalOf returns a part of a term that stands in a body as it is, since JSON has no short escape for any of it.
// It begins with a rare byte if it can, because bytes.Index stops at every place that has the first.
func literalOf(term string) []byte {
	const enough = 5
	parts := strings.FieldsFunc(term, func(r rune) bool { return r <= ' ' || r == '"' || r == '\\' || r == '/' })
	literal := slices.MaxFunc(append(parts, ""), func(a, b string) int { return len(a) - len(b) })
	rarity := func(at int) uint { return uint(strings.IndexByte(commonBytes, literal[at])) }
	start := 0
	for at := 1; at+enough <= len(literal); at++ {
		if rarity(at) > rarity(start) {
			start = at
		}
	}
	return []byte(literal[start:])
}

// Terms returns the texts that must all be in an event's Text. The caller must not change them.
func (q *Query) Terms() []string { return q.terms }

// String is equal for queries that find the same events. It is empty for nil.
func (q *Query) String() string {
	if q == nil {
		return ""
	}
	return strings.Join(q.terms, "\n")
}

// Text returns all that a search reads of an event, folded, for a store that looks for the Terms itself.
func Text(body []byte) string {
	var all []byte
	var f folder
	for _, text := range texts(body) {
		all = append(append(all, f.fold(text)...), '\n')
	}
	return string(all)
}

// Scanner looks for a query in one event after another. It is for one goroutine.
type Scanner struct {
	query   *Query
	folder  folder
	missing []string
}

// NewScanner returns a scanner for the query.
func (q *Query) NewScanner() *Scanner { return &Scanner{query: q} }

// Finds reports whether an event has every term.
func (s *Scanner) Finds(body []byte) bool {
	// Most events lack a term altogether, and need not be parsed.
	whole := s.folder.foldCharacters(body)
	for _, literal := range s.query.literals {
		if !bytes.Contains(whole, literal) {
			return false
		}
	}
	s.missing = append(s.missing[:0], s.query.terms...)
	for _, text := range texts(body) {
		folded := s.folder.fold(text)
		s.missing = slices.DeleteFunc(s.missing, func(term string) bool { return bytes.Contains(folded, []byte(term)) })
		if len(s.missing) == 0 {
			return true
		}
	}
	return false
}
