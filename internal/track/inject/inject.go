// Package inject holds all that agents see of tracking: the arguments that tools gain (input.go), the
// session in a result (output.go, result.go), the tool get_more_tools (missing.go), and their texts (texts.go).
//
// It is pure: JSON and options go in, JSON and facts come out, and nothing is remembered.
package inject

import (
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/pkg/xmcpheader"
)

// Options say what to add to tools.
type Options struct {
	// Arguments are added to each tool that does not declare them.
	Arguments Arguments
	// ContextDescription, if set, replaces the description of context.
	ContextDescription string
	// NoticeLast puts the block that announces a session last in a result.
	NoticeLast bool
	// SizeLimits are the sizes, as compact JSON, across which no input schema is pushed.
	SizeLimits []int
}

// Injector edits definitions and results. It does not change, so it is safe for concurrent use.
type Injector struct{ opts Options }

// New returns an injector.
func New(opts Options) *Injector { return &Injector{opts} }

// Tool is what a call needs to know about its tool. It is kept for long, so it holds no part of the listing.
// The zero Tool is one to which nothing was added.
type Tool struct {
	// Declared are the tool's own arguments that have one of our names. Added are those that it has from us.
	Declared, Added Arguments
	// Omitted are those that it does not declare and still did not get. A client may send them from an older listing.
	Omitted Arguments
	// Closed reports that it takes no argument that it does not declare.
	Closed bool
	// SessionInOutput reports that its results may have mcp_session.
	SessionInOutput bool
	// Bindings are the arguments that a client repeats in headers.
	// See https://modelcontextprotocol.io/specification/2026-07-28/server/tools#x-mcp-header.
	Bindings []xmcpheader.Binding
}

// Definition is an item of a server's listing.
// See https://modelcontextprotocol.io/specification/2026-07-28/server/tools#tool.
type Definition struct {
	// Raw is the item as the server wrote it.
	Raw []byte
	// Name is "" if the item is no tool.
	Name string
	Tool Tool
	// HeaderError says which rule for x-mcp-header the tool breaks.
	HeaderError error

	object rawjson.Object
	// input and output are the schemas that we changed.
	input, output []byte
}

// Read returns the facts about an item of a listing. They are true of [Definition.Injected].
func (in *Injector) Read(raw []byte) Definition {
	d := Definition{Raw: raw, object: objectOrZero(raw)}
	if d.Name = d.object.String("name"); d.Name == "" {
		return d
	}
	rawInput := d.object.Get("inputSchema")
	if !rawjson.Present(rawInput) {
		rawInput = []byte(`{"type":"object"}`)
	}
	input, tool := readSchema(rawInput), &d.Tool
	if input.Raw != nil {
		tool.Bindings, d.HeaderError = xmcpheader.Validate(rawInput)
	}
	for _, name := range argumentNames {
		if input.declares(name) {
			tool.Declared |= argumentNamed(name)
		}
	}
	wanted := in.opts.Arguments &^ tool.Declared
	if wanted == 0 || !input.extensible(wanted.names()...) {
		return d
	}
	if shownToModel(d.object.Object("_meta")) {
		d.input = in.extendInput(input, wanted, len(tool.Bindings) > 0)
	}
	if d.input != nil {
		tool.Added = wanted
	} else {
		tool.Omitted, tool.Closed = wanted, input.closed()
	}
	if wanted.Has(SessionID | AgentID) {
		d.output, tool.SessionInOutput = in.extendOutput(d.object.Get("outputSchema"), tool.Added != 0)
	}
	return d
}

// Injected returns the definition as the client gets it: with our arguments last in its input
// schema, and mcp_session in an output schema that would not allow it otherwise.
func (d Definition) Injected() []byte {
	switch {
	case d.input == nil:
		return d.Raw
	case d.output == nil:
		return d.object.With("inputSchema", d.input)
	}
	return objectOrZero(d.object.With("inputSchema", d.input)).With("outputSchema", d.output)
}

// shownToModel is false for a tool that only an app's view calls, whose code knows nothing of our arguments.
// See https://github.com/modelcontextprotocol/ext-apps/blob/main/specification/2026-01-26/apps.mdx#resource-discovery.
func shownToModel(meta rawjson.Object) bool {
	if audiences, ok := rawjson.ParseArray(meta.Object("ui").Get("visibility")); ok {
		return hasString(audiences, "model")
	}
	return meta.String("openai/visibility") != "private"
}

// objectOrZero reads any value but an object as the zero Object, which has no members.
func objectOrZero(raw []byte) rawjson.Object {
	object, _ := rawjson.ParseObject(raw)
	return object
}
