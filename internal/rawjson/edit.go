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
	return Edit{start: m.valueOffset, end: m.end(), text: value}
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

// Remove returns the edits that take out the members that match. All other text stays as it is.
func (o Object) Remove(match func(Member) bool) (edits []Edit) {
	// A member goes with the comma before it, or with the one behind it if no member has been kept yet.
	kept := false
	for i, m := range o.Members {
		switch {
		case !match(m):
			kept = true
		case kept:
			edits = append(edits, Edit{start: o.Members[i-1].end(), end: m.end()})
		case i+1 < len(o.Members):
			edits = append(edits, Edit{start: m.nameOffset, end: o.Members[i+1].nameOffset})
		default:
			edits = append(edits, Edit{start: m.nameOffset, end: m.end()})
		}
	}
	return edits
}

// Pieces is a text in parts.
type Pieces [][]byte

// Bytes returns the whole text, which is a copy unless there is only one piece. Without pieces it is nil.
func (p Pieces) Bytes() []byte {
	switch len(p) {
	case 0:
		return nil
	case 1:
		return p[0]
	}
	return concat(p...)
}

// Len returns the size of the whole text.
func (p Pieces) Len() (size int) {
	for _, piece := range p {
		size += len(piece)
	}
	return size
}

// Is reports whether p is text in one piece, as it is if no edit was made.
func (p Pieces) Is(text []byte) bool { return len(p) == 1 && bytes.Equal(p[0], text) }

// Splice returns the object's text with the edits made, and copies none of it.
// They must not overlap, and must come from this object or from those that were reached through it.
func (o Object) Splice(edits ...Edit) Pieces {
	edits = slices.DeleteFunc(edits, func(e Edit) bool { return e.end == 0 })
	slices.SortStableFunc(edits, func(a, b Edit) int { return a.start - b.start })
	pieces, done := make(Pieces, 0, 3*len(edits)+1), 0
	for _, e := range edits {
		pieces = append(pieces, o.Raw[done:e.start-o.offset], e.text, e.suffix)
		done = e.end - o.offset
	}
	return append(pieces, o.Raw[done:])
}

// Apply is Splice in one piece. It returns Raw if the edits change nothing.
func (o Object) Apply(edits ...Edit) []byte { return o.Splice(edits...).Bytes() }
