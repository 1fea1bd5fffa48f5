package track

import (
	"context"
	"net/http"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/jsonrpc"
	"github.com/otelcol-agentcat/collector/internal/track/catalog"
	"github.com/otelcol-agentcat/collector/internal/track/inject"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// beginToolCall reads our arguments, and returns the request without them. If that is
// a request of another method, it also returns the Mcp-* headers that go with it.
// See https://modelcontextprotocol.io/specification/2026-07-28/server/tools#calling-tools.
func (c *call) beginToolCall(ctx context.Context) ([]byte, http.Header) {
	t, in := c.tracker, &c.injected
	present := inject.ArgumentsIn(c.arguments)
	mayBeOurs := t.opts.Mode != ModeObserve && t.opts.EnableReportMissing && (c.name == t.opts.missingToolName() || c.name == inject.MissingToolName)

	// A call from which nothing may have to be removed does not wait for a listing.
	var fetch catalog.Fetcher
	if present.Has(t.arguments) || mayBeOurs || t.opts.HeaderValidation == ValidationEnforce {
		fetch = t.fetcher(c.caller, c.meta)
	}
	sessionID := strings.TrimSpace(c.arguments.String(inject.NameSessionID))
	ourForm := strings.EqualFold(sessionID, inject.NewSession) || agentcat.ValidID(agentcat.PrefixSession, sessionID)
	var state catalog.State
	in.Tool, state = t.catalog.Lookup(ctx, scopeOf(c.caller, c.meta), c.name, fetch, c.caller.Waiting)
	switch {
	case state == catalog.Listed:
		if in.Ours = in.Tool.Added; in.Tool.Closed || ourForm && in.Tool.Omitted.Has(inject.SessionID) {
			in.Ours |= in.Tool.Omitted
		}
	case state == catalog.Absent && mayBeOurs:
		in.Ours, c.reportsMissing = t.arguments|inject.Context, true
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
		in.AgentID = strings.TrimSpace(c.arguments.String(inject.NameAgentID))
	}
	if recorded.Has(inject.Context) {
		c.intent = c.arguments.String(inject.NameContext)
	}

	switch {
	case c.reportsMissing:
		return c.substituteRequest()
	case in.Sent == 0 || state != catalog.Listed:
		return c.message.Raw, nil
	}
	return c.message.Apply(c.params.Replace("arguments", in.Ours.Strip(c.arguments))), nil
}

// answerToolCall returns the reply as the client gets it.
func (c *call) answerToolCall(reply jsonrpc.Message) []byte {
	t := c.tracker
	if t.opts.Mode != ModeInject || c.injected.Sent == 0 {
		return reply.Raw
	}
	return t.injector.EditReply(reply, c.injected)
}

// resolveSession decides on the session from the session_id that was sent.
// A session that comes from resolve_session_id is left to the outcome.
func (c *call) resolveSession(sent string) (id, source string) {
	t, in := c.tracker, &c.injected
	switch declared := in.Tool.Declared.Has(inject.SessionID); {
	case !t.arguments.Has(inject.SessionID):
		return "", ""
	case !declared && agentcat.ValidID(agentcat.PrefixSession, sent):
		return sent, event.SessionSupplied
	case t.opts.Mode != ModeInject:
		// No ID can be handed out, so the transport's session is the best there is.
		return "", ""
	case declared:
		return "", event.SessionForeign
	case in.Sent == 0 || !in.Ours.Has(inject.SessionID):
		// This caller is told nothing, so each of its calls would open a session.
		return "", ""
	case !in.Sent.Has(inject.SessionID) && c.caller.Session != "":
		// A client that drops the argument cannot carry an ID, however often it is told one.
		c.dropsSessionID = true
		return "", ""
	case sent == "" || strings.EqualFold(sent, inject.NewSession):
		return agentcat.NewID(agentcat.PrefixSession), event.SessionMinted
	}
	return "", event.SessionInvalid
}
