package payload

import (
	"bytes"

	"github.com/otelcol-agentcat/collector/internal/redact/scan"
)

// string adds the edits of the string at s, which holds text.
func (r *Redactor) string(doc *document, s span, text []byte, at position) {
	if !at.unescaped {
		at.set = at.set.Widen()
	}
	if r.nesting == 0 {
		r.shape.String = max(r.shape.String, len(text))
	}
	if at.layout == Data && isBase64(text) {
		r.replace(s, `"`+scan.BinaryNotice+`"`, scan.Binary)
		return
	}
	mark := len(r.edits)
	if r.text(text, at); len(r.edits) > mark {
		intoString(r.edits[mark:], text, doc, s)
	}
}

// text adds the edits of a decoded text, in order.
func (r *Redactor) text(text []byte, at position) {
	if len(text) == 0 || at.set == 0 || text[0] == '[' && isNotice(text) {
		return
	}
	candidate := opensJSON(bytes.TrimPrefix(text, byteOrderMark))
	if candidate && (r.nestedJSON(text, at) || r.full) {
		return
	}
	embeds := !at.unescaped && at.set.Has(scan.Secrets) && mayEmbedJSON(text)
	if embeds && r.embeddedJSON(text) {
		r.shape.Unsettled = true // the next pass scans it
		return
	}
	if edits := r.scanner.Edits(text, at.set); edits != nil {
		r.add(edits)
		r.shape.Unsettled = r.shape.Unsettled || candidate || embeds
	}
}

// byteOrderMark starts files that Windows saved.
var byteOrderMark = []byte("\ufeff")

// opensJSON reports whether text starts as an object, an array or a string does.
func opensJSON(text []byte) bool {
	if len(text) > 0 && text[0] <= ' ' {
		text = bytes.TrimLeft(text, whitespace)
	}
	return len(text) > 1 && (text[0] == '{' || text[0] == '[' || text[0] == '"')
}

// nestedJSON walks text if it is JSON, or lines of JSON, and reports whether it was.
func (r *Redactor) nestedJSON(text []byte, at position) bool {
	if r.nesting == maxNesting {
		r.replace(span{0, len(text)}, r.scanner.Mask(scan.Key, text), scan.Key)
		return true
	}
	if rest, ok := bytes.CutPrefix(text, byteOrderMark); ok {
		text = append([]byte("   "), rest...) // of the same length, so that offsets hold
	}
	doc := open(text)
	mark := len(r.edits)
	r.nesting++
	root := position{layout: at.layout.nested(), set: r.scanner.Narrow(text, at.set)}
	var err error
	for first := true; err == nil && !doc.Done(); first = false {
		if kind := doc.Peek(); first || kind == '{' || kind == '[' {
			_, err = r.value(doc, root)
		} else {
			err = ErrInvalid
		}
	}
	r.nesting--
	if err != nil {
		r.edits = r.edits[:mark]
		return false
	}
	r.settle(mark, text)
	return true
}
