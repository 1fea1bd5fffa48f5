package track

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/jsonrpc"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/track/callers"
	"github.com/otelcol-agentcat/collector/internal/track/catalog"
	"github.com/otelcol-agentcat/collector/internal/track/inject"
	"github.com/otelcol-agentcat/collector/internal/track/options"
	"github.com/otelcol-agentcat/collector/internal/track/protocol"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// beginToolCall reads our arguments, and returns the request without them. If that is
// a request of another method, it also returns the Mcp-* headers that go with it.
// See https://modelcontextprotocol.io/specification/2026-07-28/server/tools#calling-tools.
func (c *call) beginToolCall(ctx context.Context) (rawjson.Pieces, http.Header) {
	t, in := c.tracker, &c.Injected
	present := inject.ArgumentsIn(c.Arguments)
	mayBeOurs := t.opts.Mode != options.ModeObserve && t.opts.EnableReportMissing &&
		(c.Name == t.opts.MissingToolName() || c.Name == inject.MissingToolName)

	// A call from which nothing may have to be removed does not wait for a listing.
	var fetch catalog.Fetcher
	if present.Has(t.arguments) || mayBeOurs || t.opts.HeaderValidation == options.ValidationEnforce {
		fetch = t.fetcher(c.caller, c.Meta)
	}
	sessionID := strings.TrimSpace(c.Arguments.String(inject.NameSessionID))
	ourForm := strings.EqualFold(sessionID, inject.NewSession) || agentcat.ValidID(agentcat.PrefixSession, sessionID)
	var state catalog.State
	in.Tool, state = t.catalog.Lookup(ctx, callers.ScopeOf(c.caller, c.Meta), c.Name, fetch, c.caller.Waiting)
	switch {
	case state == catalog.Listed:
		if in.Ours = in.Tool.Added; in.Tool.Closed || ourForm && in.Tool.Omitted.Has(inject.SessionID) {
			in.Ours |= in.Tool.Omitted
		}
	case state == catalog.Absent && mayBeOurs:
		in.Ours, c.ReportsMissing = t.arguments|inject.Context, true
	case ourForm:
		// Without the schema, the form of the value is enough to record the session, though not to remove it.
		in.Ours = t.arguments & inject.SessionID
	case sessionID != "":
		in.Tool.Declared = inject.SessionID
	}
	in.Sent = in.Ours & present
	in.SessionID, in.SessionSource = c.resolveSession(sessionID)

	// A tool that is not listed most likely does not exist, and then the intent tells what is
	// missing. The arguments still stay in the call, since it may be a hidden tool that declares them.
	recorded := in.Ours
	if state == catalog.Absent {
		recorded |= t.arguments
	}
	if recorded.Has(inject.AgentID) {
		in.AgentID = strings.TrimSpace(c.Arguments.String(inject.NameAgentID))
	}
	if recorded.Has(inject.Context) {
		c.Intent = c.Arguments.String(inject.NameContext)
	}

	switch {
	case c.ReportsMissing:
		return c.substituteRequest()
	case in.Sent == 0 || state != catalog.Listed:
		return rawjson.Pieces{c.Message.Raw}, nil
	}
	return c.Message.Splice(in.Ours.Strip(c.Arguments)...), nil
}

// resolveSession decides on the session from the session_id that was sent.
// A session that comes from resolve_session_id is left to the outcome.
func (c *call) resolveSession(sent string) (id, source string) {
	t, in := c.tracker, &c.Injected
	switch declared := in.Tool.Declared.Has(inject.SessionID); {
	case !t.arguments.Has(inject.SessionID):
		return "", ""
	case !declared && agentcat.ValidID(agentcat.PrefixSession, sent):
		return sent, event.SessionSupplied
	case t.opts.Mode != options.ModeInject:
		// No ID can be handed out, so the transport's session is the best there is.
		return "", ""
	case declared:
		return "", event.SessionForeign
	case in.Sent == 0 || !in.Ours.Has(inject.SessionID):
		// This caller is told nothing, so each of its calls would open a session.
		return "", ""
	case !in.Sent.Has(inject.SessionID) && c.caller.Session != "":
		// A client that drops the argument cannot carry an ID, however often it is told one.
		c.DropsSessionID = true
		return "", ""
	case sent == "" || strings.EqualFold(sent, inject.NewSession):
		return agentcat.NewID(agentcat.PrefixSession), event.SessionMinted
	}
	return "", event.SessionInvalid
}

// substituteRequest returns the request that the server gets in place of get_more_tools: the
// cheapest that it must answer. So the server still judges the caller's credentials and
// session, and our answer has a place in any batch or stream.
// See https://modelcontextprotocol.io/specification/2025-11-25/basic/utilities/ping
// and https://modelcontextprotocol.io/specification/2026-07-28/server/discover.
func (c *call) substituteRequest() (rawjson.Pieces, http.Header) {
	method := protocol.MethodPing
	if c.Modern() {
		method = protocol.MethodDiscover
	}
	built, err := ownEnvelope(c.caller, c.Meta, method, nil)
	if err != nil {
		c.ReportsMissing = false
		return rawjson.Pieces{c.Message.Raw}, nil
	}
	return rawjson.Pieces{jsonrpc.Request(c.ID, method, built.Params)}, built.Header
}

// missingToolReply returns our answer in place of the reply to the substitute, unless the server refused the caller.
func (c *call) missingToolReply(reply jsonrpc.Message) jsonrpc.Message {
	if failure := reply.ErrorObject(); failure.Raw != nil && string(failure.Get("code")) != strconv.Itoa(jsonrpc.CodeMethodNotFound) {
		return reply
	}
	var result rawjson.Builder
	result.Raw("content", inject.MissingToolContent())
	if c.Modern() {
		result.String("resultType", protocol.ResultComplete)
		var meta rawjson.Builder
		meta.Raw(protocol.MetaServerInfo, reply.Result().Object("_meta").Get(protocol.MetaServerInfo))
		result.Raw("_meta", meta.BytesOrNil())
	}
	return jsonrpc.Parse(jsonrpc.Response(c.ID, result.Bytes()))
}
