package rawjson

import (
	"errors"

	"github.com/go-json-experiment/json/jsontext"
)

// ErrSyntax is the only error of a [Reader]. It does not quote the text.
var ErrSyntax = errors.New("not valid JSON")

// maxDepth is how many containers may be open, as in jsontext.
const maxDepth = 10_000

// Reader reads JSON text in place. It accepts what a [Lenient] jsontext.Decoder does, and FuzzReader holds it
// to that. It is faster, since it needs no buffer, keeps no names and reads strings 8 bytes at a time.
// After an error, every call fails.
type Reader struct {
	raw []byte
	// end is behind the token that was read last, and next is where the following one starts, or the fault.
	end, next int
	kind      jsontext.Kind
	place     place
	// objects has a bit for each open container, which is set for an object. The innermost is the lowest.
	// outer holds its earlier values, one for every 64 levels.
	objects uint64
	outer   []uint64
	depth   int
}

// place is what the next token is a part of.
type place uint8

const (
	atTop place = iota
	atItem
	atName
	atValue
)

// By place, what stands behind a token, and the place after that.
var (
	separators = [4]byte{atItem: ',', atName: ':', atValue: ','}
	following  = [4]place{atItem: atItem, atName: atValue, atValue: atName}
)

// NewReader returns a Reader of raw, which may hold several values.
func NewReader(raw []byte) Reader {
	r := Reader{raw: raw}
	r.look(0)
	return r
}

// Peek returns the kind of the next token, or 0 at a fault or at the end.
func (r *Reader) Peek() jsontext.Kind { return r.kind }

// More reports whether the open container has not come to its end. At a fault it has not, so that the next read fails.
func (r *Reader) More() bool { return r.kind != '}' && r.kind != ']' }

// Start returns where the next token starts. After an error, that is how far the text was read.
func (r *Reader) Start() int { return r.next }

// Offset returns where the last token ends.
func (r *Reader) Offset() int { return r.end }

// Done reports whether only whitespace is left, and no container is open.
func (r *Reader) Done() bool { return r.depth == 0 && spaceEnd(r.raw, r.end) == len(r.raw) }

// Next reads one value, or one name, as a slice of the text.
func (r *Reader) Next() ([]byte, error) {
	start := r.next
	var end int
	var ok bool
	switch {
	case r.kind == '"':
		end, ok = stringEnd(r.raw, start+1)
	case r.kind == 0 || r.place == atName:
		end = start
	case r.kind == '0':
		end, ok = numberEnd(r.raw, start)
	default:
		end, ok = valueEnd(r.raw, start, maxDepth-r.depth)
	}
	if !ok {
		return nil, r.fail(end)
	}
	r.advance(end)
	return r.raw[start:end], nil
}

// Text reads a string or a name, and returns its text. If that has escapes, it is decoded into *buffer, which grows
// as needed. Otherwise it is a slice of the input. Lone surrogates become U+FFFD, and invalid UTF-8 stays.
func (r *Reader) Text(buffer *[]byte) (text []byte, escaped bool, err error) {
	if r.kind != '"' {
		return nil, false, r.fail(r.next)
	}
	raw, start := r.raw, r.next+1
	end := plainEnd(raw, start)
	if end < len(raw) && raw[end] == '"' {
		r.advance(end + 1)
		return raw[start:end], false, nil
	}
	var ok bool
	if *buffer, end, ok = decodeString(append((*buffer)[:0], raw[start:end]...), raw, end); !ok {
		return nil, false, r.fail(end)
	}
	r.advance(end)
	return *buffer, true, nil
}

// Delimiter reads a bracket or a brace.
func (r *Reader) Delimiter() error {
	switch kind := r.kind; {
	case (kind == '{' || kind == '[') && r.place != atName && r.depth < maxDepth:
		if r.depth++; r.depth%64 == 0 {
			r.outer = append(r.outer, r.objects)
		}
		if r.objects, r.place = r.objects<<1, atItem; kind == '{' {
			r.objects, r.place = r.objects|1, atName
		}
		r.end = r.next + 1
		r.look(r.end)
	case kind == '}' && r.place == atName, kind == ']' && r.place == atItem:
		if r.objects >>= 1; r.depth%64 == 0 {
			r.objects, r.outer = r.outer[len(r.outer)-1], r.outer[:len(r.outer)-1]
		}
		switch r.depth--; {
		case r.depth == 0:
			r.place = atTop
		case r.objects&1 != 0:
			r.place = atValue
		default:
			r.place = atItem
		}
		r.advance(r.next + 1)
	default:
		return r.fail(r.next)
	}
	return nil
}

// advance steps from the end of a name or a value, over the colon or comma, to the next token.
func (r *Reader) advance(end int) {
	r.end = end
	if r.place == atTop {
		r.look(end)
		return
	}
	separator := separators[r.place]
	r.place = following[r.place]
	raw := r.raw
	// Most JSON has no whitespace.
	if next := end + 1; uint(next) < uint(len(raw)) && raw[end] == separator {
		if kind := kinds[raw[next]]; kind != 0 && kind != '}' && kind != ']' {
			r.next, r.kind = next, kind
			return
		}
	}
	i := spaceEnd(raw, end)
	r.next, r.kind = i, 0
	switch c := byteAt(raw, i); {
	case c == separator:
		next := spaceEnd(raw, i+1)
		if kind := kinds[byteAt(raw, next)]; separator == ':' || kind != '}' && kind != ']' {
			r.next, r.kind = next, kind
		}
	case separator == ',' && (c == '}' || c == ']'):
		r.kind = jsontext.Kind(c)
	}
}

// look finds the token that stands at i with no separator before it.
func (r *Reader) look(i int) {
	r.next = spaceEnd(r.raw, i)
	r.kind = kinds[byteAt(r.raw, r.next)]
}

func (r *Reader) fail(at int) error {
	r.next, r.kind = at, 0
	return ErrSyntax
}

// kinds holds the kind of token that each byte starts.
var kinds = func() (kinds [256]jsontext.Kind) {
	for _, c := range []byte(`{}[]"tfn`) {
		kinds[c] = jsontext.Kind(c)
	}
	for _, c := range []byte("-0123456789") {
		kinds[c] = '0'
	}
	return kinds
}()
