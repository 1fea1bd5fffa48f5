package track

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/track/callers"
	"github.com/otelcol-agentcat/collector/internal/track/outcome"
	"github.com/otelcol-agentcat/collector/internal/track/protocol"
)

const callIDSize = 12

// callID derives an ID from parts that every replica sees.
func (t *Tracker) callID(parts ...string) string {
	sum := sha256.New()
	for _, part := range append(parts, t.opts.ProjectID, t.settings.Route) {
		sum.Write(binary.AppendUvarint(nil, uint64(len(part))))
		sum.Write([]byte(part))
	}
	return "call_" + hex.EncodeToString(sum.Sum(nil)[:callIDSize])
}

// taskCallID joins a task's creation and its outcome.
func (t *Tracker) taskCallID(caller *callers.Caller, taskID string) string {
	if len(taskID) < outcome.MinUniqueTaskID {
		return t.callID("task", taskID, caller.Session)
	}
	return t.callID("task", taskID)
}

// roundCallID is the same for each round of a call, on any replica.
func (c *call) roundCallID() string {
	address := ""
	if c.Intent == "" {
		// Without the agent's own words, little tells the same call of two callers apart.
		address = c.Address
	}
	return c.tracker.callID("round", c.Method, c.Name, string(rawjson.Minimal(c.Arguments.Raw)),
		c.caller.Session, protocol.ReadImplementation(c.Meta.Object(protocol.MetaClientInfo)).Name,
		principal(c.Header.Get("Authorization")), address)
}

// principal names who sent a bearer token, if it can in a way that outlasts the token. A password is
// left out, since guesses at it could be checked against the ID.
func principal(authorization string) string {
	if payload, _ := rawjson.ParseObject(callers.Claims(authorization)); payload.Has("sub") {
		return payload.String("iss") + " " + rawjson.Text(payload.Get("sub"))
	}
	if scheme, token, _ := strings.Cut(authorization, " "); strings.EqualFold(scheme, "Bearer") {
		return token
	}
	return ""
}
