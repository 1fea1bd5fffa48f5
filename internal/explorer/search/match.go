package search

import (
	"bytes"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"
)

const (
	maxMatches = 3
	// Little stands before a match, so that it is in view on a phone.
	charactersBefore, charactersAfter = 16, 80
)

// Match is a place where an event has a term, with the text around it. An ellipsis marks where that was cut.
type Match struct {
	Field  Field  `json:"field"`
	Before string `json:"before"`
	Text   string `json:"text"`
	After  string `json:"after"`
}

// span is from one offset in a text up to another.
type span struct{ start, end int }

// Matches returns the first place of each term in an event, for at most three.
func (q *Query) Matches(body []byte) (matches []Match) {
	missing := slices.Clone(q.terms)
	var f folder
	for field, raw := range texts(body) {
		text := strings.Join(strings.Fields(decoded(raw)), " ")
		folded := f.fold([]byte(text))
		var spans []span
		missing = slices.DeleteFunc(missing, func(term string) bool {
			at := bytes.Index(folded, []byte(term))
			if at >= 0 {
				spans = append(spans, unfolded(text, span{at, at + len(term)}))
			}
			return at >= 0
		})
		for _, s := range joined(text, spans) {
			matches = append(matches, Match{field, ending(text[:s.start]), text[s.start:s.end], beginning(text[s.end:])})
		}
		if len(missing) == 0 || len(matches) >= maxMatches {
			break
		}
	}
	return matches[:min(len(matches), maxMatches)]
}

// unfolded returns the part of a text that a part of its folded form was made from.
func unfolded(text string, folded span) span {
	var f folder
	boundary := func(at int) int {
		for at < len(text) && !utf8.RuneStart(text[at]) {
			at++
		}
		return at
	}
	// reach returns where the character ends with which the folded form grows beyond a length.
	reach := func(length int) int {
		return boundary(sort.Search(len(text), func(at int) bool { return len(f.fold([]byte(text[:boundary(at)]))) > length }))
	}
	startOf := func(end int) int {
		_, size := utf8.DecodeLastRuneInString(text[:end])
		return end - size
	}
	// What follows and adds nothing, such as an accent, belongs to the last letter.
	end := len(text)
	if len(f.fold([]byte(text))) > folded.end {
		end = max(startOf(reach(folded.end)), reach(folded.end-1))
	}
	return span{startOf(reach(folded.start)), end}
}

// joined sorts spans, and makes one of those that overlap or have only a space between them.
func joined(text string, spans []span) (all []span) {
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	for _, s := range spans {
		if last := len(all) - 1; last >= 0 && (s.start <= all[last].end || text[all[last].end:s.start] == " ") {
			all[last].end = max(all[last].end, s.end)
		} else {
			all = append(all, s)
		}
	}
	return all
}

func ending(text string) string {
	if characters := []rune(text); len(characters) > charactersBefore {
		return "…" + string(characters[len(characters)-charactersBefore:])
	}
	return text
}

func beginning(text string) string {
	if characters := []rune(text); len(characters) > charactersAfter {
		return string(characters[:charactersAfter]) + "…"
	}
	return text
}
