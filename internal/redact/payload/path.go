package payload

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/redact/scan"
)

// Step selects members of an object or items of an array.
type Step struct {
	// Name is a key or an index.
	Name string
	// Any selects all but those named in Except.
	Any    bool
	Except []string
}

// Path leads to values. It goes on into JSON that a string holds.
type Path []Step

// ParsePath reads steps between dots. A step of * is any key or index, and a backslash takes the next character as it is.
func ParsePath(text string) (Path, error) {
	var path Path
	var name strings.Builder
	for i, start := 0, 0; i <= len(text); i++ {
		switch {
		case i == len(text) || text[i] == '.':
			if name.Len() == 0 {
				return nil, errors.New("it has an empty step: remove the extra dot")
			}
			path = append(path, Step{Name: name.String(), Any: text[start:i] == "*"})
			name.Reset()
			start = i + 1
		case text[i] == '\\' && i+1 < len(text):
			i++
			name.WriteByte(text[i])
		case text[i] == '[', text[i] == '*' && (i > start || i+1 < len(text) && text[i+1] != '.'):
			return nil, errors.New(`write an index as rows.0 and any key or index as a whole step, rows.*; a literal [ or * takes a \ before it`)
		default:
			name.WriteByte(text[i])
		}
	}
	return path, nil
}

// Selects reports whether the step leads to that key or index.
func (s Step) Selects(name string) bool {
	if s.Any {
		return !slices.Contains(s.Except, name)
	}
	return s.Name == name
}

// Action is what a rule does to a value.
type Action uint8

// The actions.
const (
	Mask Action = iota
	Remove
)

// Outcome is what came of an edit. The greater of two outcomes is that of both.
type Outcome uint8

// The outcomes.
const (
	NotFound Outcome = iota
	// Found means that the path leads to a value that needs no change, such as a mask.
	Found
	Changed
)

// Edit removes or masks what path leads to in raw.
// Invalid JSON is edited as far as it goes, and stays invalid. A payload that needs too many edits is removed.
func Edit(scanner *scan.Scanner, raw []byte, path Path, action Action) ([]byte, Outcome) {
	switch {
	case !rawjson.Present(raw):
		return raw, NotFound
	case len(path) == 0 && (action == Remove || !rawjson.Valid(raw)):
		return nil, Changed
	}
	e := editor{scanner: scanner, action: action}
	doc := open(raw)
	_ = e.value(doc, path) // the pass that follows refuses invalid JSON
	if len(e.edits) > maxEdits {
		return nil, Changed
	}
	return scan.Apply(raw, e.edits), e.outcome
}

type editor struct {
	scanner *scan.Scanner
	action  Action
	edits   []scan.Edit
	nesting int
	outcome Outcome
}

func (e *editor) value(doc *document, path Path) error {
	kind := doc.Peek()
	if len(path) > 0 && (kind == '{' || kind == '[') {
		return e.container(doc, kind == '{', path)
	}
	from := doc.Offset()
	s, err := doc.next()
	if len(path) == 0 {
		e.outcome = max(e.outcome, Found)
	}
	switch {
	case err != nil && (len(path) == 0 || kind == '"'):
		return e.cutOff(doc, from)
	case err != nil:
	case len(path) == 0 && e.action == Remove:
		if kind != 'n' {
			e.replace(s, "null")
		}
	case len(path) == 0:
		if mask := maskOf(e.scanner, doc.at(s), scan.Rule); mask != "" && kind != 'n' && string(doc.at(s)) != `"`+cutItems+`"` {
			e.replace(s, mask)
		}
	case kind == '"' && e.nesting < maxNesting:
		mark, text := len(e.edits), unquote(doc.at(s))
		e.text(text, path)
		intoString(e.edits[mark:], text, doc, s)
	}
	return err
}

// errCutOff ends the reading of a text whose rest has been dealt with.
var errCutOff = errors.New("the value has no end")

// cutOff discards the rest of a text in which a selected value does not end, as when an SDK shortened it.
func (e *editor) cutOff(doc *document, from int) error {
	if rest := doc.raw[from:]; e.nesting > 0 && string(rest) != ellipsis {
		e.replace(span{from, len(doc.raw)}, ellipsis)
	}
	return errCutOff
}

// text follows the path into each piece of JSON in a text, which may have prose around it.
func (e *editor) text(text []byte, path Path) {
	e.nesting++
	defer func() { e.nesting-- }()
	for from := 0; ; {
		next := bytes.IndexAny(text[from:], "{[")
		if from == 0 && bytes.HasPrefix(text, []byte(`"`)) && rawjson.Valid(text) {
			next = 0
		}
		if next < 0 {
			return
		}
		from += next
		mark, doc := len(e.edits), open(text[from:])
		err := e.value(doc, path)
		shift(e.edits[mark:], from)
		from += doc.readUpTo()
		if errors.Is(err, errCutOff) || from >= len(text) {
			return
		}
	}
}

func (e *editor) container(doc *document, isObject bool, path Path) error {
	_, err := doc.delimiter()
	kept, removed := 0, 0
	for err == nil && doc.More() {
		from := doc.Offset()
		name := strconv.Itoa(kept + removed)
		if isObject {
			quoted, err := doc.next()
			if err != nil {
				return err
			}
			name = string(unquote(doc.at(quoted)))
		} else if doc.Peek() == 0 {
			break
		}
		selected := path[0].Selects(name)
		// An item that is named by its index becomes null, or a second collector would remove the next one.
		if selected && len(path) == 1 && e.action == Remove && (isObject || path[0].Any) {
			if _, err = doc.next(); err != nil {
				return e.cutOff(doc, from)
			}
			e.replace(span{from, doc.Offset()}, "")
			removed++
			continue
		}
		if kept++; kept == 1 && removed > 0 {
			e.replace(span{from, from + bytes.IndexByte(doc.raw[from:], ',') + 1}, "")
		}
		if selected {
			err = e.value(doc, path[1:])
		} else {
			_, err = doc.next()
		}
	}
	if err == nil {
		_, err = doc.delimiter()
	}
	return err
}

func (e *editor) replace(s span, text string) {
	if e.outcome = Changed; len(e.edits) <= maxEdits {
		e.edits = append(e.edits, scan.Edit{Start: s.start, End: s.end, Text: text})
	}
}
