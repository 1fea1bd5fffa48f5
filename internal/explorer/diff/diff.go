// Package diff compares two JSON values, such as the arguments of two calls or two forms of a tool's definition.
package diff

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// Change is one difference between two JSON values.
type Change struct {
	// Path has the members' names with dots between them, and the places of items, as in "filter.days[2]".
	Path string `json:"path"`
	// Before is nil for a member or item that was added, and After for one that was removed.
	Before json.RawMessage `json:"before,omitempty"`
	After  json.RawMessage `json:"after,omitempty"`
	// Masked is set where both sides read alike, but redaction hid a part of them that may have differed.
	Masked bool `json:"masked,omitempty"`
	// More is set on the last change of a list that was cut, and counts those that are left out.
	More int `json:"more,omitempty"`
}

const (
	maxChanges   = 50
	maxDiffDepth = 8
)

// FirstChanges returns at most n changes, the last of which counts the rest.
func FirstChanges(changes []Change, n int) []Change {
	if len(changes) <= n {
		return changes
	}
	first := slices.Clone(changes[:n])
	first[n-1].More = len(changes) - n + changes[len(changes)-1].More
	return first
}

// Excerpts returns both sides, or of a side longer than width bytes the part in which the two begin to differ.
func (c Change) Excerpts(width int) (before, after string) {
	same := 0
	for same < min(len(c.Before), len(c.After)) && c.Before[same] == c.After[same] {
		same++
	}
	start := 0
	if same > width/2 && max(len(c.Before), len(c.After)) > width {
		start = same - min(width/4, 60)
	}
	excerpt := func(side []byte) string {
		end := min(start+width, len(side))
		// A cut may fall inside a character.
		text := string(bytes.ToValidUTF8(side[start:end], nil))
		if start > 0 {
			text = "…" + text
		}
		if end < len(side) {
			text += "…"
		}
		return text
	}
	return excerpt(c.Before), excerpt(c.After)
}

// Values returns how two JSON values differ, member by member and item by item.
func Values(before, after []byte) []Change {
	return new(differ).run(before, after)
}

// Redacted is like Values, for values that redaction has been through. What may have changed unseen comes last.
func Redacted(before, after []byte) []Change {
	return (&differ{redacted: true}).run(before, after)
}

type differ struct {
	redacted        bool
	changed, masked []Change
	omitted         int
}

func (d *differ) run(before, after []byte) []Change {
	d.compare("", storage.Canonical(before), storage.Canonical(after), maxDiffDepth)
	all := append(append([]Change{}, d.changed...), d.masked...)
	if d.omitted > 0 {
		all[len(all)-1].More = d.omitted
	}
	return FirstChanges(all, maxChanges)
}

func (d *differ) add(list *[]Change, c Change) {
	if len(*list) == maxChanges {
		d.omitted++
		return
	}
	*list = append(*list, c)
}

// compare takes canonical values.
func (d *differ) compare(path string, before, after []byte, depth int) {
	equal := bytes.Equal(before, after)
	switch kind := rawjson.Kind(before); {
	case equal && (!d.redacted || !storage.IsObscured(before)):
	case depth > 0 && kind == '{' && rawjson.Kind(after) == kind:
		d.compareObjects(path, before, after, depth-1)
	case equal:
		d.add(&d.masked, Change{Path: path, Before: before, After: after, Masked: true})
	case depth > 0 && kind == '[' && rawjson.Kind(after) == kind:
		d.compareArrays(path, before, after, depth-1)
	default:
		d.add(&d.changed, Change{Path: path, Before: before, After: after})
	}
}

func (d *differ) compareObjects(path string, before, after []byte, depth int) {
	older, _ := rawjson.ParseObject(before)
	newer, _ := rawjson.ParseObject(after)
	if path != "" {
		path += "."
	}
	unmatched := make(map[string][]byte, len(newer.Members))
	for _, m := range newer.Members {
		unmatched[string(m.Name)] = m.Value
	}
	for _, m := range older.Members {
		d.compare(path+storage.RowText(string(m.Name)), m.Value, unmatched[string(m.Name)], depth)
		delete(unmatched, string(m.Name))
	}
	for _, m := range newer.Members {
		d.compare(path+storage.RowText(string(m.Name)), nil, unmatched[string(m.Name)], depth)
	}
}

// compareArrays lines up the items that both lists begin and end with, so that one item put in or taken out does not
// make all later ones differ.
func (d *differ) compareArrays(path string, before, after []byte, depth int) {
	older, _ := rawjson.ParseArray(before)
	newer, _ := rawjson.ParseArray(after)
	shorter, head, tail := min(len(older), len(newer)), 0, 0
	for head < shorter && bytes.Equal(older[head], newer[head]) {
		head++
	}
	for head+tail < shorter && bytes.Equal(older[len(older)-1-tail], newer[len(newer)-1-tail]) {
		tail++
	}
	item := func(items [][]byte, i int) []byte {
		if i < len(items)-tail {
			return items[i]
		}
		return nil
	}
	longer := max(len(older), len(newer))
	for i := range longer - tail {
		d.compare(fmt.Sprintf("%s[%d]", path, i), item(older, i), item(newer, i), depth)
	}
	for i := len(newer) - tail; i < len(newer); i++ {
		d.compare(fmt.Sprintf("%s[%d]", path, i), newer[i], newer[i], depth)
	}
}

var itemPlaces = regexp.MustCompile(`\[\d+\]`)

// Argument is the path without the places of items, or empty if the change may be none.
func (c Change) Argument() string {
	if c.Masked {
		return ""
	}
	return itemPlaces.ReplaceAllString(c.Path, "")
}
