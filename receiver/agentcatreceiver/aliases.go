package agentcatreceiver

import (
	"github.com/otelcol-agentcat/collector/internal/track/options"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/gateway"
)

// These name the parts of [Config], for a program that builds it in Go. The README describes each key.
type (
	// GatewayConfig configures the gateway. Start from [NewDefaultGatewayConfig].
	GatewayConfig = gateway.Config
	// ServerConfig is one MCP server behind the gateway. Start from [NewDefaultServerConfig].
	ServerConfig = gateway.Server
	// TrackingConfig says what is added to a server's tools, and what is recorded of its calls.
	TrackingConfig = options.Options
	// IdentifyConfig says where to find the user behind a call.
	IdentifyConfig = options.Identify
	// MissingToolConfig is a server's missing_tool section.
	MissingToolConfig = options.MissingTool
	// Sources are tried in order, and the first that has a value wins. [ParseSources] makes them.
	Sources = options.Sources
	// Source is a place to take a value from.
	Source = options.Source
)

// NewDefaultGatewayConfig returns the gateway's defaults, with no server.
func NewDefaultGatewayConfig() GatewayConfig { return gateway.DefaultConfig() }

// NewDefaultServerConfig returns a server's defaults. Set its Upstream.Endpoint.
func NewDefaultServerConfig() ServerConfig { return gateway.DefaultServer() }

// ParseSources reads sources as a configuration file spells them, such as "header:X-User" and "jwt:sub".
func ParseSources(texts ...string) (Sources, error) {
	var sources Sources
	for _, text := range texts {
		if err := sources.UnmarshalText([]byte(text)); err != nil {
			return nil, err
		}
	}
	return sources, nil
}
