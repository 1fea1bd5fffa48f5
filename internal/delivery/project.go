package delivery

import (
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/neighbours"
)

// isOnlyOutput reports whether all of the collector's exporters are known to be of one type.
func isOnlyOutput(host component.Host, kind component.Type) bool {
	exporters := neighbours.Exporters(host)
	for id := range exporters {
		if id.Type() != kind {
			return false
		}
	}
	return len(exporters) > 0
}

// lacksProject reports whether the destination would drop an event for want of a project.
// The receiver cannot tell, since a processor may give an event its project.
func (e *logsExporter) lacksProject(logs plog.Logs) bool {
	for _, lr := range eventlog.All(logs) {
		if eventlog.IsEvent(lr) && e.destination.Admit(headOf(lr)) == NoProject {
			return true
		}
	}
	return false
}
