package inject

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// extendInput returns an extensible schema with the arguments, in the first wording that fits, or nil if it must stay as it is.
func (in *Injector) extendInput(input objectSchema, arguments Arguments, hasBindings bool) []byte {
	base, ok := detachRoot(input)
	// The copy of a root would have its x-mcp-header under $defs, for which clients drop the tool.
	if !ok || hasBindings && len(base.Raw) != len(input.Raw) {
		return nil
	}
	names := arguments.names()
	if base.Has("minProperties") {
		// Ours must not count as the properties that the tool asks for.
		least, err := strconv.ParseUint(string(base.Get("minProperties")), 10, 31)
		if err != nil {
			return nil
		}
		base = readSchema(base.With("minProperties", strconv.AppendInt(nil, int64(least)+int64(len(names)), 10)))
	}
	configured := shortWording
	configured.context = cmp.Or(in.opts.ContextDescription, configured.context)
	for _, w := range []wording{configured, shortWording, shortestWording} {
		if extended := w.addTo(base, names); !in.crossesLimit(input.Raw, extended) {
			return extended
		}
	}
	return nil
}

// addTo returns an input schema that has and requires the arguments.
func (w wording) addTo(input objectSchema, names []string) []byte {
	descriptions := map[string]string{NameSessionID: w.session, NameAgentID: w.agent, NameContext: w.context}
	var entries [][]byte
	required := slices.Clone(input.required)
	for _, name := range names {
		entries = append(entries, rawjson.Entry(name, stringSchema(descriptions[name])))
		required = append(required, rawjson.Quote(name))
	}
	return objectOrZero(input.withProperty(bytes.Join(entries, []byte(",")))).With("required", rawjson.Array(required...))
}

// crossesLimit measures as clients do: after they parsed the schema, so without the server's indentation and escapes.
func (in *Injector) crossesLimit(before, after []byte) bool {
	return slices.ContainsFunc(in.opts.SizeLimits, func(limit int) bool {
		return len(after) > limit && len(rawjson.Minimal(before)) <= limit && len(rawjson.Minimal(after)) > limit
	})
}
