// Package eventlog converts between events and log records. The table in package event gives each field its
// attribute. The constants here are for code that looks an attribute up by name, and a new field needs none.
// Disk queues hold these records, so a name, once released, must stay readable.
package eventlog

// ScopeName is the instrumentation scope of the records.
const ScopeName = "github.com/otelcol-agentcat/collector"

// Attributes of the event.
const (
	// AttrEventID marks a record as ours.
	AttrEventID      = "agentcat.event.id"
	AttrProjectID    = "agentcat.project.id"
	AttrSessionID    = "session.id"
	AttrToolName     = "gen_ai.tool.name"
	AttrPromptName   = "gen_ai.prompt.name"
	AttrResourceURI  = "mcp.resource.uri"
	AttrResourceName = "agentcat.resource.name"
	AttrIntent       = "agentcat.intent"
	AttrDuration     = "agentcat.duration_ms"
	AttrIsError      = "agentcat.is_error"
	AttrClientName   = "mcp.client.name"
)

// Attributes that hold JSON text.
const (
	AttrParameters = "agentcat.parameters"
	AttrResponse   = "agentcat.response"
	AttrError      = "agentcat.error"
	AttrUserData   = "agentcat.user.data"
	AttrExtra      = "agentcat.extra"
	AttrServerInfo = "agentcat.server_info"
	AttrOwnTools   = "agentcat.server_info.own_tools"
)

// Attributes of the facts.
const (
	AttrSessionKey       = "agentcat.session.key"
	AttrMethod           = "mcp.method.name"
	AttrProtocolVersion  = "mcp.protocol.version"
	AttrTransportSession = "mcp.session.id"
	AttrRequestID        = "jsonrpc.request.id"
	AttrStatusCode       = "rpc.response.status_code"
	AttrErrorType        = "error.type"
	AttrTransport        = "network.transport"
	AttrTraceParent      = "agentcat.trace.parent"
	AttrTraceState       = "agentcat.trace.state"
	AttrTraceLink        = "agentcat.trace.link"
)

// AttrReplayed is true on a record that the events endpoint got from a file, so that a pipeline can keep it from
// outputs that would hold it twice.
const AttrReplayed = "agentcat.replayed"

// Attributes that the processor sets. They are never sent to AgentCat or a vendor.
const (
	// AttrRedactions lists the paths and kinds of what was masked.
	AttrRedactions = "agentcat.redactions"
	// AttrCredentials names the credentials among them, each with its path.
	AttrCredentials = "agentcat.masked_credentials"
	// AttrRedacted is true on every record that passed the processor.
	AttrRedacted = "agentcat.redacted"
)

// Attributes that exist only in an exporter's queue, on a record that was queued again.
const (
	AttrDeliveryPrefix = "agentcat.delivery."
	// AttrDeliveryDone has a bit for each part of the event that must not be sent again.
	AttrDeliveryDone = AttrDeliveryPrefix + "done"
	// AttrDeliveryDropped is the reason why a part was given up.
	AttrDeliveryDropped = AttrDeliveryPrefix + "dropped"
	// AttrDeliveryFailingSince is the time of the first failure, in Unix milliseconds.
	AttrDeliveryFailingSince = AttrDeliveryPrefix + "failing_since"
)

// Attributes of the resource.
const (
	AttrServiceName    = "service.name"
	AttrServiceVersion = "service.version"
)

// Attributes of spans, and of their exception events.
const (
	AttrOperationName       = "gen_ai.operation.name"
	AttrConversationID      = "gen_ai.conversation.id"
	AttrToolArguments       = "gen_ai.tool.call.arguments"
	AttrToolResult          = "gen_ai.tool.call.result"
	AttrExceptionType       = "exception.type"
	AttrExceptionMessage    = "exception.message"
	AttrExceptionStacktrace = "exception.stacktrace"
)
