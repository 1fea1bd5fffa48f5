//go:generate mdatagen metadata.yaml

// Package agentcatexporter delivers events to the AgentCat API.
package agentcatexporter
