//go:generate mdatagen metadata.yaml

// Package agentcatredactprocessor removes secrets and personal data from MCP
// events and spans, gives events their session, and bounds their size.
package agentcatredactprocessor
