package rawjson

// MaxMembers is where [Crowded] begins.
const MaxMembers = 100_000

// Crowded reports whether splitting raw could take many times its size in memory: whether it is an array, or has
// an object in its first four levels, with more than MaxMembers entries. Check what strangers send with it.
func Crowded(raw []byte) bool {
	const levels = 4
	if len(raw) < 2*MaxMembers {
		return false
	}
	d := NewDecoder(raw)
	defer d.Release()
	for {
		var err error
		depth := d.StackDepth()
		if kind := d.PeekKind(); depth == levels && kind != '}' && kind != ']' {
			err = d.SkipValue()
		} else {
			_, err = d.ReadToken()
		}
		if depth = d.StackDepth(); err != nil || depth == 0 {
			return false
		}
		// In an object, names and values both count.
		if kind, tokens := d.StackIndex(depth); kind == '{' && tokens > 2*MaxMembers || depth == 1 && kind == '[' && tokens > MaxMembers {
			return true
		}
	}
}
