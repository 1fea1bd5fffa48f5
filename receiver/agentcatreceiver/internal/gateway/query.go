package gateway

import (
	"net/url"
	"slices"
	"strings"
)

// maxNesting bounds the search for URLs within the query of a URL.
const maxNesting = 3

// ownQuery is the query of upstream::endpoint. It often holds a key, which no client may see.
type ownQuery struct {
	raw    string
	values url.Values
}

func newOwnQuery(raw string) ownQuery {
	q := ownQuery{raw: raw, values: url.Values{}}
	for pair := range strings.SplitSeq(raw, "&") {
		if pair != "" {
			q.values.Add(decodePair(pair))
		}
	}
	return q
}

func decodePair(pair string) (name, value string) {
	name, value, _ = strings.Cut(pair, "=")
	return unescape(name), unescape(value)
}

func unescape(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		return plain
	}
	return text
}

// addTo returns a query that has each of our parameters once, before the others.
func (q ownQuery) addTo(query string) string {
	if query = q.removeFrom(query, 0); q.raw == "" || query == "" {
		return q.raw + query
	}
	return q.raw + "&" + query
}

// hideIn returns a URL without our parameters. They also leave the URLs in its query, such as /login?next=%2Fmcp%3Fkey%3Dk.
func (q ownQuery) hideIn(address string) string { return q.hideNested(address, maxNesting) }

func (q ownQuery) hideNested(address string, depth int) string {
	rest, _, _ := strings.Cut(address, "#")
	base, query, _ := strings.Cut(rest, "?")
	kept := q.removeFrom(query, depth)
	switch kept {
	case query:
		return address
	case "":
		return base + address[len(rest):]
	}
	return base + "?" + kept + address[len(rest):]
}

// removeFrom leaves the spelling and order of the other parameters alone.
func (q ownQuery) removeFrom(query string, depth int) string {
	if q.raw == "" || query == "" {
		return query
	}
	var kept []string
	for pair := range strings.SplitSeq(query, "&") {
		name, value := decodePair(pair)
		if slices.Contains(q.values[name], value) {
			continue
		}
		if depth > 0 {
			if hidden := q.hideNested(value, depth-1); hidden != value {
				pair = url.QueryEscape(name) + "=" + url.QueryEscape(hidden)
			}
		}
		kept = append(kept, pair)
	}
	return strings.Join(kept, "&")
}
