package track

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/runes"
	"github.com/otelcol-agentcat/collector/internal/version"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

const (
	sdkLanguage = "otelcol-agentcat"
	// outcomeOverhead is about what an outcome holds besides its messages and headers.
	outcomeOverhead = 2048
)

// Outcome is a finished call. It holds the messages as they were, so that making the event can wait.
type Outcome struct {
	sent
	duration time.Duration
	accepted bool
	// session is the transport's.
	session string
	peer    *peer

	// One of these says how the call ended. The reply is not decorated.
	reply       rawjson.Object
	failure     *Failure
	uninspected bool
}

// Size returns about how many bytes the outcome holds.
func (o *Outcome) Size() int {
	size := outcomeOverhead + max(len(o.message.Raw), len(o.meta.Raw)) + len(o.reply.Raw) + len(o.intent) + len(o.name)
	for _, values := range o.caller.Header {
		for _, value := range values {
			size += len(value)
		}
	}
	return size
}

// Record makes the event.
func (o *Outcome) Record() *event.Record {
	opts := &o.tracker.opts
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
		IPAddress:       o.caller.Address,
		Properties:      o.object(opts.EventProperties),
		Tags:            make(map[string]string, len(opts.EventTags)+2),
		SDKLanguage:     sdkLanguage,
		AgentCatVersion: version.Version,

		IdentifyActorGivenID: o.text(opts.Identify.UserID),
		IdentifyActorName:    o.text(opts.Identify.UserName),
		IdentifyData:         o.object(opts.Identify.UserData),
	}}
	result := readResult(r.Response)
	if o.method == methodToolCall {
		r.ResourceName = cmp.Or(o.name, "Unknown Tool")
		r.InputTokens, r.OutputTokens = inputTokens(o.params.Get("arguments")), result.tokens()
	}
	o.setSession(r)
	o.setPeers(r, result.Object)
	o.setFacts(r)
	o.setError(r, result)
	o.setTags(r, result.Object)
	return r
}

// parameters has the shape that AgentCat's TypeScript SDK gives it.
func (o *Outcome) parameters() []byte {
	var headers, parameters rawjson.Builder
	for _, name := range o.tracker.opts.CaptureHeaders {
		headers.String(strings.ToLower(name), strings.Join(o.caller.Header.Values(name), ", "))
	}
	parameters.Grow(len(o.message.Raw) + 256)
	parameters.Raw("request", o.message.Raw)
	if !headers.Empty() {
		parameters.Raw("extra", []byte(`{"requestInfo":{"headers":`+string(headers.Bytes())+`}}`))
	}
	return parameters.BytesOrNil()
}

func (o *Outcome) setSession(r *event.Record) {
	opts, source := &o.tracker.opts, o.sessionSource
	r.SessionID = o.sessionID
	if r.SessionKey = strings.TrimSpace(o.text(opts.ResolveSessionID)); r.SessionKey != "" {
		source = event.SessionHook
	} else if opts.hookMode() && o.method == methodToolCall {
		r.SessionID, source = agentcat.NewID(agentcat.PrefixSession), event.SessionMinted
	}
	setTag(r, event.TagSessionSource, source)
}

func (o *Outcome) setPeers(r *event.Record, result rawjson.Object) {
	t, handshake := o.tracker, cmp.Or(o.peer, &peer{})
	client := cmp.Or(readImplementation(o.meta.Object(metaClientInfo)), handshake.client)
	if o.method == methodInitialize {
		client = readImplementation(o.params.Object("clientInfo"))
	}
	server := cmp.Or(t.learnServer(result), handshake.server, *cmp.Or(t.server.Load(), &implementation{}))
	r.ClientName, r.ClientVersion = client.name, client.version
	r.ServerName, r.ServerVersion = cmp.Or(t.opts.Name, server.name, t.settings.FallbackName), server.version
	r.ProtocolVersion = clamp(cmp.Or(o.meta.String(metaProtocolVersion), handshake.protocolVersion, o.caller.Header.Get("Mcp-Protocol-Version")))
}

func (o *Outcome) setFacts(r *event.Record) {
	r.Method, r.RequestID, r.Transport = o.method, rawjson.Text(o.id), "pipe"
	if o.caller.HTTPVersion != "" {
		r.Transport, r.NetworkProtocol, r.NetworkProtocolVersion = "tcp", "http", o.caller.HTTPVersion
	}
	// Since 2026-07-28 a connection says nothing about which calls belong together.
	if !o.modern() {
		r.TransportSession = o.session
	}
	r.SetTraceContext(o.meta.String("traceparent"), o.meta.String("tracestate"), o.caller.Header.Get("Traceparent"), o.caller.Header.Get("Tracestate"))
}

var errorNames = map[int]string{
	-32700: "PARSE_ERROR", -32600: "INVALID_REQUEST", -32601: "METHOD_NOT_FOUND", -32602: "INVALID_PARAMS", -32603: "INTERNAL_ERROR",
	-32002: "RESOURCE_NOT_FOUND", -32020: "HEADER_MISMATCH",
}

func (o *Outcome) setError(r *event.Record, result result) {
	const unknown = "Unknown error"
	switch raw := o.reply.Get("error"); {
	case o.failure != nil:
		r.SetError(agentcat.ErrorData{Message: o.failure.Message, Type: o.failure.Type})
		r.ErrorType = o.failure.Type
	case rawjson.Present(raw):
		failure := mustParse(raw)
		code, err := strconv.Atoi(string(failure.Get("code")))
		r.SetError(agentcat.ErrorData{
			Message: cmp.Or(failure.String("message"), rawjson.String(raw), unknown),
			Type:    cmp.Or(errorNames[code], "JSONRPC_ERROR"),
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
	for key, sources := range o.tracker.opts.EventTags {
		setTag(r, key, o.text(sources))
	}
	setTag(r, event.TagProtocolVersion, r.ProtocolVersion)
	if o.agentID != "" {
		setTag(r, event.TagAgentID, clamp(o.agentID))
		setTag(r, event.TagAgentIDSource, "supplied")
	}
	if result.String("resultType") == resultInputRequired {
		setTag(r, event.TagMRTR, resultInputRequired)
	} else if rawjson.Present(o.params.Get("inputResponses")) || rawjson.Present(o.params.Get("requestState")) {
		setTag(r, event.TagMRTR, "continuation")
	}

	var omitted []string
	if o.message.Raw == nil {
		omitted = append(omitted, "request")
	} else if mismatch := o.verifyHeaders(); mismatch != nil {
		setTag(r, event.TagHeaderMismatch, clamp(mismatch.Header))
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

// clamp makes a valid tag value of any text.
func clamp(s string) string {
	return lineBreaks.Replace(runes.Cut(s, agentcat.MaxTagValueLength))
}
