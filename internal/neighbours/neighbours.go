// Package neighbours finds the exporters of the collector that a component runs in.
package neighbours

import (
	"maps"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pipeline"
)

// exporterLister is the collector's hostcapabilities.ExposeExporters. That is deprecated, but a component has no other way
// to learn of the exporters. TestExplorerBesideAgentCatIsASideOutput in test/e2e fails when the collector drops it.
type exporterLister interface {
	GetExporters() map[pipeline.Signal]map[component.ID]component.Component
}

// Exporters returns the exporters of all pipelines, or none if the host does not list them.
func Exporters(host component.Host) map[component.ID]component.Component {
	all := map[component.ID]component.Component{}
	if lister, ok := host.(exporterLister); ok {
		for _, exporters := range lister.GetExporters() {
			maps.Copy(all, exporters)
		}
	}
	return all
}

// Implementing returns the exporters that have the interface T.
func Implementing[T any](host component.Host) (found []T) {
	for _, exporter := range Exporters(host) {
		if t, ok := exporter.(T); ok {
			found = append(found, t)
		}
	}
	return found
}
