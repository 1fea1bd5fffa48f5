// Package payload redacts, edits and shortens JSON text by splicing it. What needs no change keeps its bytes.
//
// Each shortcut stays for its share of the whole collector's CPU, measured through the gateway with it switched on and off in turn:
//
//	plain.go                         21% on 70 KB of JSON rows
//	trim.go                          58% on 900 KB of JSON rows
//	its firstItems alone             25% on the same
package payload

import (
	"cmp"
	"errors"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/redact/scan"
)

// ErrInvalid is returned in place of the decoder's errors, which quote their input.
var ErrInvalid = errors.New("not valid JSON")

// ErrTooMany is returned for a payload that needs more than maxEdits or maxRereads.
var ErrTooMany = errors.New("too many masks")

const (
	// maxNesting is how often JSON may stand in a string of JSON. A deeper string is masked whole.
	maxNesting = 8
	// maxEdits bounds the memory that one payload takes.
	maxEdits = 1 << 17
	// maxRereads bounds the time for tables within tables, in multiples of the payload's size.
	maxRereads = 16
	// Bounds on what a Redactor keeps from one event to the next.
	maxKeptKeys, maxKeptKeyLength, maxKeptBuffer = 4096, MinString, 256 << 10
)

// Field says how to treat one payload or text.
type Field struct {
	// Name starts the paths of the findings.
	Name   string
	Layout Layout
	Set    scan.Set
	// Limits are those that the payload will be cut to, if any. The far ends of large strings are then dropped unread.
	Limits Limits
}

// Shape is what a pass learned about a payload.
type Shape struct {
	// Depth, Items and String are the largest of their kind, leaving out what strings hold.
	Limits
	// Unsettled is set if a second pass may find more: the edits changed how the payload is read.
	Unsettled bool
}

// Redactor masks what a scanner and the key rule find. It is not safe for concurrent use.
type Redactor struct {
	// Report collects the findings.
	Report

	scanner *scan.Scanner
	keys    map[string]*keyVerdict
	// lastKey is the latest key that was read.
	lastKey *keyVerdict
	// buffers hold the decoded string of each level of nesting.
	buffers [maxNesting + 1][]byte
	// key holds the latest key that had escapes.
	key []byte

	limits  Limits
	edits   []scan.Edit
	path    [][]byte
	nesting int
	// related are the members with a role, of each object that is open.
	related []member
	// entries are the values that follow a label in a pair, of each array that is open.
	entries []span
	// rereadable is how many more bytes may be read a second time, as the rows of a table are.
	rereadable int
	shape      Shape
	// siblingsOnly is set while only what a sibling gives a label is masked.
	siblingsOnly bool
	// full is set once an edit was refused.
	full bool
	// noShortcut turns off plain.go, for the test of it.
	noShortcut bool
}

// NewRedactor returns a Redactor.
func NewRedactor(scanner *scan.Scanner) *Redactor {
	return &Redactor{scanner: scanner, keys: map[string]*keyVerdict{}, lastKey: new(keyVerdict)}
}

// Reset forgets the findings, and lets go of the event's memory.
func (r *Redactor) Reset() {
	r.reset()
	clear(r.path[:cap(r.path)])
	if clear(r.related[:cap(r.related)]); cap(r.related) > maxKeptKeys {
		r.related = nil
	}
	if cap(r.entries) > maxKeptKeys {
		r.entries = nil
	}
	if r.edits = r.edits[:0]; cap(r.edits) > maxKeptKeys {
		r.edits = nil
	}
	if cap(r.key) > maxKeptBuffer {
		r.key = nil
	}
	for i, buffer := range r.buffers {
		if cap(buffer) > maxKeptBuffer {
			r.buffers[i] = nil
			largeBuffers.Put(new(buffer))
		}
	}
}

// JSON redacts one JSON value in one pass.
func (r *Redactor) JSON(raw []byte, f Field) ([]byte, Shape, error) {
	r.begin(f, len(raw))
	r.bufferFor(raw)
	doc := open(raw)
	switch _, err := r.value(doc, position{layout: f.Layout, set: f.Set}); {
	case r.full:
		return nil, Shape{}, ErrTooMany
	case err != nil || !doc.Done():
		return nil, Shape{}, ErrInvalid
	}
	return r.finish(raw), r.shape, nil
}

