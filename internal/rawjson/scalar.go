package rawjson

// Most of JSON is entries whose value is a number or a string without escapes. A caller that reads
// a run of them with these functions spares each the state that a [Reader] keeps for every token.

// ScalarAt returns the range of such a value at i, or after the whitespace there. It is empty for any other.
func ScalarAt(raw []byte, i int) (start, end int) {
	start = spaceEnd(raw, i)
	if byteAt(raw, start) == '"' {
		if end = plainEnd(raw, start+1); byteAt(raw, end) == '"' {
			return start, end + 1
		}
	} else if end, ok := numberEnd(raw, start); ok {
		return start, end
	}
	return start, start
}

// NextEntry returns where the entry after the comma at i starts, or the end of raw if no comma is there.
func NextEntry(raw []byte, i int) int {
	if byteAt(raw, i) != ',' {
		return len(raw)
	}
	return spaceEnd(raw, i+1)
}

// SkipEntries goes on after the entries that the caller has read, from Start up to the end of a value.
func (r *Reader) SkipEntries(end int) {
	if r.place == atName {
		r.place = atValue
	}
	r.advance(end)
}
