package payload

import (
	"bytes"

	"github.com/otelcol-agentcat/collector/internal/redact/scan"
)

// position is what is known about a value from where it stands.
// The compiler keeps no more than four fields in registers.
type position struct {
	layout Layout
	set    scan.Set
	// schema is set for the object that holds the properties of a JSON Schema.
	schema bool
	// inList is set for an item of an array.
	inList bool
}

// anyItem stands in a path for every index, and for a key that cannot be shown.
var anyItem = []byte("*")

func (r *Redactor) value(doc *document, at position) (span, error) {
	if r.full {
		return span{}, ErrTooMany
	}
	switch doc.Peek() {
	case '{':
		return r.object(doc, at)
	case '[':
		return r.array(doc, at)
	case '"':
		start := doc.Start()
		text, _, err := doc.Text(&r.buffers[r.nesting])
		if err != nil {
			return span{}, err
		}
		s := span{start, doc.Offset()}
		r.string(doc, s, text, at)
		return s, nil
	}
	s, err := doc.next()
	if err == nil {
		r.literal(doc, s, at)
	}
	return s, err
}

// literal adds the edit of a number, a boolean or null.
func (r *Redactor) literal(doc *document, s span, at position) {
	switch raw := doc.at(s); {
	case r.scanner.IsCard(raw, at.set):
		r.replace(s, wholeMask, scan.PaymentCard)
	case r.nesting > 0 && raw[0] <= '9' && r.scanner.MatchesPattern(raw, at.set):
		// A number in a string is text to whoever wrote the pattern.
		r.replace(s, wholeMask, scan.Pattern)
	}
}

func (r *Redactor) array(doc *document, at position) (span, error) {
	start, err := doc.delimiter()
	r.path = append(r.path, anyItem)
	item := position{layout: at.layout.item(), set: at.set, inList: true}
	var first, last span
	var arguments command
	items, arrays, mark := 0, 0, len(r.entries)
	for ; err == nil && doc.More(); items++ {
		// The first two items may be a pair.
		if kind := doc.Peek(); items >= 2 && arguments == (command{}) && (kind == '"' || kind == '0') {
			if items += r.plainItems(doc, item); !doc.More() {
				break
			}
		}
		if last, err = r.value(doc, item); err != nil {
			break
		}
		if items == 0 {
			first = last
		}
		if doc.raw[last.start] == '[' {
			arrays++
		}
		r.argument(doc, last, &arguments)
	}
	// A list of pairs is how programs write a map, or a table of two columns.
	for i := mark; i < len(r.entries) && err == nil && arrays == items; i++ {
		r.maskValue(doc, r.entries[i], anyItem)
	}
	if r.entries = r.entries[:mark]; err == nil && items == 2 && at.inList && r.isSecretEntry(doc, first, last) {
		r.entries = append(r.entries, last)
	}
	r.path = r.path[:len(r.path)-1]
	whole, err := r.close(doc, start, items, err)
	if err != nil && r.siblingsOnly && items > 0 && doc.raw[first.start] == '[' {
		r.maskGrid(doc, span{start - 1, len(doc.raw)}, first)
	} else if err == nil && items > 1 && doc.raw[first.start] == '[' {
		r.maskGrid(doc, whole, first)
	}
	return whole, err
}

func (r *Redactor) close(doc *document, opened, items int, err error) (span, error) {
	if err != nil {
		return span{}, err
	}
	if r.nesting == 0 {
		r.shape.Depth, r.shape.Items = max(r.shape.Depth, len(r.path)+1), max(r.shape.Items, items)
	}
	end, err := doc.delimiter()
	return span{opened - 1, end}, err
}

// members is what an object's members tell about each other.
type members struct {
	// renamed counts the keys that were given each masked name.
	renamed map[string]int
	block   block
}

func (r *Redactor) object(doc *document, at position) (span, error) {
	start, err := doc.delimiter()
	var m members
	items, mark := 0, len(r.related)
	r.path = append(r.path, anyItem)
	for ; err == nil && doc.More(); items++ {
		if items += r.plainMembers(doc, at); !doc.More() {
			break
		}
		err = r.member(doc, at, &m)
	}
	r.path = r.path[:len(r.path)-1]
	whole, err := r.close(doc, start, items, err)
	if (err == nil || r.siblingsOnly) && len(r.related) > mark+1 {
		r.maskRelated(doc, r.related[mark:], at.set)
	}
	if err == nil && len(r.related) > mark {
		r.maskSensitivePaths(doc, whole, r.related[mark:])
	}
	if r.related = r.related[:mark]; err != nil {
		return whole, err
	}
	if at.layout == contentBlock {
		r.replaceBlock(whole, m.block)
	}
	return whole, nil
}

