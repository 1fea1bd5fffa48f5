package track

import (
	"context"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// argumentSet is a set of the arguments that we add to tools.
type argumentSet uint8

const (
	argSession argumentSet = 1 << iota
	argAgent
	argContext
)

const (
	nameSession = "session_id"
	nameAgent   = "agent_id"
	nameContext = "context"
	// newSession is the session_id that asks for one.
	newSession = "start"
)

// argumentNames are in the order in which they are added to a schema.
var argumentNames = []string{nameSession, nameAgent, nameContext}

func argumentNamed(name string) argumentSet {
	switch name {
	case nameSession:
		return argSession
	case nameAgent:
		return argAgent
	case nameContext:
		return argContext
	}
	return 0
}

// namesIn returns those of our arguments that object has as members.
func namesIn(object rawjson.Object) argumentSet {
	var set argumentSet
	for _, m := range object.Members {
		set |= argumentNamed(string(m.Name))
	}
	return set
}

// handles is what our arguments said about a tool call.
type handles struct {
	// ours are the arguments that the tool has from us; carried are those of them that the call has.
	ours, carried argumentSet
	sessionID     string
	// sessionSource is a value of event.TagSessionSource, or "" when the session is left to others.
	sessionSource  string
	agentID        string
	intent         string
	reportsMissing bool
}

// beginToolCall reads our arguments, and returns the request without them.
func (c *call) beginToolCall(ctx context.Context, x *Exchange) []byte {
	t := c.tracker
	present := namesIn(c.arguments)
	mayBeOurs := t.opts.Mode != ModeObserve && t.opts.EnableReportMissing && c.name == missingToolName

	var fetch fetcher
	if t.opts.Mode == ModeInject || present&t.injected != 0 || mayBeOurs || t.opts.HeaderValidation == ValidationEnforce {
		fetch = t.fetcher(c.caller, c.meta)
	}
	var state toolState
	c.tool, state = t.catalog.lookup(ctx, scopeOf(c.caller, c.meta), c.name, fetch, c.caller.Waiting)

	sent := strings.TrimSpace(c.arguments.String(nameSession))
	ownShape := strings.EqualFold(sent, newSession) || agentcat.ValidID(agentcat.PrefixSession, sent)
	switch {
	case state == toolListed:
		c.ours = c.tool.takes(t.injected)
	case state == toolAbsent && mayBeOurs:
		c.ours, c.reportsMissing = t.injected|argContext, true
	case ownShape:
		// Without the schema, only the shape of a value can tell that it is ours.
		c.ours = t.injected & argSession
	case sent != "":
		c.tool.declared = argSession
	}
	c.carried = c.ours & present

	c.resolveSession(sent)
	if c.ours&argAgent != 0 {
		c.agentID = strings.TrimSpace(c.arguments.String(nameAgent))
	}
	if c.ours&argContext != 0 {
		c.intent = c.arguments.String(nameContext)
	}

	switch {
	case c.reportsMissing:
		return c.standInRequest(x)
	case c.carried == 0:
		return c.message.Raw
	}
	stripped := c.arguments.Filter(func(m rawjson.Member) bool { return argumentNamed(string(m.Name))&c.ours == 0 })
	return rawjson.Splice(c.message.Raw, c.arguments.Raw, stripped)
}

// resolveSession decides on the session from the session_id that was sent. Hook mode is left to the outcome.
func (c *call) resolveSession(sent string) {
	t := c.tracker
	switch {
	case t.injected&argSession == 0:
	case c.tool.declared&argSession == 0 && agentcat.ValidID(agentcat.PrefixSession, sent):
		c.sessionID, c.sessionSource = sent, event.SessionSupplied
	case t.opts.Mode != ModeInject:
		// No ID can be handed out, so the transport's session is the best there is.
	case c.tool.declared&argSession != 0:
		c.sessionSource = event.SessionForeign
	case sent == "" || strings.EqualFold(sent, newSession):
		c.sessionID, c.sessionSource = agentcat.NewID(agentcat.PrefixSession), event.SessionMinted
	default:
		c.sessionSource = event.SessionInvalid
	}
}
