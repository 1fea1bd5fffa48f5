package storage

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// ownArguments returns a call's arguments without those that tracking took for itself. A tool may have an argument of
// the same name, so each goes only if the event shows that it was taken.
func ownArguments(r *event.Record, arguments rawjson.Object) []byte {
	var taken []string
	if r.UserIntent != "" && rawjson.Kind(arguments.Get("context")) == '"' {
		taken = append(taken, "context")
	}
	if r.Tags[event.TagAgentID] != "" {
		taken = append(taken, "agent_id")
	}
	if tookSessionID(r, strings.TrimSpace(arguments.String("session_id"))) {
		taken = append(taken, "session_id")
	}
	return arguments.Without(taken...)
}

func tookSessionID(r *event.Record, sent string) bool {
	switch r.Tags[event.TagSessionSource] {
	case event.SessionMinted, event.SessionSupplied, event.SessionInvalid:
		return true
	case event.SessionForeign:
		return false
	}
	return strings.EqualFold(sent, "start") || sent != "" && sent == r.SessionID
}

// obscuring matches what redaction leaves in place of values that may have differed: a mask without a hash, a
// notice, or a container that was cut.
var obscuring = regexp.MustCompile(`(?i)\[redacted(:[a-z_]+)?\]| redacted - not supported|"\[(Object|Array|MaxProperties ~)\]"`)

// minCutString is less than any limit on strings that a sender or redaction is likely to have.
const minCutString = 1024

// IsObscured reports whether a JSON value may stand for several, because a part of it was masked or cut off.
func IsObscured(value []byte) bool {
	return bytes.IndexByte(value, '[') >= 0 && obscuring.Match(value) || len(value) > minCutString && bytes.Contains(value, []byte(`..."`))
}
