package agentcatredactprocessor

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
	"github.com/otelcol-agentcat/collector/processor/agentcatredactprocessor/internal/scan"
)

// setSession derives a session for an event that has none, and hides one that gives something away.
func (p pass) setSession(r *event.Record, attrs, resource pcommon.Map) {
	source := r.Tags[event.TagSessionSource]
	if r.SessionID != "" || r.EventType == event.TypeServerInfo || source == event.SessionInvalid || source == event.SessionForeign {
		r.SessionID = p.safeSession(r.SessionID, r.ProjectID)
		return
	}
	for _, name := range p.cfg.Session.FromAttributes {
		for _, from := range []pcommon.Map{attrs, resource} {
			value, ok := from.Get(name)
			if !ok {
				continue
			}
			if key := trimKey(value.AsString()); key != "" {
				r.SessionID = agentcat.DeriveID(agentcat.PrefixSession, key, r.ProjectID)
				// The SDKs derive from whatever a hook returns. Any other attribute may name the session itself.
				if agentcat.ValidID(agentcat.PrefixSession, key) && key != trimKey(r.SessionKey) {
					r.SessionID = key
				}
				return
			}
		}
	}
}

// trimKey trims what any of the SDKs trims.
func trimKey(key string) string {
	return strings.TrimFunc(key, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
}

// safeSession returns a free-form session as it is, unless it needs a mask, which would join it with others.
func (p pass) safeSession(id, project string) string {
	if id == "" || agentcat.ValidID(agentcat.PrefixSession, id) || len(id) <= maxName && p.text(id, "session_id", scan.All) == id {
		return id
	}
	return agentcat.DeriveID(agentcat.PrefixSession, id, project)
}

func isSessionSource(value string) bool {
	switch value {
	case event.SessionMinted, event.SessionSupplied, event.SessionHook, event.SessionInvalid, event.SessionForeign:
		return true
	}
	return false
}

func (p pass) redactIdentity(r *event.Record) {
	r.IdentifyActorGivenID = p.identity(r.IdentifyActorGivenID, "identify_actor_given_id")
	r.ActorID = p.identity(r.ActorID, "actor_id")
	r.IdentifyActorName = p.identity(r.IdentifyActorName, "identify_actor_name")
}

// identity never gives two users the same value: what it cannot keep whole becomes a hash of the whole.
func (p pass) identity(value, path string) string {
	var kind scan.Kind
	switch {
	case value == "" || scan.IsMask([]byte(value)):
		return value
	case p.cfg.HashIdentity || utf8.RuneCountInString(value) > maxName:
		kind = scan.Identity
		p.Add(path, kind)
	case p.text(value, path, scan.SecretsOnly) != value:
		kind = scan.Secrets
	default:
		return value
	}
	return p.scanner.MaskID(kind, value)
}
