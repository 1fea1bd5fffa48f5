package track

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/otelcol-agentcat/collector/internal/jsonrpc"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/track/callers"
	"github.com/otelcol-agentcat/collector/internal/track/catalog"
	"github.com/otelcol-agentcat/collector/internal/track/inject"
	"github.com/otelcol-agentcat/collector/internal/track/options"
)

const (
	// maxPageItems bounds what a page can grow by. A longer one passes untouched.
	maxPageItems = 50_000
	maxTTL       = 24 * time.Hour
	// Pages above largePage are read by at most maxLargePages goroutines at a time, since that takes many times their size.
	largePage     = 256 << 10
	maxLargePages = 2
)

// cursorOf returns "" if there is no cursor, and else its JSON text: an empty string is a cursor like any other.
// See https://modelcontextprotocol.io/specification/2026-07-28/server/utilities/pagination#implementation-guidelines.
func cursorOf(raw []byte) string {
	if !rawjson.Present(raw) {
		return ""
	}
	return string(rawjson.Minimal(raw))
}

const emptyCursor = `""`

// page is one result of a method that lists something.
type page struct {
	items [][]byte
	// next is "" on the last page.
	next string
	ttl  time.Duration
}

// readPage reads the result of a request with that cursor, whose items are in member.
func (t *Tracker) readPage(result rawjson.Object, member, cursor string) (page, bool) {
	p := page{next: cursorOf(result.Get("nextCursor"))}
	if p.next == cursor || p.next == emptyCursor && t.emptyCursorEnds.Load() {
		p.next = ""
	}
	if ms, err := strconv.ParseFloat(string(result.Get("ttlMs")), 64); err == nil && ms > 0 {
		p.ttl = time.Duration(min(ms*float64(time.Millisecond), float64(maxTTL)))
	}
	var ok bool
	p.items, ok = rawjson.ParseArrayWithin(result.Get(member), maxPageItems)
	t.learnServer(result)
	return p, ok
}

// readTools returns the facts about a page's tools. It hands each definition to use, if set, and keeps none.
func (t *Tracker) readTools(caller *callers.Caller, p page, use func(inject.Definition)) catalog.Page {
	tools := make(catalog.Tools, len(p.items))
	for _, item := range p.items {
		d := t.injector.Read(item)
		if d.Name != "" && len(d.Name) <= catalog.MaxNameLength {
			tools[d.Name] = d.Tool
		}
		// The annotation means nothing without HTTP.
		if d.HeaderError != nil && caller.Header != nil {
			t.warnOnce("A tool has an invalid x-mcp-header, so conforming clients will not use it: "+d.HeaderError.Error(), d.Name)
		}
		if (d.Tool.Declared & t.arguments).Has(inject.SessionID) && t.opts.Mode == options.ModeInject {
			t.warnOnce("A tool declares its own session_id, so its calls have no session: rename the argument, or set resolve_session_id", d.Name)
		}
		if use != nil {
			use(d)
		}
	}
	return catalog.Page{Tools: tools, TTL: p.ttl}
}

// beginListing makes sure that, at the last page, we know whether the server has a get_more_tools
// of its own. The earlier pages may have passed through another replica.
func (c *call) beginListing(ctx context.Context) {
	t, s := c.tracker, callers.ScopeOf(c.caller, c.Meta)
	if cursor := cursorOf(c.Params.Get("cursor")); cursor != "" && t.opts.ListsMissingTool() && !t.catalog.SawPagesBefore(s, cursor) {
		_, state := t.catalog.Lookup(ctx, s, t.opts.MissingToolName(), t.fetcher(c.caller, c.Meta), c.caller.Waiting)
		c.serverHasMissingTool = state == catalog.Listed
	}
}

// editListing learns the tools of a page, and returns the page as the client gets it.
// See https://modelcontextprotocol.io/specification/2026-07-28/server/tools#listing-tools.
func (c *call) editListing(reply jsonrpc.Message) []byte {
	t, s, cursor, result := c.tracker, callers.ScopeOf(c.caller, c.Meta), cursorOf(c.Params.Get("cursor")), reply.Result()
	if len(reply.Raw) > largePage {
		t.largePages <- struct{}{}
		defer func() { <-t.largePages }()
	}
	p, ok := t.readPage(result, "tools", cursor)
	if !ok {
		return reply.Raw
	}
	t.describePage(c.caller, c.Meta, toolList, cursor, p)

	var tools [][]byte
	t.catalog.Learn(s, cursor, p.next, t.readTools(c.caller, p, func(d inject.Definition) { tools = appendListed(tools, t.opts, d) }))
	// A server that lists no tools is left without any.
	if t.opts.ListsMissingTool() && p.next == "" && (len(p.items) > 0 || cursor != "") && !c.serverHasMissingTool {
		if _, state := t.catalog.Lookup(context.Background(), s, t.opts.MissingToolName(), nil, nil); state != catalog.Listed {
			tools = append(tools, t.injector.MissingTool(t.opts.MissingToolName()))
		}
	}
	if slices.EqualFunc(tools, p.items, bytes.Equal) {
		return reply.Raw
	}
	return reply.Apply(result.Replace("tools", rawjson.Array(tools...)))
}

// describeListing reads a page of resources, templates or prompts.
func (c *call) describeListing(kind listKind, reply jsonrpc.Message) {
	cursor := cursorOf(c.Params.Get("cursor"))
	if p, ok := c.tracker.readPage(reply.Result(), kind.member, cursor); ok {
		c.tracker.describePage(c.caller, c.Meta, kind, cursor, p)
	}
}

// appendListed appends a tool as the client gets it.
func appendListed(tools [][]byte, o *options.Resolved, d inject.Definition) [][]byte {
	switch {
	case d.HeaderError != nil && o.HeaderValidation == options.ValidationEnforce:
		// It is left out, as a conforming client would do:
		// https://modelcontextprotocol.io/specification/2026-07-28/server/tools#x-mcp-header.
		return tools
	case o.Mode == options.ModeInject:
		return append(tools, d.Injected())
	}
	return append(tools, d.Raw)
}
