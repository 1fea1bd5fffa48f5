// Package agentcat holds AgentCat's event model, its identifiers and tag rules,
// and a client for its API.
//
// The client sends events as they are given. To have them redacted and queued on
// disk, point it at the events endpoint of otelcol-agentcat.
package agentcat