func (r *Redactor) member(doc *document, at position, m *members) error {
	start := doc.Start()
	key, escaped, err := doc.Text(&r.key)
	if err != nil {
		return err
	}
	if escaped {
		key = bytes.Clone(key)
	}
	verdict := r.verdict(key)
	if verdict.opening != nil {
		r.lastKey.next = verdict
	}
	r.lastKey = verdict
	sensitive := verdict.label.Sensitive()
	if verdict.clean {
		r.path[len(r.path)-1] = key
	} else {
		r.path[len(r.path)-1] = anyItem
		sensitive = r.maskKey(doc, span{start, doc.Offset()}, at.set, m) || sensitive
	}
	if r.nesting == 0 {
		r.shape.String = max(r.shape.String, len(key))
	}

	var s span
	switch {
	case r.siblingsOnly:
		from := doc.Offset()
		if s, err = r.value(doc, position{}); err != nil && verdict.role != scan.NoRole {
			r.noteCutOff(doc, from, verdict.role)
		}
	case sensitive && (!at.schema || doc.Peek() != '{'):
		s, err = r.sensitiveValue(doc, at, key, verdict.label)
	case sensitive:
		if s, err = r.memberValue(doc, at, key, &m.block); err != nil {
			break
		}
		if at.layout >= features || r.isSchema(doc, s) {
			r.maskSamples(doc, s, verdict.label)
		} else {
			r.maskValue(doc, s)
		}
	case verdict.label.MayHide():
		// A short name, such as DB_PASS, is no part of AgentCat's rule, and has other meanings.
		if s, err = r.memberValue(doc, at, key, &m.block); err == nil && isScalar(doc.at(s)) && verdict.label.Hides(textOf(doc.at(s))) {
			r.maskValue(doc, s)
		}
	default:
		s, err = r.memberValue(doc, at, key, &m.block)
	}
	if err == nil && verdict.role != scan.NoRole {
		r.related = append(r.related, member{verdict.role, r.path[len(r.path)-1], s})
	}
	return err
}

// sensitiveValue reads the value of a sensitive key, and masks it. JSON in a string is a text that a tool
// returned, such as a manifest, and there a value that the name explains is kept, as in any other text.
func (r *Redactor) sensitiveValue(doc *document, at position, key []byte, label scan.Label) (span, error) {
	s, err := doc.next()
	switch {
	case err != nil, isOurSession(key, doc.at(s)):
	case isScalar(doc.at(s)) && s.end-s.start <= maxExplained && label.IsVersionOrMeasure(textOf(doc.at(s))):
		if doc.raw[s.start] == '"' {
			r.string(doc, s, unquote(doc.at(s)), position{set: at.set})
		}
	case r.nesting > 0 && doc.raw[s.start] == '"' && s.end-s.start <= maxExplained && label.Explains(unquote(doc.at(s))):
		r.string(doc, s, unquote(doc.at(s)), position{set: at.set})
	default:
		r.maskValue(doc, s)
	}
	return s, err
}

// maxExplained is the size of the longest value that is taken for a name or an address.
const maxExplained = 512

// isOurSession keeps the handle readable for those who add "session" to the sensitive keys.
func isOurSession(key, value []byte) bool {
	return string(key) == "session_id" && value[0] == '"' && (scan.IsID(unquote(value)) || string(value) == `"start"`)
}

func (r *Redactor) add(edits []scan.Edit) {
	for _, e := range edits {
		if r.replace(span{e.Start, e.End}, e.Text, e.Kind); !r.full {
			r.edits[len(r.edits)-1].Credential = e.Credential
		}
	}
}

// maskValue masks the value of a sensitive key, which lies those steps below the path. Null and booleans tell nothing, and stay.
func (r *Redactor) maskValue(doc *document, s span, steps ...[]byte) {
	raw := doc.at(s)
	switch raw[0] {
	case 'n', 't', 'f':
		return
	case '"':
		if text := unquote(raw); scan.IsMask(text) || r.scanner.Allows(text) || string(text) == cutItems {
			return
		}
	}
	r.path = append(r.path, steps...)
	r.replace(s, wholeMask, scan.Key)
	r.path = r.path[:len(r.path)-len(steps)]
}
