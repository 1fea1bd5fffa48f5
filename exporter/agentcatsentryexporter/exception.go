package agentcatsentryexporter

import (
	"cmp"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/delivery"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

type exceptions struct {
	Values []exception `json:"values"`
}

type exception struct {
	Type       string     `json:"type"`
	Value      string     `json:"value"`
	Mechanism  mechanism  `json:"mechanism,omitzero"`
	Stacktrace stacktrace `json:"stacktrace,omitzero"`
}

type mechanism struct {
	Type    string `json:"type"`
	Handled bool   `json:"handled"`
}

type stacktrace struct {
	// AgentCat's frames have Sentry's members.
	Frames []agentcat.StackFrame `json:"frames"`
}

// platforms maps the SDKs' to Sentry's, where "javascript" means a browser.
var platforms = map[string]string{"javascript": "node", "python": "python", "go": "go"}

// exceptionsOf returns the error last, after its causes, as Sentry expects.
func exceptionsOf(e *delivery.Event) (all exceptions, platform string) {
	data := cmp.Or(e.ErrorData(), new(agentcat.ErrorData))
	for _, cause := range slices.Backward(data.ChainedErrors) {
		all.Values = append(all.Values,
			exception{Type: cmp.Or(cause.Type, "Error"), Value: cause.Message, Stacktrace: oldestFirst(cause.Frames, data.Platform)})
	}
	all.Values = append(all.Values, exception{
		Type:       cmp.Or(data.Type, "ToolCallError"),
		Value:      cmp.Or(data.Message, string(e.Error), "Unknown error"),
		Mechanism:  mechanism{Type: "mcp_tool_call"},
		Stacktrace: oldestFirst(data.Frames, data.Platform),
	})
	return all, platforms[data.Platform]
}

// oldestFirst puts frames in Sentry's order. A Python traceback has it; other stacks start at the failing call.
func oldestFirst(frames []agentcat.StackFrame, platform string) stacktrace {
	if platform != "python" {
		slices.Reverse(frames)
	}
	return stacktrace{Frames: frames}
}
