//go:generate mdatagen metadata.yaml

// Package mcpdedupprocessor drops an MCP server's own spans of the calls that the gateway records.
package mcpdedupprocessor
