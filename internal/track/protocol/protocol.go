// Package protocol has the names that MCP gives to methods and keys, and reads what clients and servers call themselves.
package protocol

// The methods that tracking looks into.
const (
	MethodToolCall         = "tools/call"
	MethodToolList         = "tools/list"
	MethodInitialize       = "initialize"
	MethodDiscover         = "server/discover"
	MethodListen           = "subscriptions/listen"
	MethodPing             = "ping"
	MethodCancelled        = "notifications/cancelled"
	MethodToolsChanged     = "notifications/tools/list_changed"
	MethodResourcesChanged = "notifications/resources/list_changed"
	MethodPromptsChanged   = "notifications/prompts/list_changed"

	MethodTaskGet    = "tasks/get"
	MethodTaskResult = "tasks/result"
	MethodTaskCancel = "tasks/cancel"
	MethodTaskList   = "tasks/list"
	// These tell a task's state in 2025-11-25, and since 2026-07-28.
	MethodTaskStatus = "notifications/tasks/status"
	MethodTasks      = "notifications/tasks"
)

// Keys of _meta. See https://modelcontextprotocol.io/specification/2026-07-28/basic#general-fields.
const (
	MetaProtocolVersion = "io.modelcontextprotocol/protocolVersion"
	MetaClientInfo      = "io.modelcontextprotocol/clientInfo"
	MetaCapabilities    = "io.modelcontextprotocol/clientCapabilities"
	MetaServerInfo      = "io.modelcontextprotocol/serverInfo"
)

// Values of resultType. See https://modelcontextprotocol.io/specification/2026-07-28/basic#result-responses.
const (
	ResultComplete      = "complete"
	ResultInputRequired = "input_required"
	ResultTask          = "task"
)
