package agentcatredactprocessor

import (
	"encoding/json"
	"errors"
	"unicode/utf8"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/runes"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
	"github.com/otelcol-agentcat/collector/processor/agentcatredactprocessor/internal/payload"
	"github.com/otelcol-agentcat/collector/processor/agentcatredactprocessor/internal/scan"
)

// Lengths in characters. A name's is that of the AgentCat API's columns.
const (
	maxName       = 255
	maxIntent     = 2048
	maxTraceState = 512
)

// The event's fields, as rules and findings name them.
const (
	fieldParameters   = "parameters"
	fieldResponse     = "response"
	fieldError        = "error"
	fieldProperties   = "properties"
	fieldIdentifyData = "identify_data"
	fieldExtra        = "extra"
	fieldIntent       = "user_intent"
	fieldTags         = "tags"
	fieldAddress      = "ip_address"
)

// textField is a text of an event, and how to treat it.
type textField struct {
	name  string
	at    *string
	set   scan.Set
	limit int
}

// textsOf lists every text but the system fields, the identity and the tags.
func textsOf(r *event.Record) [19]textField {
	return [...]textField{
		{fieldIntent, &r.UserIntent, scan.All, maxIntent},
		{"resource_name", &r.ResourceName, attributeSet(eventlog.ResourceAttr(eventlog.Method(r))), maxName},
		{"server_name", &r.ServerName, scan.SecretsOnly, maxName},
		{"server_version", &r.ServerVersion, scan.SecretsOnly, maxName},
		{"client_name", &r.ClientName, scan.SecretsOnly, maxName},
		{"client_version", &r.ClientVersion, scan.SecretsOnly, maxName},
		{"sdk_language", &r.SDKLanguage, scan.All, maxName},
		{"agentcat_version", &r.AgentCatVersion, scan.All, maxName},
		{"mcpcat_version", &r.MCPCatVersion, scan.All, maxName},
		{"event_id", &r.EventID, scan.All, maxName},
		{eventlog.AttrMethod, &r.Method, scan.SecretsOnly, maxName},
		{eventlog.AttrProtocolVersion, &r.ProtocolVersion, scan.All, maxName},
		{eventlog.AttrTransportSession, &r.TransportSession, scan.All, maxName},
		{eventlog.AttrRequestID, &r.RequestID, scan.All, maxName},
		{eventlog.AttrStatusCode, &r.StatusCode, scan.All, maxName},
		{eventlog.AttrErrorType, &r.ErrorType, scan.All, maxName},
		{eventlog.AttrTransport, &r.Transport, scan.All, maxName},
		{eventlog.AttrNetworkProtocol, &r.NetworkProtocol, scan.All, maxName},
		{eventlog.AttrNetworkProtocolVersion, &r.NetworkProtocolVersion, scan.All, maxName},
	}
}

// payloadField is a payload of an event, and how to treat it.
type payloadField struct {
	payload.Field
	at *json.RawMessage
}

// payloadsOf lists the payloads. The parameters are first.
func (p pass) payloadsOf(r *event.Record) [6]payloadField {
	identity := scan.SecretsOnly
	if p.cfg.HashIdentity {
		identity = scan.All
	}
	return [...]payloadField{
		{payload.Field{Name: fieldParameters, Layout: payload.Data, Set: scan.All}, &r.Parameters},
		{payload.Field{Name: fieldResponse, Layout: payload.Result, Set: scan.All}, &r.Response},
		{payload.Field{Name: fieldError, Set: scan.All}, &r.Error},
		{payload.Field{Name: fieldProperties, Set: scan.All}, &r.Properties},
		{payload.Field{Name: fieldIdentifyData, Set: identity}, &r.IdentifyData},
		{payload.Field{Name: fieldExtra, Set: scan.All}, &r.Extra},
	}
}

