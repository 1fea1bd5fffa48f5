package payload

import (
	"bytes"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/redact/scan"
)

// string adds the edits of the string at s, which holds text.
func (r *Redactor) string(doc *document, s span, text []byte, at position) {
	if r.nesting == 0 {
		r.shape.String = max(r.shape.String, len(text))
	}
	if at.layout == Data && isBase64(text) {
		r.replace(s, `"`+scan.BinaryNotice+`"`, scan.Binary)
		return
	}
	mark, escaped := len(r.edits), len(text) != s.end-s.start-len(`""`)
	if r.text(text, at, escaped); len(r.edits) > mark {
		intoString(r.edits[mark:], text, doc, s)
	}
}

// text adds the edits of a decoded text, in order. That of a string without escapes has no quote in it.
func (r *Redactor) text(text []byte, at position, mayHaveQuotes bool) {
	if len(text) == 0 || at.set == 0 || text[0] == '[' && isNotice(text) {
		return
	}
	candidate := opensJSON(bytes.TrimPrefix(text, byteOrderMark))
	if candidate && !r.isCutShort(text) && (r.nestedJSON(text, at) || r.full) {
		return
	}
	// What the start of a large text shrinks to is not known before it is masked, so it is read in growing steps.
	size := len(text)
	if r.limits.IsLarge(size) {
		size = r.limits.String + scan.Margin + headroom
	}
	for ; !r.full; size *= 4 {
		head := text[:scan.CutPoint(text, size)]
		if len(head) < len(text) && !r.scanner.CanStopAfter(head) {
			continue
		}
		embeds := mayHaveQuotes && at.set.Has(scan.Secrets) && mayEmbedJSON(head)
		if embeds && r.embeddedJSON(text, len(head)) || at.set.Has(scan.Secrets) && r.embeddedPython(text, len(head)) {
			r.shape.Unsettled = true // the next pass scans it
			return
		}
		edits := r.scanner.Edits(head, at.set)
		if len(head) < len(text) {
			if edits = r.withoutEnd(edits, text, len(head)-scan.Margin); edits == nil {
				continue
			}
		}
		r.add(edits)
		r.shape.Unsettled = r.shape.Unsettled || edits != nil && (candidate || embeds)
		return
	}
}

const (
	// headroom allows for masks that are shorter than what they hide. Where it does not do, the text is read again.
	headroom = 8 << 10
	// noMask is the kind of the edit that drops the end of a text, which is not reported.
	noMask = scan.Kinds
)

// isCutShort reports whether a large text only starts as JSON. A walk to the fault could use up the bound on masks for nothing.
func (r *Redactor) isCutShort(text []byte) bool {
	if !r.limits.IsLarge(len(text)) {
		return false
	}
	_, err := open(bytes.TrimPrefix(text, byteOrderMark)).Next()
	return err != nil
}

// withoutEnd returns the edits before end, and one that drops the rest of text. It returns nil if the text that
// they give would not be cut anyway, so that what is kept is the same as if all of it had been scanned.
func (r *Redactor) withoutEnd(edits []scan.Edit, text []byte, end int) []scan.Edit {
	end = scan.CutPoint(text, end)
	if i := slices.IndexFunc(edits, func(e scan.Edit) bool { return e.End > end }); i >= 0 {
		edits, end = edits[:i], min(end, edits[i].Start)
	}
	if end+scan.Growth(edits...) <= r.limits.String {
		return nil
	}
	return append(edits, scan.Edit{Start: end, End: len(text), Text: ellipsis, Kind: noMask})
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
	root := position{layout: at.layout.nested(), set: at.set}
	var err error
	for first, grown := true, 0; err == nil && !doc.Done(); first = false {
		if kind := doc.Peek(); !first && kind != '{' && kind != '[' {
			err = ErrInvalid
			break
		}
		// Lines of JSON are cut as text.
		if r.limits.IsLarge(len(text)) && doc.Offset()+grown > r.limits.String {
			r.replace(span{doc.Offset(), len(text)}, ellipsis, noMask)
			break
		}
		before := len(r.edits)
		_, err = r.value(doc, root)
		grown += scan.Growth(r.edits[before:]...)
	}
	r.nesting--
	if err != nil {
		r.edits = r.edits[:mark]
		return false
	}
	r.settle(mark, text)
	return true
}
