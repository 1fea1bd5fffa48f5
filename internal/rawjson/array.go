package rawjson

import (
	"bytes"
)

// ParseArray returns the items of raw, or false if it is not a valid JSON array.
func ParseArray(raw []byte) ([][]byte, bool) { return ParseArrayWithin(raw, len(raw)) }

// ParseArrayWithin is like ParseArray, and refuses an array with more than limit items.
func ParseArrayWithin(raw []byte, limit int) ([][]byte, bool) {
	if Kind(raw) != '[' {
		return nil, false
	}
	r := NewReader(raw)
	if r.Delimiter() != nil {
		return nil, false
	}
	var items [][]byte
	for r.More() {
		item, err := r.Next()
		if err != nil || len(items) == limit {
			return nil, false
		}
		items = append(items, item)
	}
	if r.Delimiter() != nil || !r.Done() {
		return nil, false
	}
	return items, true
}

// Objects returns the items of an array as objects, in one pass. Any other item is the zero Object.
func Objects(raw []byte) []Object { return parseObjects(raw, 0) }

// Array joins items into a JSON array.
func Array(items ...[]byte) []byte {
	return concat([]byte("["), bytes.Join(items, []byte(",")), []byte("]"))
}

// ArrayWriter writes an array item by item, so that the items need not all be held.
type ArrayWriter struct {
	buf     []byte
	started bool
}

// NewArrayWriter begins an array after the text before, in a buffer with room for size bytes.
func NewArrayWriter(before []byte, size int) *ArrayWriter {
	return &ArrayWriter{buf: append(append(make([]byte, 0, size), before...), '[')}
}

// Add adds an item, unless that is empty.
func (w *ArrayWriter) Add(item []byte) {
	if len(item) == 0 {
		return
	}
	if w.started {
		w.buf = append(w.buf, ',')
	}
	w.buf, w.started = append(w.buf, item...), true
}

// Close ends the array, and returns all of the text.
func (w *ArrayWriter) Close() []byte { return append(w.buf, ']') }

// Prepend returns a copy of a valid array or object with entry first in it, without parsing the rest.
// An object's entry is a name, a colon and a value.
func Prepend(container, entry []byte) []byte {
	return Object{Raw: container}.Apply(prepend(container, 0, entry))
}

// Append is like Prepend, and puts entry last.
func Append(container, entry []byte) []byte {
	head := bytes.TrimRight(container[:bytes.LastIndexAny(container, "]}")], whitespace)
	separator := comma
	if last := head[len(head)-1]; last == '[' || last == '{' {
		separator = nil
	}
	return concat(head, separator, entry, container[len(head):])
}
