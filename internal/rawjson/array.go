package rawjson

import (
	"bytes"
)

// ParseArray returns the items of raw, or false if it is not a valid JSON array.
func ParseArray(raw []byte) ([][]byte, bool) { return ParseArrayWithin(raw, len(raw)) }

// ParseArrayWithin is like ParseArray, and refuses an array with more than limit items.
func ParseArrayWithin(raw []byte, limit int) ([][]byte, bool) {
	s := newSplitter(raw, 0, false)
	return readItems(&s, limit, s.Next)
}

// readItems reads a text that is one array, of at most limit items.
func readItems[T any](s *splitter, limit int, read func() (T, error)) (items []T, ok bool) {
	if s.Peek() != '[' || s.Delimiter() != nil {
		return nil, false
	}
	for s.More() {
		item, err := read()
		if err != nil || len(items) == limit {
			return nil, false
		}
		items = append(items, item)
	}
	if s.Delimiter() != nil || !s.Done() {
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

// Append returns a copy of a valid array or object with entry last in it, without parsing the rest.
// An object's entry is a name, a colon and a value.
func Append(container, entry []byte) []byte {
	return Object{Raw: container}.Apply(appending(container, 0, entry))
}
