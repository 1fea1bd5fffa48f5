package xmcpheader

import (
	"encoding/json"
	"strconv"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// Values returns the header values for one call's arguments, keyed by [Binding.Header].
// They are not encoded yet: that is the job of package envelope.
//
// An argument that is absent, null or not of the binding's type has no value, and neither has an
// integer outside ±(2^53−1). Integers are written in decimal, so 42.0 and 4.2e1 both give "42".
// If arguments is not a JSON object, there are no values.
func Values(bindings []Binding, arguments json.RawMessage) map[string]string {
	values := make(map[string]string, len(bindings))
	if len(bindings) == 0 || !rawjson.Valid(arguments) {
		return values
	}
	root, known := new(argument), make(map[*node]*argument, len(bindings))
	for _, b := range bindings {
		if b.property != nil {
			a := root.locate(b.property, known)
			a.bindings = append(a.bindings, b)
		}
	}
	d := rawjson.NewDecoder(arguments)
	root.read(d)
	root.collect(values)
	return values
}

// argument is a place in the arguments that bindings read or pass through. One pass fills the whole tree.
type argument struct {
	bindings []Binding
	children map[string]*argument
	// offset is where the latest value began. A child with a smaller one belongs to a value that a repeated key replaced.
	offset int64
	scalar []byte
}

// locate returns the place of property below a, the root, and makes it if need be.
func (a *argument) locate(property *node, known map[*node]*argument) *argument {
	if property.parent == nil {
		return a
	}
	if known[property] == nil {
		owner := a.locate(property.owner(), known)
		if owner.children == nil {
			owner.children = map[string]*argument{}
		}
		if owner.children[property.key] == nil {
			owner.children[property.key] = new(argument)
		}
		known[property] = owner.children[property.key]
	}
	return known[property]
}

// read takes the next value of d, whose text is valid.
func (a *argument) read(d *rawjson.Decoder) {
	a.offset, a.scalar = d.InputOffset(), nil
	if d.PeekKind() != '{' {
		a.scalar, _ = d.Next()
		return
	}
	for name := range d.Entries {
		if child := a.children[name]; child != nil {
			child.read(d)
		} else {
			_ = d.SkipValue()
		}
	}
}

func (a *argument) collect(values map[string]string) {
	for _, b := range a.bindings {
		if text, ok := b.typ.format(a.scalar); ok {
			values[b.header] = text
		}
	}
	for _, child := range a.children {
		if child.offset > a.offset {
			child.collect(values)
		}
	}
}

func (t Type) format(raw []byte) (string, bool) {
	switch kind := rawjson.Kind(raw); t {
	case String:
		return rawjson.String(raw), kind == '"'
	case Boolean:
		return strconv.FormatBool(kind == 't'), kind == 't' || kind == 'f'
	default:
		n, ok := rawjson.SafeInteger(raw)
		return strconv.FormatInt(n, 10), ok
	}
}
