package payload

import (
	"bytes"
	"slices"
	"sync"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/redact/scan"
)

// Most of a large payload is cut in the end, and need not be scanned. This file drops the surplus
// entries of its lists and objects beforehand, and text.go leaves out the far ends of its strings.

// IsLarge reports whether a payload or a string of that size is scanned only in part.
func (l Limits) IsLarge(size int) bool { return l.String > 0 && size-scan.Margin > l.String }

// minTrimmed is how many entries stay whatever the limit, since a column's name may be any member of its description.
const minTrimmed = 100

// Trim drops entries that [Cut] would drop, also in the JSON that a large string holds. It leaves one too many, and no
// mark, so that the scan sees only real entries. It returns the limits to cut with afterwards. Invalid JSON stays as it is.
func (r *Redactor) Trim(raw []byte, l Limits) ([]byte, Limits) {
	t := trimmer{document: open(raw), limits: l, buffer: r.bufferFor(raw)}
	if t.value() != nil || !t.Done() {
		return raw, l
	}
	return scan.Apply(raw, t.edits), t.limits
}

type trimmer struct {
	*document
	limits Limits
	edits  []scan.Edit
	// buffer takes the text of a string. It is nil for the JSON in a string, whose own strings are cut as text.
	buffer *[]byte
}

func (t *trimmer) value() error {
	switch kind := t.Peek(); {
	case kind == '{' || kind == '[':
		return t.container(kind == '{')
	case kind == '"' && t.buffer != nil && opensContainer(t.raw[t.Start()+1:]):
		return t.string()
	}
	_, err := t.Next()
	return err
}

// opensContainer reports whether the spelling of a string starts as an object or an array does.
func opensContainer(spelled []byte) bool {
	for len(spelled) > 1 && (spelled[0] == ' ' || spelled[0] == '\\' && spelled[1] == 'n') {
		spelled = bytes.TrimPrefix(spelled, []byte(`\`))[1:]
	}
	return len(spelled) > 0 && (spelled[0] == '{' || spelled[0] == '[')
}

func (t *trimmer) string() error {
	start := t.Start()
	var text []byte
	if t.raw[start+1] == '[' {
		quoted, err := t.Next()
		if err != nil || !t.limits.IsLarge(len(quoted)) {
			return err
		}
		spelled := quoted[1 : len(quoted)-1]
		if list := t.firstItems(spelled); list != nil {
			t.replaceString(start, list)
			return nil
		}
		text = rawjson.AppendUnescaped((*t.buffer)[:0], spelled)
	} else {
		var err error
		if text, _, err = t.Text(t.buffer); err != nil {
			return err
		}
	}
	inner := trimmer{document: open(text), limits: t.limits}
	if t.limits.IsLarge(len(text)) && inner.value() == nil && inner.Done() && len(inner.edits) > 0 {
		t.replaceString(start, scan.Apply(text, inner.edits))
	}
	return nil
}

func (t *trimmer) replaceString(start int, text []byte) {
	t.edits = append(t.edits, scan.Edit{Start: start, End: t.Offset(), Text: string(rawjson.Quote(string(text)))})
	t.limits.inStrings = true
}

// firstItems returns the trimmed list that a string holds, if the start of the string is enough to tell. Nothing
// can follow the items of a list that is the whole text, so the rest need not even be decoded.
func (t *trimmer) firstItems(spelled []byte) []byte {
	size := 2 * (t.limits.String + scan.Margin)
	if len(spelled) < 2*size || !bytes.HasSuffix(spelled, []byte("]")) {
		return nil
	}
	list := trimmer{document: open(rawjson.AppendUnescaped((*t.buffer)[:0], spelled[:size])), limits: t.limits}
	err := list.Delimiter()
	for n := 0; err == nil && n <= t.lastKept(); n++ {
		err = list.value()
	}
	if err != nil {
		return nil
	}
	end := list.Offset()
	for err == nil && list.More() {
		_, err = list.Next()
	}
	// A list that ends early, or is damaged early, is a part of a text.
	if err == nil || !t.limits.IsLarge(list.Start()) || list.Offset() == end {
		return nil
	}
	return scan.Apply(list.raw, append(list.edits, scan.Edit{Start: end, End: len(list.raw), Text: "]"}))
}

// lastKept returns the index of the last entry that is scanned.
func (t *trimmer) lastKept() int { return max(t.limits.Items, minTrimmed) }

func (t *trimmer) container(isObject bool) error {
	err := t.Delimiter()
	for n := 0; err == nil && t.More(); n++ {
		from, keep := t.Offset(), n <= t.lastKept()
		if isObject {
			name, err := t.Next()
			if err != nil {
				return err
			}
			// The names of a table's columns may come after any number of other members.
			keep = keep || canLabel(unquote(name))
		}
		if keep {
			err = t.value()
			continue
		}
		_, err = t.Next()
		if last := len(t.edits) - 1; last >= 0 && t.edits[last].End == from && t.edits[last].Text == "" {
			t.edits[last].End = t.Offset()
		} else {
			t.edits = append(t.edits, scan.Edit{Start: from, End: t.Offset()})
		}
	}
	if err != nil {
		return err
	}
	return t.Delimiter()
}

// canLabel reports whether a member of that name can say that another value is a secret.
func canLabel(name []byte) bool {
	return scan.RoleOf(name) != scan.NoRole || slices.Contains(columnKeys, string(name))
}

// largeBuffers are too large for each Redactor to keep one, and slow to get anew from the system.
var largeBuffers = sync.Pool{New: func() any { return new([]byte) }}

// bufferFor returns the buffer for the strings of a payload, with room for any of them.
func (r *Redactor) bufferFor(raw []byte) *[]byte {
	if len(raw) > max(maxKeptBuffer, cap(r.buffers[0])) {
		if r.buffers[0] = *largeBuffers.Get().(*[]byte); cap(r.buffers[0]) < len(raw) {
			r.buffers[0] = make([]byte, 0, len(raw))
		}
	}
	return &r.buffers[0]
}
