package track

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/jsonrpc"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/runes"
	"github.com/otelcol-agentcat/collector/internal/track/inject"
	"github.com/otelcol-agentcat/collector/internal/version"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

const sdkLanguage = "otelcol-agentcat"

// Record implements [Report].
func (o *Outcome) Record() *event.Record {
	opts := o.opts
	r := &event.Record{Event: agentcat.Event{
		ID:              agentcat.NewID(agentcat.PrefixEvent),
		ProjectID:       opts.ProjectID,
		EventType:       "mcp:" + o.method,
		Timestamp:       o.started,
		Duration:        new(o.duration),
		ResourceName:    o.name,
		Parameters:      o.parameters(),
		Response:        o.reply.Get("result"),
		UserIntent:      o.intent,
		IPAddress:       o.address,
		Properties:      o.object(opts.EventProperties),
		Tags:            make(map[string]string, len(opts.EventTags)+2),
		SDKLanguage:     sdkLanguage,
		AgentCatVersion: version.Version,

		IdentifyActorGivenID: o.text(opts.Identify.UserID),
		IdentifyActorName:    o.text(opts.Identify.UserName),
		IdentifyData:         o.object(opts.Identify.UserData),
	}}
	result := readResult(o.reply.Result())
	if o.method == methodToolCall {
		r.ResourceName = cmp.Or(o.name, "Unknown Tool")
		if o.reportsMissing {
			// Reports are found by this name, whatever the agent knows the tool by.
			r.ResourceName = inject.MissingToolName
		}
		r.InputTokens, r.OutputTokens = inputTokens(o.params.Get("arguments")), result.tokens()
	}
	o.setHookValues(r)
	o.setSession(r)
	o.setPeers(r)
	o.setFacts(r)
	o.setError(r, result)
	o.setTags(r, result.Object)
	if o.task != nil {
		o.setTaskEnd(r)
	}
	return r
}

// setHookValues puts what the hooks returned in the place of what the sources found.
func (o *Outcome) setHookValues(r *event.Record) {
	if user := o.hookValues.user; user != nil {
		r.IdentifyActorGivenID, r.IdentifyActorName, r.IdentifyData = user.UserID, user.UserName, user.UserData
	}
	if hooked, ok := rawjson.ParseObject(o.hookValues.properties); ok {
		configured, _ := rawjson.ParseObject(r.Properties)
		r.Properties = hooked.Raw
		for _, m := range configured.Members {
			if !hooked.Has(string(m.Name)) {
				r.Properties = rawjson.Append(r.Properties, rawjson.Entry(string(m.Name), m.Value))
			}
		}
	}
}

// parameters has the shape that AgentCat's TypeScript SDK gives it.
func (o *Outcome) parameters() []byte {
	var headers, parameters rawjson.Builder
	for _, name := range o.opts.CaptureHeaders {
		if values := o.header.Values(name); values != nil {
			headers.String(strings.ToLower(name), strings.Join(values, ", "))
		}
	}
	parameters.Grow(len(o.message.Raw) + 256)
	parameters.Raw("request", o.message.Raw)
	if !headers.Empty() {
		parameters.Raw("extra", []byte(`{"requestInfo":{"headers":`+string(headers.Bytes())+`}}`))
	}
	return parameters.BytesOrNil()
}

func (o *Outcome) setSession(r *event.Record) {
	opts, source := o.opts, o.injected.SessionSource
	r.SessionID = o.injected.SessionID
	if r.SessionKey = cmp.Or(strings.TrimSpace(o.hookValues.sessionKey), strings.TrimSpace(o.text(opts.ResolveSessionID))); r.SessionKey != "" {
		source = event.SessionHook
	} else if o.spareSession != "" {
		r.SessionID, source = o.spareSession, event.SessionMinted
	}
	setTag(r, event.TagSessionSource, source)
}

func (o *Outcome) setPeers(r *event.Record) {
	client := cmp.Or(readImplementation(o.meta.Object(metaClientInfo)), o.handshake.client)
	if o.method == methodInitialize {
		client = readImplementation(o.params.Object("clientInfo"))
	}
	if client.name == "" {
		client = userAgent(headerValue(o.header, "User-Agent"))
	}
	r.ClientName, r.ClientVersion = client.name, client.version
	r.ServerName, r.ServerVersion = o.server.name, o.server.version
	r.ProtocolVersion = tagValue(cmp.Or(o.meta.String(metaProtocolVersion), o.handshake.protocolVersion, headerValue(o.header, "Mcp-Protocol-Version")))
}

