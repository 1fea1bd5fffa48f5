package rawjson

import (
	"bytes"
	"slices"
)

// ParseArray returns the items of raw, or false if it is not a valid JSON array.
func ParseArray(raw []byte) ([][]byte, bool) {
	if Kind(raw) != '[' {
		return nil, false
	}
	d := NewDecoder(raw)
	defer d.Release()
	if _, err := d.ReadToken(); err != nil {
		return nil, false
	}
	var items [][]byte
	for d.PeekKind() != ']' {
		item, err := d.Next()
		if err != nil {
			return nil, false
		}
		items = append(items, item)
	}
	if !d.closes() {
		return nil, false
	}
	return items, true
}

// Objects returns the items of an array as objects, in one pass. Any other item is the zero Object.
func Objects(raw []byte) []Object {
	if Kind(raw) != '[' {
		return nil
	}
	d := NewDecoder(raw)
	defer d.Release()
	var objects []Object
	_, err := d.ReadToken()
	for err == nil && d.PeekKind() != ']' {
		var object Object
		if d.PeekKind() == '{' {
			object, err = d.object()
		} else {
			err = d.SkipValue()
		}
		objects = append(objects, object)
	}
	if err != nil || !d.closes() {
		return nil
	}
	return objects
}

// Array joins items into a JSON array.
func Array(items ...[]byte) []byte {
	return concat([]byte("["), bytes.Join(items, []byte(",")), []byte("]"))
}

// Prepend returns a copy of a valid array or object with entry first in it, without parsing the rest.
// An object's entry is a name, a colon and a value.
func Prepend(container, entry []byte) []byte {
	return PrependAll(container, Insert{container, entry})
}

// Insert is an entry for an array or object.
type Insert struct{ Container, Entry []byte }

// PrependAll does Prepend, in one copy, for containers that this package found in outer.
func PrependAll(outer []byte, inserts ...Insert) []byte {
	slices.SortFunc(inserts, func(a, b Insert) int { return cap(b.Container) - cap(a.Container) })
	parts, done := make([][]byte, 0, 3*len(inserts)+1), 0
	for _, in := range inserts {
		open := cap(outer) - cap(in.Container) + bytes.IndexAny(in.Container, "[{") + 1
		parts = append(parts, outer[done:open], in.Entry)
		if next := bytes.TrimLeft(outer[open:], whitespace)[0]; next != ']' && next != '}' {
			parts = append(parts, []byte(","))
		}
		done = open
	}
	return concat(append(parts, outer[done:])...)
}

// Append is like Prepend, and puts entry last.
func Append(container, entry []byte) []byte {
	head := bytes.TrimRight(container[:bytes.LastIndexAny(container, "]}")], whitespace)
	comma := []byte(",")
	if last := head[len(head)-1]; last == '[' || last == '{' {
		comma = nil
	}
	return concat(head, comma, entry, container[len(head):])
}
