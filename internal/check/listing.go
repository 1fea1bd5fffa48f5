// Package check holds a server's tools against what clients refuse, and against calls that were recorded.
//
// [Lint] judges the definitions. A [Listing] judges calls by its schemas, and a [Runner] by sending them. A [Tally] groups
// the verdicts, and a [Suite] picks the calls that are worth keeping. Package candidate talks to the server.
package check

import (
	"cmp"
	"errors"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// Listing is all the tools of a server. It is not safe for concurrent use.
type Listing struct {
	// Server is the server's name, if it is known.
	Server string
	// Modern reports that the tools were listed under 2026-07-28 or later.
	Modern bool

	tools   []*tool
	byName  map[string]*tool
	missing map[string]string
}

// tool is an item of a listing, however malformed.
type tool struct {
	rawjson.Object
	name          string
	input, output *schema
}

// NewListing takes definitions as the server wrote them.
func NewListing(definitions [][]byte) *Listing {
	l := &Listing{byName: map[string]*tool{}, missing: map[string]string{}}
	for _, raw := range definitions {
		object, _ := rawjson.ParseObject(raw)
		t := &tool{Object: object, name: object.String("name")}
		t.input, t.output = newSchema(object, "inputSchema"), newSchema(object, "outputSchema")
		l.tools = append(l.tools, t)
		l.byName[t.name] = cmp.Or(l.byName[t.name], t)
	}
	return l
}

// ParseListing reads a saved result of tools/list, the reply around it, or its array of tools.
func ParseListing(text []byte) (*Listing, error) {
	if !rawjson.Valid(text) {
		return nil, errors.New("it is not one JSON value")
	}
	result, isObject := rawjson.ParseObject(text)
	if result.Has("result") {
		result = result.Object("result")
	}
	if isObject {
		text = result.Get("tools")
	}
	definitions, ok := rawjson.ParseArray(text)
	if !ok {
		return nil, errors.New(`it is not a result of tools/list, which has an array named "tools"`)
	}
	if result.String("nextCursor") != "" {
		return nil, errors.New(`it has a nextCursor, so it is one page of several: put the tools of all pages in one array`)
	}
	l := NewListing(definitions)
	l.Modern = result.Has("resultType")
	return l, nil
}

// Len returns the number of tools.
func (l *Listing) Len() int { return len(l.tools) }

// Has reports whether a tool is listed.
func (l *Listing) Has(name string) bool { return name != "" && l.byName[name] != nil }

// readOnly is the server's own promise, and only JSON's true makes it. A name that is listed twice promises nothing.
func (l *Listing) readOnly(name string) bool {
	for _, t := range l.tools {
		if t.name == name && rawjson.Kind(t.Object.Object("annotations").Get("readOnlyHint")) != 't' {
			return false
		}
	}
	return l.Has(name)
}

// whyMissing is the reason for a call of a tool that is not listed.
func (l *Listing) whyMissing(name string) string {
	if reason, ok := l.missing[name]; ok {
		return reason
	}
	var names []string
	for _, t := range l.tools {
		names = append(names, t.name)
	}
	reason := "The tool is not listed"
	if near := Nearest(name, names); near != "" {
		reason += ". The nearest name is " + quote(near)
	}
	if len(l.missing) < maxResults {
		l.missing[name] = reason
	}
	return reason
}

// maxComparedName bounds the cost of comparing two names, which grows with the product of their lengths.
const maxComparedName = 128

var nameSeparators = strings.NewReplacer("_", "", "-", "", ".", "", " ", "")

// Nearest returns the name among names that is most like name, or "" if more than half of it would have to change.
func Nearest(name string, names []string) string {
	plain := func(s string) string { return nameSeparators.Replace(strings.ToLower(s)) }
	wanted, best, bestScore := plain(name), "", 0.5
	for _, candidate := range names {
		other := plain(candidate)
		longer := max(len(wanted), len(other))
		if candidate == name || longer == 0 || longer > maxComparedName {
			continue
		}
		score := float64(levenshtein.ComputeDistance(wanted, other)) / float64(longer)
		if min(len(wanted), len(other)) > 3 && (strings.Contains(wanted, other) || strings.Contains(other, wanted)) {
			// Agents add a server's prefix, or leave out a word.
			score /= 2
		}
		if score < bestScore || score == bestScore && (best == "" || candidate < best) {
			best, bestScore = candidate, score
		}
	}
	return best
}
