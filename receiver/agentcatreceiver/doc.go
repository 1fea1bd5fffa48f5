//go:generate mdatagen metadata.yaml

// Package agentcatreceiver receives MCP analytics: events that AgentCat's SDKs
// post, and the calls that pass through its gateway to MCP servers.
package agentcatreceiver