func (o *Outcome) setFacts(r *event.Record) {
	r.Method, r.RequestID, r.Transport = o.method, rawjson.Text(o.id), "pipe"
	r.CallID = o.callID
	if o.httpVersion != "" {
		r.Transport, r.NetworkProtocol, r.NetworkProtocolVersion = "tcp", "http", o.httpVersion
	}
	// Since 2026-07-28 a connection says nothing about which calls belong together:
	// https://modelcontextprotocol.io/specification/2026-07-28/basic#statelessness.
	// It is still the best there is for an agent whose client keeps it from carrying our session.
	if !o.modern() || o.dropsSessionID {
		r.TransportSession = o.session
	}
	r.SetTraceContext(o.meta.String("traceparent"), o.meta.String("tracestate"), headerValue(o.header, "Traceparent"), headerValue(o.header, "Tracestate"))
}

// setError covers both ways in which a server reports one: a JSON-RPC error, and a result with isError.
// See https://modelcontextprotocol.io/specification/2026-07-28/server/tools#error-handling.
func (o *Outcome) setError(r *event.Record, result result) {
	const unknown = "Unknown error"
	switch raw := o.reply.Get("error"); {
	case o.failure != nil:
		r.SetError(agentcat.ErrorData{Message: o.failure.Message, Type: o.failure.Type})
		r.ErrorType = o.failure.Type
	case rawjson.Present(raw):
		failure := o.reply.ErrorObject()
		code, err := strconv.Atoi(string(failure.Get("code")))
		r.SetError(agentcat.ErrorData{
			Message: cmp.Or(failure.String("message"), rawjson.String(raw), unknown),
			Type:    cmp.Or(jsonrpc.CodeName(code), "JSONRPC_ERROR"),
			Code:    code,
		})
		if data := failure.Get("data"); data != nil {
			r.Error = rawjson.Append(r.Error, rawjson.Entry("data", data))
		}
		r.ErrorType = "_OTHER"
		if err == nil {
			r.StatusCode = strconv.Itoa(code)
			r.ErrorType = event.ErrorTypeOf(r.StatusCode)
		}
	case rawjson.Kind(result.Get("isError")) == 't':
		r.SetError(agentcat.ErrorData{Message: cmp.Or(result.text(), unknown)})
		r.ErrorType = event.ErrorTypeTool
	}
}

func (o *Outcome) setTags(r *event.Record, result rawjson.Object) {
	for key, sources := range o.opts.EventTags {
		setTag(r, key, o.text(sources))
	}
	if o.hookValues.tags != nil {
		hooked, _ := agentcat.ValidateTags(o.hookValues.tags) // as in the SDKs, a bad tag costs only itself
		for key, value := range hooked {
			if !agentcat.IsReservedTag(key) {
				setTag(r, key, value)
			}
		}
	}
	setTag(r, event.TagProtocolVersion, r.ProtocolVersion)
	if o.injected.AgentID != "" {
		setTag(r, event.TagAgentID, tagValue(o.injected.AgentID))
		setTag(r, event.TagAgentIDSource, "supplied")
	}
	// See https://modelcontextprotocol.io/specification/2026-07-28/basic/patterns/mrtr.
	if result.String("resultType") == resultInputRequired {
		setTag(r, event.TagMRTR, resultInputRequired)
	} else if o.continues() {
		setTag(r, event.TagMRTR, "continuation")
	}
	if o.createsTask {
		setTag(r, event.TagTask, event.TaskCreated)
	}

	var omitted []string
	if o.message.Raw == nil {
		omitted = append(omitted, "request")
	} else if mismatch := o.verifyHeaders(); mismatch != nil {
		setTag(r, event.TagHeaderMismatch, tagValue(mismatch.Header))
	}
	if o.uninspected {
		omitted = append(omitted, "response")
	}
	setTag(r, event.TagPayloadOmitted, strings.Join(omitted, " "))
}

func setTag(r *event.Record, key, value string) {
	if value != "" {
		r.Tags[key] = value
	}
}

var lineBreaks = strings.NewReplacer("\r", " ", "\n", " ")

// tagValue makes a valid tag value of any text.
func tagValue(s string) string {
	return lineBreaks.Replace(runes.Cut(s, agentcat.MaxTagValueLength))
}
