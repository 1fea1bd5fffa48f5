package rawjson

// Scalars reads the members or items that come next, for as long as each is a string without escapes or a number,
// under a name without escapes, and take returns true. It returns how many it read. Most of JSON is such
// entries, and this spares them the state that the other methods keep for each token.
//
// The function gets the name, which for an item is nil, and the range of the value. It must not use the Reader.
func (r *Reader) Scalars(take func(name []byte, start, end int) bool) (taken int) {
	if r.place != atName && r.place != atItem || r.kind == 0 {
		return 0
	}
	raw, last := r.raw, 0
	for i := r.next; ; i = spaceEnd(raw, last+1) {
		var name []byte
		if r.place == atName {
			if byteAt(raw, i) != '"' {
				break
			}
			// Names are short and repeat, which makes a loop over their bytes the quicker.
			end := i + 1
			for uint(end) < uint(len(raw)) && plainBytes[raw[end]] {
				end++
			}
			if byteAt(raw, end) != '"' || byteAt(raw, end+1) != ':' {
				break
			}
			name, i = raw[i+1:end], spaceEnd(raw, end+2)
		}
		end, ok := 0, false
		if byteAt(raw, i) == '"' {
			end = plainEnd(raw, i+1) + 1
			ok = byteAt(raw, end-1) == '"'
		} else {
			end, ok = numberEnd(raw, i)
		}
		if !ok || !take(name, i, end) {
			break
		}
		if taken, last = taken+1, end; byteAt(raw, last) != ',' {
			break
		}
	}
	if taken > 0 {
		if r.place == atName {
			r.place = atValue
		}
		r.advance(last)
	}
	return taken
}
