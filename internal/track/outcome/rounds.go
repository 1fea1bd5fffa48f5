package outcome

import (
	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// A call that asks for input is sent again with the answers, so its rounds are joined by what each of them repeats. An ID
// of ours in requestState would be exact, but would break the call on any path that does not take it out again.
// See https://modelcontextprotocol.io/specification/2026-07-28/basic/patterns/mrtr.

// Continues reports whether the request is a later round. Input for a task comes in the same member.
func (r *Request) Continues() bool {
	responses := r.Params.Object("inputResponses")
	// A client that writes both members into every request leaves both empty in a first round.
	answers := len(responses.Members) > 0 || responses.Raw != nil && !r.Params.Has("requestState")
	return (answers || r.Params.String("requestState") != "") && !r.Params.Has("taskId")
}

// JoinRounds gives the request the ID and, if it opens one, the session that the other rounds have.
func (r *Request) JoinRounds(callID string) {
	if r.CallID = callID; r.Injected.SessionSource == event.SessionMinted {
		r.Injected.SessionID = NewSession(callID)
	}
}

// NewSession returns the session that a call opens. Each of its rounds gets the same.
func NewSession(callID string) string {
	if callID == "" {
		return agentcat.NewID(agentcat.PrefixSession)
	}
	return agentcat.DeriveID(agentcat.PrefixSession, callID, "")
}