// redactTexts reports whether it cut a text.
func (p pass) redactTexts(r *event.Record) (cut bool) {
	for _, f := range textsOf(r) {
		masked := p.text(*f.at, f.name, f.set)
		*f.at = payload.CutText(masked, f.limit)
		cut = cut || *f.at != masked
	}
	// These have a syntax, which a mask or a cut would break.
	r.IPAddress = p.unlessMasked(r.IPAddress, fieldAddress, maxName)
	r.TraceState = p.unlessMasked(r.TraceState, eventlog.AttrTraceState, maxTraceState)
	r.TraceParent, r.TraceLink = traceParent(r.TraceParent), traceParent(r.TraceLink)
	if r.Origin != event.OriginSpan {
		r.Origin = ""
	}
	return cut
}

func (p pass) text(text, path string, set scan.Set) string {
	return p.Text(runes.Mend(text), payload.Field{Name: path, Set: set})
}

func (p pass) unlessMasked(text, path string, limit int) string {
	if p.text(text, path, scan.All) != text || len(text) > limit {
		return ""
	}
	return text
}

// traceParent returns the hex digits of a valid traceparent, without the text that later versions may add.
func traceParent(value string) string {
	if _, ok := event.ParseTraceParent(value); !ok {
		return ""
	}
	return value[:len("00-")+32+len("-")+16+len("-01")]
}

// redactPayloads reports whether a payload must be scanned again.
func (p pass) redactPayloads(r *event.Record) (again bool) {
	for _, f := range p.payloadsOf(r) {
		if len(*f.at) == 0 {
			continue
		}
		masked, shape, err := p.json(*f.at, f.Field)
		if err != nil || f.Name == fieldExtra && rawjson.Kind(masked) != '{' {
			p.dropPayload(f, reasonOf(err))
			continue
		}
		short := masked
		if f.Name == fieldError {
			short = payload.CutError(short)
		}
		// A mask may be longer than what it replaced.
		if !shape.Within(p.limits) || len(masked) > p.limits.String {
			short = payload.Cut(short, p.limits)
		}
		*f.at = short
		again = again || shape.Unsettled || string(short) != string(masked)
	}
	return again
}

func (p pass) json(raw []byte, f payload.Field) ([]byte, payload.Shape, error) {
	if !utf8.Valid(raw) {
		raw = []byte(runes.Mend(string(raw)))
	}
	return p.JSON(raw, f)
}

// reasonOf returns why a payload cannot be redacted.
func reasonOf(err error) reason {
	if errors.Is(err, payload.ErrTooMany) {
		return tooLarge
	}
	return invalidJSON
}

func (p pass) dropPayload(f payloadField, why reason) {
	*f.at = nil
	p.metrics.dropFields(p.ctx, why, 1)
}

var serverInfoField = payload.Field{Name: "server_info", Layout: payload.ServerInfo, Set: scan.All}

// redactServerInfo applies no limits, so that every tool stays listed.
func (p pass) redactServerInfo(r *event.Record) error {
	for range maxRounds {
		masked, shape, err := p.json(r.ServerInfo, serverInfoField)
		if err != nil {
			return reasonOf(err)
		}
		if r.ServerInfo = masked; !shape.Unsettled {
			return nil
		}
	}
	return unsettled
}

func (p pass) redactTags(r *event.Record) {
	if len(r.Tags) == 0 {
		return
	}
	valid := len(r.Tags) <= agentcat.MaxTags
	for key, value := range r.Tags {
		switch {
		case key == event.TagSessionSource && isSessionSource(value):
		case agentcat.IsReservedTag(key):
			value = p.text(value, fieldTags+"."+key, scan.All)
		case p.text(key, fieldTags+".*", scan.All) != key:
			// No valid key can hold a mask.
			delete(r.Tags, key)
			p.metrics.dropFields(p.ctx, invalidTag, 1)
			continue
		case p.Sensitive(key) && value != "true" && value != "false":
			value = p.Mask(value, scan.Key, fieldTags+"."+key)
		default:
			value = p.text(value, fieldTags+"."+key, scan.All)
		}
		r.Tags[key] = value
		valid = valid && agentcat.ValidateTag(key, value) == nil
	}
	if !valid {
		var dropped []string
		r.Tags, dropped = agentcat.ValidateTags(r.Tags)
		p.metrics.dropFields(p.ctx, invalidTag, len(dropped))
	}
}
