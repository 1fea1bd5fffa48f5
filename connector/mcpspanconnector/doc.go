//go:generate mdatagen metadata.yaml

// Package mcpspanconnector converts between AgentCat events and the server spans
// of OpenTelemetry's MCP conventions, in both directions.
package mcpspanconnector
