package xmcpheader

import "slices"

// Type is the JSON Schema type of a mirrored argument.
type Type string

// The types that can be mirrored.
const (
	String  Type = "string"
	Boolean Type = "boolean"
	Integer Type = "integer"
)

// Binding is one valid annotation: a header, and the argument that it mirrors.
// Only [Validate] can make one. The zero Binding mirrors nothing.
type Binding struct {
	header   string
	typ      Type
	property *node
}

// Header returns the whole field name as the tool spells it, such as "Mcp-Param-Region".
func (b Binding) Header() string { return b.header }

// Type returns the type that the schema gives the argument.
func (b Binding) Type() Type { return b.typ }

// Path returns the keys that lead to the argument from the top of a call's arguments.
func (b Binding) Path() []string {
	var path []string
	for n := b.property; n != nil && n.parent != nil; n = n.owner() {
		path = append(path, n.key)
	}
	slices.Reverse(path)
	return path
}
