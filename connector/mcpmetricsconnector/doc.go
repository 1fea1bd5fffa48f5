//go:generate mdatagen metadata.yaml

// Package mcpmetricsconnector counts and times MCP calls from their events.
//
// It differs from span_metrics in two ways. Each label has a limit of its own, so that what one caller invents
// costs no real tool its series. And a new histogram is first published as 0, so that rate() sees its first calls.
package mcpmetricsconnector
