package rawjson

import "errors"

const (
	// MaxMembers is the most entries that [TooManyMembers] allows.
	MaxMembers = 100_000
	// limitedLevels is how deep that limit holds. Nothing splits what lies deeper.
	limitedLevels = 4
	// Shorter text cannot break the limit, since an entry takes at least two bytes.
	minSizeOverLimit = 2 * MaxMembers
)

var errTooManyMembers = errors.New("too many members")

// TooManyMembers reports whether splitting raw could take many times its size in memory: whether it is an array, or has
// an object in its first four levels, with more than MaxMembers entries. Check what strangers send with it.
func TooManyMembers(raw []byte) bool {
	if len(raw) < minSizeOverLimit {
		return false
	}
	r := NewReader(raw)
	return errors.Is(r.skipWithinLimit(), errTooManyMembers)
}

// skipWithinLimit skips the next value, and counts the entries of its outer levels on the way.
func (r *Reader) skipWithinLimit() error {
	kind := r.Peek()
	if kind != '{' && kind != '[' || r.depth >= limitedLevels {
		_, err := r.Next()
		return err
	}
	err := r.Delimiter()
	for entries := 1; err == nil && r.More(); entries++ {
		if kind == '{' {
			_, err = r.Next()
		}
		if err == nil {
			err = r.skipWithinLimit()
		}
		if err == nil && r.overLimit(entries) {
			return errTooManyMembers
		}
	}
	if err != nil {
		return err
	}
	return r.Delimiter()
}

// overLimit reports whether that many entries are too many for the array or object that r is in.
func (r *Reader) overLimit(entries int) bool {
	return entries > MaxMembers && (r.depth == 1 || r.place == atName && r.depth <= limitedLevels)
}
