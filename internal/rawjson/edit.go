package rawjson

import (
	"bytes"
	"slices"
)

// Edit is a change at a place that the decoder found. [Object.Apply] carries it out. The zero Edit changes nothing.
type Edit struct {
	start, end   int
	text, suffix []byte
}

// Replace returns the edit that replaces the value of name, if there is one.
func (o Object) Replace(name string, value []byte) Edit {
	m := o.member(name)
	if m == nil {
		return Edit{}
	}
	return Edit{start: m.valueOffset, end: m.valueOffset + len(m.Value), text: value}
}

// PrependTo returns the edit that puts entry first in the value of name, if that is an array or object.
func (o Object) PrependTo(name string, entry []byte) Edit {
	m := o.member(name)
	if m == nil || Kind(m.Value) != '[' && Kind(m.Value) != '{' {
		return Edit{}
	}
	edit := Edit{start: m.valueOffset + 1, end: m.valueOffset + 1, text: entry}
	if len(bytes.TrimLeft(m.Value[1:], whitespace)) > 1 {
		edit.suffix = comma
	}
	return edit
}

// AppendTo is like PrependTo, and puts entry last.
func (o Object) AppendTo(name string, entry []byte) Edit {
	m := o.member(name)
	if m == nil || Kind(m.Value) != '[' && Kind(m.Value) != '{' {
		return Edit{}
	}
	return appending(m.Value, m.valueOffset, entry)
}

func appending(container []byte, offset int, entry []byte) Edit {
	head := bytes.TrimRight(container[:bytes.LastIndexAny(container, "]}")], whitespace)
	edit := Edit{start: offset + len(head), end: offset + len(head), suffix: entry}
	if last := head[len(head)-1]; last != '[' && last != '{' {
		edit.text = comma
	}
	return edit
}

var comma = []byte(",")

// Apply returns the object's text with the edits made, in one copy, or Raw if they change nothing.
// They must not overlap, and must come from this object or from those that were reached through it.
func (o Object) Apply(edits ...Edit) []byte {
	edits = slices.DeleteFunc(edits, func(e Edit) bool { return e.end == 0 })
	if len(edits) == 0 {
		return o.Raw
	}
	slices.SortStableFunc(edits, func(a, b Edit) int { return a.start - b.start })
	parts, done := make([][]byte, 0, 8), 0
	for _, e := range edits {
		parts = append(parts, o.Raw[done:e.start-o.offset], e.text, e.suffix)
		done = e.end - o.offset
	}
	return concat(append(parts, o.Raw[done:])...)
}
