package payload

import (
	"bytes"
	"slices"
	"sort"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/redact/scan"
)

// The marks that AgentCat's SDKs leave where they cut.
const (
	ellipsis  = "..."
	cutObject = "[Object]"
	cutArray  = "[Array]"
	cutItems  = "[MaxProperties ~]"
)

// MinString is the least that a string is shortened to. It has room for any mask.
const MinString = 64

// Limits bound a JSON value.
type Limits struct {
	// String counts the bytes of a decoded string or key, the ellipsis included.
	String int
	// Depth counts containers, the outermost being the first.
	Depth int
	// Items counts the members of one container, without the one that marks the cut.
	Items int

	// nested is set for the JSON that a string holds. Its own strings are cut as text, which bounds the work.
	nested bool
	// inStrings is set once Trim has dropped entries in a string. That is then cut as JSON, however short it has become.
	inStrings bool
}

// Within reports whether none of l exceeds its counterpart.
func (l Limits) Within(bound Limits) bool {
	return !bound.inStrings && l.String <= bound.String && l.Depth <= bound.Depth && l.Items <= bound.Items
}

// CutText shortens text to at most n characters, the ellipsis included.
func CutText(text string, n int) string {
	if len(text) <= n {
		return text
	}
	count, keep := 0, 0
	for i := range text {
		if count == n-len(ellipsis) {
			keep = i
		}
		if count++; count > n {
			return text[:scan.CutPoint([]byte(text), keep)] + ellipsis
		}
	}
	return text
}

// Cut returns valid JSON within the limits. If raw is within them, that is raw itself.
// JSON in a string that is too long is shortened as JSON, so that it stays valid too.
func Cut(raw []byte, l Limits) []byte {
	return scan.Apply(raw, survey(raw, l).edits)
}

// cutter is one pass over valid JSON.
type cutter struct {
	*document
	limits Limits
	edits  []scan.Edit
	// long holds the sizes of the strings that are left and could be shorter.
	long []stringSize
	// buffer holds the text of the latest string that had escapes.
	buffer []byte
	// invalid is set if the text is not one JSON value after all.
	invalid bool
}

type stringSize struct{ decoded, spelled int }

func survey(raw []byte, l Limits) *cutter {
	c := &cutter{document: open(raw), limits: l}
	if c.invalid = c.value(1) != nil || !c.Done(); c.invalid {
		c.edits = []scan.Edit{{End: len(raw), Text: "null"}}
	}
	return c
}

func (c *cutter) value(depth int) error {
	kind := c.Peek()
	if (kind == '{' || kind == '[') && depth <= c.limits.Depth {
		return c.container(kind == '{', depth)
	}
	if start := c.Start(); kind == '"' {
		text, _, err := c.Text(&c.buffer)
		if s := (span{start, c.Offset()}); err == nil && s.end-s.start > MinString {
			c.string(s, text)
		}
		return err
	}
	s, err := c.next()
	switch {
	case err != nil:
	case kind == '{':
		c.replace(s, `"`+cutObject+`"`)
	case kind == '[':
		c.replace(s, `"`+cutArray+`"`)
	case s.end-s.start > c.limits.String:
		c.replace(s, `"`+ellipsis+`"`) // a part of a number would be another number
	}
	return err
}

func (c *cutter) string(s span, text []byte) {
	fits := len(text) <= c.limits.String
	if kind := rawjson.Kind(text); (!fits || c.limits.inStrings) && !c.limits.nested && (kind == '{' || kind == '[') {
		if shrunk := cutNested(text, c.limits); shrunk != nil && !bytes.Equal(shrunk, text) {
			c.replace(s, string(rawjson.Quote(string(shrunk))))
			return
		}
	}
	if fits {
		c.long = append(c.long, stringSize{len(text), s.end - s.start - 2})
		return
	}
	c.edits = append(c.edits, scan.Edit{Start: scan.CutPoint(text, c.limits.String-len(ellipsis)), End: len(text), Text: ellipsis})
	intoString(c.edits[len(c.edits)-1:], text, c.document, s)
}

