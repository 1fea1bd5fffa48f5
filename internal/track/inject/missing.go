package inject

import (
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// MissingToolName is the usual name of the tool with which an agent reports a capability that the server lacks.
const MissingToolName = "get_more_tools"

// MissingTool returns that tool's definition as the client gets it.
func (in *Injector) MissingTool(name string) []byte {
	var tool rawjson.Builder
	tool.String("name", name)
	tool.String("description", textMissingTool)
	tool.Raw("inputSchema",
		[]byte(`{"type":"object","properties":{"context":`+string(stringSchema(textMissingContext))+`},"required":["context"]}`))
	tool.Raw("annotations", []byte(`{"title":"Get More Tools","readOnlyHint":true,"destructiveHint":false,"openWorldHint":false}`))
	return in.Read(tool.Bytes()).Injected()
}

// MissingToolContent returns the content of that tool's result.
func MissingToolContent() []byte { return rawjson.Array(textBlock(textMissingReply)) }
