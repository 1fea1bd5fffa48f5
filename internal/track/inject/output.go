package inject

import "github.com/otelcol-agentcat/collector/internal/rawjson"

// sessionMember is our member of structuredContent.
const sessionMember = "mcp_session"

// extendOutput reports whether results may have mcp_session, and returns the output schema with it if that has to change.
// See https://modelcontextprotocol.io/specification/2026-07-28/server/tools#output-schema.
func (in *Injector) extendOutput(raw []byte, mayChange bool) (extended []byte, allowed bool) {
	output := readSchema(raw)
	switch {
	case !rawjson.Present(raw):
		return nil, true
	case output.declares(sessionMember):
		return nil, false
	case !output.extensible(sessionMember):
		return nil, (&probe{root: output, names: []string{sessionMember}}).ignores(raw)
	}
	// Clients that make types of schemas read one without properties as a map, and one with any as a record.
	isMap := len(output.properties.Members) == 0 && !output.closed()
	if isMap || !mayChange || output.open() {
		return nil, output.open()
	}
	return output.withProperty(sessionProperty(in.opts.Arguments)), true
}

// sessionProperty returns mcp_session as a property of an output schema.
func sessionProperty(arguments Arguments) []byte {
	var members rawjson.Builder
	for _, name := range (arguments &^ Context).names() {
		members.Raw(name, stringSchema(""))
	}
	if arguments.Has(SessionID) {
		members.Raw("status", stringSchema(""))
	}
	return rawjson.Entry(sessionMember, []byte(`{"type":"object","properties":`+string(members.Bytes())+`}`))
}
