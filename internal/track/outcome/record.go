package outcome

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/jsonrpc"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/runes"
	"github.com/otelcol-agentcat/collector/internal/track/callers"
	"github.com/otelcol-agentcat/collector/internal/track/inject"
	"github.com/otelcol-agentcat/collector/internal/track/protocol"
	"github.com/otelcol-agentcat/collector/internal/version"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// SDKLanguage is what events have in place of an SDK's language.
const SDKLanguage = "otelcol-agentcat"

// Record implements [Report].
func (o *Outcome) Record() *event.Record {
	opts := o.Opts
	r := &event.Record{Event: agentcat.Event{
		ID:              agentcat.NewID(agentcat.PrefixEvent),
		ProjectID:       opts.ProjectID,
		EventType:       "mcp:" + o.Method,
		Timestamp:       o.Started,
		Duration:        new(o.Duration),
		ResourceName:    o.Name,
		Parameters:      o.parameters(),
		Response:        o.Reply.Get("result"),
		UserIntent:      o.Intent,
		IPAddress:       o.Address,
		Properties:      o.object(opts.EventProperties),
		Tags:            make(map[string]string, len(opts.EventTags)+2),
		SDKLanguage:     SDKLanguage,
		AgentCatVersion: version.Version,

		IdentifyActorGivenID: o.text(opts.Identify.UserID),
		IdentifyActorName:    o.text(opts.Identify.UserName),
		IdentifyData:         o.object(opts.Identify.UserData),
	}}
	result := o.Reply.Result()
	if o.Method == protocol.MethodToolCall {
		r.ResourceName = cmp.Or(o.Name, "Unknown Tool")
		if o.ReportsMissing {
			// Reports are found by this name, whatever the agent knows the tool by.
			r.ResourceName = inject.MissingToolName
		}
		r.InputTokens, r.OutputTokens = inputTokens(o.Params.Get("arguments")), outputTokens(result)
	}
	o.setHookValues(r)
	o.setSession(r)
	o.setPeers(r)
	o.setFacts(r)
	o.setError(r, result)
	o.setTags(r, result)
	if o.Task != nil {
		o.setTaskEnd(r)
	}
	return r
}

// setHookValues puts what the hooks returned in the place of what the sources found.
func (o *Outcome) setHookValues(r *event.Record) {
	if user := o.HookValues.User; user != nil {
		r.IdentifyActorGivenID, r.IdentifyActorName, r.IdentifyData = user.UserID, user.UserName, user.UserData
	}
	if hooked, ok := rawjson.ParseObject(o.HookValues.Properties); ok {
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
	for _, name := range o.Opts.CaptureHeaders {
		if values := o.Header.Values(name); values != nil {
			headers.String(strings.ToLower(name), strings.Join(values, ", "))
		}
	}
	parameters.Grow(len(o.Message.Raw) + 256)
	parameters.Raw("request", o.Message.Raw)
	if !headers.Empty() {
		parameters.Raw("extra", []byte(`{"requestInfo":{"headers":`+string(headers.Bytes())+`}}`))
	}
	return parameters.BytesOrNil()
}

func (o *Outcome) setSession(r *event.Record) {
	opts, source := o.Opts, o.Injected.SessionSource
	r.SessionID = o.Injected.SessionID
	r.SessionKey = cmp.Or(strings.TrimSpace(o.HookValues.SessionKey), strings.TrimSpace(o.text(opts.ResolveSessionID)))
	if r.SessionKey != "" {
		source = event.SessionHook
	} else if o.FallbackSession != "" {
		r.SessionID, source = o.FallbackSession, event.SessionMinted
	}
	setTag(r, event.TagSessionSource, source)
}

func (o *Outcome) setPeers(r *event.Record) {
	client := cmp.Or(protocol.ReadImplementation(o.Meta.Object(protocol.MetaClientInfo)), o.Handshake.Client)
	if o.Method == protocol.MethodInitialize {
		client = protocol.ReadImplementation(o.Params.Object("clientInfo"))
	}
	if client.Name == "" {
		client = callers.UserAgent(o.Header.Get("User-Agent"))
	}
	r.ClientName, r.ClientVersion = client.Name, client.Version
	r.ServerName, r.ServerVersion = o.Server.Name, o.Server.Version
	r.ProtocolVersion = tagValue(cmp.Or(o.Meta.String(protocol.MetaProtocolVersion),
		o.Handshake.ProtocolVersion, o.Header.Get("Mcp-Protocol-Version")))
}

func (o *Outcome) setFacts(r *event.Record) {
	r.Method, r.RequestID, r.Transport = o.Method, rawjson.Text(o.ID), "pipe"
	r.CallID = o.CallID
	if o.httpVersion != "" {
		r.Transport, r.NetworkProtocol, r.NetworkProtocolVersion = "tcp", "http", o.httpVersion
	}
	// Since 2026-07-28 a connection says nothing about which calls belong together:
	// https://modelcontextprotocol.io/specification/2026-07-28/basic#statelessness.
	// It is still the best there is for an agent whose client keeps it from carrying our session.
	if !o.Modern() || o.DropsSessionID {
		r.TransportSession = o.Session
	}
	r.SetTraceContext(o.Meta.String("traceparent"), o.Meta.String("tracestate"),
		o.Header.Get("Traceparent"), o.Header.Get("Tracestate"))
}

// setError covers both ways in which a server reports one: a JSON-RPC error, and a result with isError.
// See https://modelcontextprotocol.io/specification/2026-07-28/server/tools#error-handling.
func (o *Outcome) setError(r *event.Record, result rawjson.Object) {
	const unknown = "Unknown error"
	switch raw := o.Reply.Get("error"); {
	case o.Failure != nil:
		r.SetError(agentcat.ErrorData{Message: o.Failure.Message, Type: o.Failure.Type})
		r.ErrorType = o.Failure.Type
	case rawjson.Present(raw):
		failure := o.Reply.ErrorObject()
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
		r.SetError(agentcat.ErrorData{Message: cmp.Or(resultText(result), unknown)})
		r.ErrorType = event.ErrorTypeTool
	}
}

func (o *Outcome) setTags(r *event.Record, result rawjson.Object) {
	for key, sources := range o.Opts.EventTags {
		setTag(r, key, o.text(sources))
	}
	if o.HookValues.Tags != nil {
		hooked, _ := agentcat.ValidateTags(o.HookValues.Tags) // as in the SDKs, a bad tag costs only itself
		for key, value := range hooked {
			if !agentcat.IsReservedTag(key) {
				setTag(r, key, value)
			}
		}
	}
	setTag(r, event.TagProtocolVersion, r.ProtocolVersion)
	if o.Injected.AgentID != "" {
		setTag(r, event.TagAgentID, tagValue(o.Injected.AgentID))
		setTag(r, event.TagAgentIDSource, "supplied")
	}
	// See https://modelcontextprotocol.io/specification/2026-07-28/basic/patterns/mrtr.
	if result.String("resultType") == protocol.ResultInputRequired {
		setTag(r, event.TagMRTR, protocol.ResultInputRequired)
	} else if o.Continues() {
		setTag(r, event.TagMRTR, "continuation")
	}
	if o.CreatesTask {
		setTag(r, event.TagTask, event.TaskCreated)
	}

	var omitted []string
	if o.Message.Raw == nil {
		omitted = append(omitted, "request")
	} else if mismatch := o.VerifyHeaders(); mismatch != nil {
		setTag(r, event.TagHeaderMismatch, tagValue(mismatch.Header))
	}
	if o.Uninspected {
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
