package agentcatexporter

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/otelcol-agentcat/collector/internal/delivery"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/runes"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// The widths of the API's columns, in characters. It answers 202 to a longer value, and then loses the event.
const (
	idWidth    = 31
	shortWidth = 50
	nameWidth  = 255
)

// maxFieldSize bounds each of the four unbounded fields that the API never shrinks, so that together
// they stay under the 1 MiB above which it loses an event. It replaces the other payloads itself.
const maxFieldSize = 240 << 10

// fit returns the event in a form that the API keeps.
func fit(e agentcat.Event) *agentcat.Event {
	e.ID = fitID(agentcat.PrefixEvent, e.ID, e.ProjectID)
	e.SessionID = fitID(agentcat.PrefixSession, e.SessionID, e.ProjectID)
	e.EventType = cmp.Or(e.EventType, agentcat.EventTypeCustom)
	for _, s := range []*string{&e.EventType, &e.ServerVersion, &e.ClientVersion, &e.SDKLanguage, &e.AgentCatVersion, &e.MCPCatVersion} {
		*s = runes.Cut(*s, shortWidth)
	}
	for _, s := range []*string{&e.ResourceName, &e.ServerName, &e.ClientName, &e.IdentifyActorName} {
		*s = runes.Cut(*s, nameWidth)
	}
	e.IdentifyActorGivenID, e.ActorID = delivery.CutID(e.IdentifyActorGivenID, nameWidth), delivery.CutID(e.ActorID, nameWidth)
	e.IPAddress = fitAddress(e.IPAddress)
	e.Tags = fitTags(e.Tags)

	for _, payload := range []*json.RawMessage{&e.Parameters, &e.Response, &e.Properties, &e.IdentifyData} {
		*payload = asObject(*payload, "value")
	}
	if e.Error != nil && rawjson.Kind(e.Error) != '{' {
		e.Error = asObject(rawjson.Quote(rawjson.Text(e.Error)), "message")
	}
	if rawjson.Kind(e.Extra) != '{' || len(e.Extra) > maxFieldSize {
		e.Extra = nil
	}
	for _, payload := range []*json.RawMessage{&e.Properties, &e.IdentifyData} {
		if len(*payload) > maxFieldSize {
			*payload = []byte(`{"value":"[too large]"}`)
		}
	}
	// A character takes up to 6 bytes in JSON.
	e.UserIntent = runes.Cut(e.UserIntent, maxFieldSize/6)
	return &e
}

// fitID derives an ID from one that is too long, so that a retry and a session's other events get the same.
func fitID(prefix agentcat.IDPrefix, id, projectID string) string {
	if utf8.RuneCountInString(id) <= idWidth {
		return id
	}
	return agentcat.DeriveID(prefix, id, projectID)
}

// fitAddress returns an IPv4 address, the only kind in the API's schema, or nothing.
func fitAddress(address string) string {
	ip, _ := netip.ParseAddr(strings.TrimSpace(address))
	if withPort, err := netip.ParseAddrPort(address); err == nil {
		ip = withPort.Addr()
	}
	if ip = ip.Unmap(); !ip.Is4() {
		return ""
	}
	return ip.String()
}

// asObject returns a payload that is an object, nothing for null, and for any other an object with one member.
func asObject(payload []byte, name string) []byte {
	switch {
	case !rawjson.Present(payload):
		return nil
	case rawjson.Kind(payload) == '{':
		return payload
	}
	var object rawjson.Builder
	object.Raw(name, payload)
	return object.Bytes()
}

// fitTags returns up to 50 tags that the API keeps, ours first. Unlike the SDKs, it takes no space in a key.
func fitTags(tags map[string]string) map[string]string {
	keys := slices.Sorted(maps.Keys(tags))
	fitted := make(map[string]string, min(len(tags), agentcat.MaxTags))
	for _, reserved := range []bool{true, false} {
		for _, key := range keys {
			if agentcat.IsReservedTag(key) != reserved || len(fitted) == agentcat.MaxTags {
				continue
			}
			name := strings.ReplaceAll(key, " ", "_")
			if rest, ok := strings.CutPrefix(name, "agentcat:"); ok {
				name = "agentcat." + rest
			}
			// A mended key must not pass for another tag.
			if _, taken := tags[name]; name != key && (taken || agentcat.IsReservedTag(name)) {
				continue
			}
			value := runes.Cut(strings.ReplaceAll(tags[key], "\n", " "), agentcat.MaxTagValueLength)
			if agentcat.ValidateTag(name, value) == nil {
				fitted[name] = value
			}
		}
	}
	return fitted
}