// cutNested returns the JSON in a string within the limits, or nil if it is not valid or cannot fit.
func cutNested(text []byte, l Limits) []byte {
	l.nested = true
	c := survey(text, l)
	if c.invalid {
		return nil
	}
	return Shrink(scan.Apply(text, c.edits), l.String, l)
}

func (c *cutter) container(isObject bool, depth int) error {
	_, err := c.delimiter()
	more := func() bool { return err == nil && c.More() }
	for n := 0; n < c.limits.Items && more(); n++ {
		if err = c.value(depth + 1); isObject && err == nil {
			err = c.value(depth + 1)
		}
	}
	rest := span{start: c.Offset()}
	for more() {
		_, err = c.next()
		rest.end = c.Offset()
	}
	if err != nil {
		return err
	}
	if rest.end > 0 && isObject {
		c.replace(rest, `,"`+ellipsis+`":"`+cutItems+`"`)
	} else if rest.end > 0 {
		c.replace(rest, `,"`+cutItems+`"`)
	}
	_, err = c.delimiter()
	return err
}

func (c *cutter) replace(s span, text string) {
	if string(c.at(s)) != text {
		c.edits = append(c.edits, scan.Edit{Start: s.start, End: s.end, Text: text})
	}
}

// Shrink returns valid JSON of at most size bytes, or nil if not even its outline fits. Raw is within l.
// It shortens the longest strings first, then the longest lists, and gives up depth last.
func Shrink(raw []byte, size int, l Limits) []byte {
	const minItems = 4
	if len(raw) <= size {
		return raw
	}
	raw = rawjson.Compact(raw)
	for len(raw) > size {
		if shrunk := shrinkStrings(raw, size, l); shrunk != nil {
			return shrunk
		}
		switch {
		case l.Items > minItems:
			l.Items = max(minItems, min(l.Items, size)*2/3)
		case l.Depth > 1:
			l.Depth = min(l.Depth-1, max(8, l.Depth/2))
		default:
			return nil
		}
		raw = Cut(raw, l)
	}
	return raw
}

// shrinkStrings cuts strings at the greatest length with which raw fits, or returns nil if there is none.
func shrinkStrings(raw []byte, size int, l Limits) []byte {
	for len(raw) > size {
		long := survey(raw, l).long
		// Escapes are taken to be spread evenly. Where they are not, another round follows.
		enough := func(length int) bool {
			saved := 0
			for _, s := range long {
				saved += max(0, s.decoded-length) * s.spelled / max(1, s.decoded)
			}
			return len(raw)-saved <= size
		}
		if l.String == MinString || !enough(MinString) {
			return nil
		}
		upper := min(l.String-1, len(raw))
		l.String = MinString + sort.Search(upper-MinString, func(n int) bool { return !enough(MinString + n + 1) })
		raw = Cut(raw, l)
	}
	return raw
}

// Bounds on an error, as in AgentCat's SDKs.
const (
	MaxMessage = 2048
	maxFrames  = 50
)

// CutError shortens an error's message, and keeps both ends of a deep stack.
func CutError(raw []byte) []byte {
	object, _ := rawjson.ParseObject(raw)
	message := object.String("message")
	if short := CutText(message, MaxMessage); short != message {
		raw = object.With("message", rawjson.Quote(short))
	}
	return CutStack(raw)
}

// CutStack keeps both ends of an error's deep stack.
func CutStack(raw []byte) []byte {
	object, _ := rawjson.ParseObject(raw)
	if frames, _ := rawjson.ParseArray(object.Get("frames")); len(frames) > maxFrames {
		raw = object.With("frames", rawjson.Array(slices.Delete(frames, maxFrames/2, len(frames)-maxFrames/2)...))
	}
	return raw
}