// Text redacts a text, which may hold JSON.
func (r *Redactor) Text(text string, f Field) string {
	if text == "" {
		return ""
	}
	r.buffers[0] = append(r.buffers[0][:0], text...)
	if plain := r.buffers[0]; !r.noShortcut && !mayOpenJSON[text[0]] && r.scanner.IsPlain(plain) && !mayEmbedJSON(plain) {
		return text
	}
	// More than one round is for text that reads as JSON only once it is masked.
	for range maxNesting {
		r.begin(f, len(text))
		r.buffers[0] = append(r.buffers[0][:0], text...)
		plain := r.buffers[0]
		if r.text(plain, position{set: f.Set}, true); r.full {
			break
		}
		if len(r.edits) > 0 {
			text = string(r.finish(plain))
		}
		if !r.shape.Unsettled {
			return text
		}
	}
	return r.Mask(text, scan.Pattern, f.Name)
}

// NeedsMask reports whether the scanner finds anything in a path. Nothing is noted.
func (r *Redactor) NeedsMask(path string) bool {
	r.key = append(r.key[:0], path...)
	return !r.verdict(r.key).clean
}

// Mask returns the mask for all of text, and reports it. A mask stays as it is.
func (r *Redactor) Mask(text string, kind scan.Kind, path string) string {
	if text == "" || scan.IsMask([]byte(text)) || kind == scan.Key && r.scanner.Allows([]byte(text)) {
		return text
	}
	r.note(Finding{path, kind, r.credentialIn([]byte(text), kind)})
	return r.scanner.Mask(kind, []byte(text))
}

func (r *Redactor) begin(f Field, size int) {
	r.rereadable, r.entries = maxRereads*size, r.entries[:0]
	r.edits, r.nesting, r.shape, r.full = r.edits[:0], 0, Shape{}, false
	r.field, r.limits, r.path = f.Name, f.Limits, r.path[:0]
}

func (r *Redactor) finish(raw []byte) []byte {
	r.settle(0, raw)
	for _, e := range r.edits {
		if e.Kind != noMask {
			r.note(Finding{e.Path, e.Kind, e.Credential})
		}
	}
	return scan.Apply(raw, r.edits)
}

func (r *Redactor) replace(at span, text string, kind scan.Kind) {
	if r.full = r.full || len(r.edits) == maxEdits; r.full {
		return
	}
	r.edits = append(r.edits, scan.Edit{Start: at.start, End: at.end, Text: text, Kind: kind, Path: r.pathOf(r.path)})
}

// wholeMask is an edit's text until settle makes the mask. Hashing each of many nested values would take quadratic time.
const wholeMask = ""

// settle sorts the edits of raw, from the mark on, and discards those in a value that was replaced whole afterwards.
func (r *Redactor) settle(mark int, raw []byte) {
	edits := r.edits[mark:]
	if len(edits) == 0 {
		return
	}
	slices.SortStableFunc(edits, func(a, b scan.Edit) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	r.edits = r.edits[:mark]
	for _, e := range edits {
		switch last := len(r.edits) - 1; {
		case last < mark || e.Start >= r.edits[last].End:
			r.edits = append(r.edits, e)
		case e.Start == r.edits[last].Start && e.End == r.edits[last].End:
			r.edits[last] = e
		}
	}
	for i := mark; i < len(r.edits); i++ {
		if e := &r.edits[i]; e.Text == wholeMask {
			e.Text = maskOf(r.scanner, raw[e.Start:e.End], e.Kind)
			e.Credential = r.credentialIn(textOf(raw[e.Start:e.End]), e.Kind)
		}
	}
}

func (r *Redactor) credentialIn(value []byte, kind scan.Kind) scan.Credential {
	if kind != scan.Key {
		return 0
	}
	return r.scanner.CredentialIn(value)
}

// shift makes edits of a part of a text, which starts at offset, edits of the whole.
func shift(edits []scan.Edit, offset int) {
	for i := range edits {
		edits[i].Start += offset
		edits[i].End += offset
	}
}

// maskOf returns the JSON that stands for a whole value, or "" if the value is a mask already.
func maskOf(scanner *scan.Scanner, value []byte, kind scan.Kind) string {
	if value[0] == '"' {
		if value = unquote(value); scan.IsMask(value) {
			return ""
		}
	}
	return `"` + scanner.Mask(kind, value) + `"`
}
