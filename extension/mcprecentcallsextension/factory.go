// Package mcprecentcallsextension keeps the gateway's latest calls, so that the server's own spans of them are not counted too.
package mcprecentcallsextension

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension"

	"github.com/otelcol-agentcat/collector/internal/recentcalls"
)

// NewFactory returns a factory for the mcp_recent_calls extension.
func NewFactory() extension.Factory {
	return extension.NewFactory(component.MustNewType("mcp_recent_calls"),
		func() component.Config { return &struct{}{} }, create, component.StabilityLevelAlpha)
}

func create(context.Context, extension.Settings, component.Config) (extension.Extension, error) {
	return &holder{}, nil
}

type holder struct {
	component.StartFunc
	component.ShutdownFunc
	calls recentcalls.Table
}

// RecentCalls is what [recentcalls.Find] looks for.
func (h *holder) RecentCalls() *recentcalls.Table { return &h.calls }
