package eventlog

import (
	"cmp"
	"os"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-agentcat/collector/internal/event"
)

// Attributes that only OpenTelemetry's latest conventions have. No log record of ours is written with them.
const (
	// AttrLatestStatusCode takes the place of AttrStatusCode.
	AttrLatestStatusCode = "rpc.status_code"
	// AttrPromptVariablePrefix is followed by the name of one of a prompt's arguments.
	AttrPromptVariablePrefix = "gen_ai.prompt.variable."
)

// Other is what the conventions put in place of a value that is unknown, or one too many.
const Other = "_OTHER"

// httpPrefix comes before the HTTP status in an event's error type. The latest conventions have the bare status.
const httpPrefix = "http_"

// ResourceAttr returns the attribute that holds the resource name of an MCP method.
func ResourceAttr(method string) string {
	switch method {
	case event.MethodToolCall:
		return AttrToolName
	case event.MethodPromptGet:
		return AttrPromptName
	case "resources/read", "resources/subscribe", "resources/unsubscribe":
		return AttrResourceURI
	}
	return AttrResourceName
}

// Conventions say which forms of OpenTelemetry's conventions spans and metrics get. The zero value is the default.
type Conventions struct {
	// Latest chooses the latest forms.
	Latest bool
	// Dup keeps the default forms beside them, where the names differ.
	Dup bool
}

// ConventionsFromEnv reads OTEL_SEMCONV_STABILITY_OPT_IN, in which the form with /dup has precedence.
// See https://opentelemetry.io/docs/specs/semconv/non-normative/rpc-migration/.
func ConventionsFromEnv() Conventions {
	var c Conventions
	for value := range strings.SplitSeq(os.Getenv("OTEL_SEMCONV_STABILITY_OPT_IN"), ",") {
		switch strings.ToLower(strings.TrimSpace(value)) {
		case "rpc", "gen_ai_latest_experimental":
			c.Latest = true
		case "rpc/dup":
			c.Latest, c.Dup = true, true
		}
	}
	return c
}

// PutFailure writes an event's JSON-RPC error code and error type, of which either may be empty.
func (c Conventions) PutFailure(attrs pcommon.Map, statusCode, errorType string) {
	if c.Latest {
		putText(attrs, AttrLatestStatusCode, statusCode)
		if status, ok := strings.CutPrefix(errorType, httpPrefix); ok && isHTTPFailure(status) {
			errorType = status
		}
	}
	if c.Latest && !c.Dup {
		attrs.Remove(AttrStatusCode)
	} else {
		putText(attrs, AttrStatusCode, statusCode)
	}
	putText(attrs, AttrErrorType, errorType)
}

// ReadLatestFailure completes a record that was read from a span's attributes, so that both forms give the same event.
func ReadLatestFailure(r *event.Record, attrs pcommon.Map) {
	r.StatusCode = cmp.Or(Text(attrs, AttrLatestStatusCode), r.StatusCode)
	// Beside a code, the error type is that code: JSON-RPC allows a server to choose 404.
	if r.StatusCode == "" && isHTTPFailure(r.ErrorType) {
		r.ErrorType = httpPrefix + r.ErrorType
	}
}

func isHTTPFailure(status string) bool {
	return len(status) == 3 && status >= "300" && status <= "599" && strings.Trim(status, "0123456789") == ""
}

// ErrorType returns the error type of a record's span and metrics, or "" if the call worked or the caller is at fault.
// It also covers a failed event whose sender recorded no error type, such as a custom one.
func ErrorType(r *event.Record) string {
	switch {
	case r.ErrorType != "" || r.StatusCode != "":
		return cmp.Or(r.ErrorType, event.ErrorTypeOf(r.StatusCode))
	case !r.Failed():
		return ""
	case r.MCPMethod() == event.MethodToolCall:
		return event.ErrorTypeTool
	}
	return Other
}
