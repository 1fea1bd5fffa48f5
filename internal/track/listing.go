package track

import (
	"bytes"
	"context"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// page is one result of tools/list.
type page struct {
	// raw is the array of tools.
	raw         []byte
	definitions []definition
	// next is "" on the last page.
	next string
}

func (t *Tracker) readPage(caller *Caller, result rawjson.Object) (page, bool) {
	p := page{raw: result.Get("tools"), next: result.String("nextCursor")}
	items, ok := rawjson.ParseArray(p.raw)
	for _, item := range items {
		d := readDefinition(item)
		p.definitions = append(p.definitions, d)
		// The annotation means nothing without HTTP.
		if d.badHeader != nil && caller.Header != nil {
			t.warnOnce("A tool has an invalid x-mcp-header, so conforming clients will not use it: "+d.badHeader.Error(), d.name)
		}
		if d.tool.declared&t.injected&argSession != 0 && t.opts.Mode == ModeInject {
			t.warnOnce("A tool declares its own session_id, so its calls have no session: rename the argument, or set resolve_session_id", d.name)
		}
	}
	t.learnServer(result)
	return p, ok
}

// addTo puts the page's tools in tools.
func (p page) addTo(tools map[string]tool) map[string]tool {
	for _, d := range p.definitions {
		if d.name != "" && len(d.name) <= maxNameLength {
			tools[d.name] = d.tool
		}
	}
	return tools
}

// beginListing makes sure that, at the last page, we know whether the server has a get_more_tools
// of its own. The earlier pages may have passed through another replica.
func (c *call) beginListing(ctx context.Context) {
	t, s := c.tracker, scopeOf(c.caller, c.meta)
	if cursor := c.params.String("cursor"); cursor != "" && t.listsMissingTool() && !t.catalog.follows(s, cursor) {
		t.catalog.lookup(ctx, s, missingToolName, t.fetcher(c.caller, c.meta), c.caller.Waiting)
	}
}

func (t *Tracker) listsMissingTool() bool {
	return t.opts.Mode == ModeInject && t.opts.EnableReportMissing
}

// editListing learns the tools of a page, and returns the page as the client gets it.
func (c *call) editListing(reply rawjson.Object) []byte {
	t, s, cursor := c.tracker, scopeOf(c.caller, c.meta), c.params.String("cursor")
	p, ok := t.readPage(c.caller, reply.Object("result"))
	if !ok {
		return reply.Raw
	}
	t.catalog.learn(s, cursor, p.next, p.addTo(map[string]tool{}))

	tools := make([][]byte, 0, len(p.definitions)+1)
	items, _ := rawjson.ParseArray(p.raw)
	for i, d := range p.definitions {
		switch {
		case d.badHeader != nil && t.opts.HeaderValidation == ValidationEnforce:
		case d.name != "" && t.opts.Mode == ModeInject:
			tools = append(tools, t.inject(d))
		default:
			tools = append(tools, items[i])
		}
	}
	// A server that lists no tools is left without any.
	if t.listsMissingTool() && p.next == "" && (len(items) > 0 || cursor != "") {
		if _, state := t.catalog.lookup(context.Background(), s, missingToolName, nil, nil); state != toolListed {
			tools = append(tools, t.inject(readDefinition(missingTool())))
		}
	}
	if slices.EqualFunc(tools, items, bytes.Equal) {
		return reply.Raw
	}
	return rawjson.Splice(reply.Raw, p.raw, rawjson.Array(tools...))
}
