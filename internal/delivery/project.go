package delivery

import (
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pipeline"

	"github.com/otelcol-agentcat/collector/internal/eventlog"
)

// exporterLister is the collector's hostcapabilities.ExposeExporters. That is deprecated, but an exporter has no other
// way to learn of its neighbours. TestEventWithNoProjectIsRefusedAtOnce in test/e2e fails when the collector drops it.
type exporterLister interface {
	GetExporters() map[pipeline.Signal]map[component.ID]component.Component
}

// isOnlyOutput reports whether all of the collector's exporters are of one type.
func isOnlyOutput(host component.Host, kind component.Type) bool {
	lister, ok := host.(exporterLister)
	if !ok {
		return false
	}
	for _, exporters := range lister.GetExporters() {
		for id := range exporters {
			if id.Type() != kind {
				return false
			}
		}
	}
	return true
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
