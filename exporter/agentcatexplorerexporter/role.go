package agentcatexplorerexporter

import (
	"fmt"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pipeline"
)

// Role says whether senders depend on the explorer. If it is empty, the explorer is a side output in a
// configuration that has an agentcat exporter, and the main output in any other.
type Role string

const (
	// RoleMain acknowledges an event once it is on disk, and refuses what it cannot keep.
	RoleMain Role = "main"
	// RoleSide drops and counts what it cannot keep, so that the pipeline never fails for its sake.
	RoleSide Role = "side"
)

// Validate checks the value.
func (r Role) Validate() error {
	if r != "" && r != RoleMain && r != RoleSide {
		return fmt.Errorf("write %s or %s, or leave the key out", RoleMain, RoleSide)
	}
	return nil
}

// exporterLister is the collector's hostcapabilities.ExposeExporters. That is deprecated, but an exporter has no other
// way to learn of its neighbours. Without it the explorer is the main output, which loses nothing.
// TestExplorerBesideAgentCatIsASideOutput in test/e2e fails when the collector drops it.
type exporterLister interface {
	GetExporters() map[pipeline.Signal]map[component.ID]component.Component
}

// in returns the role that the explorer has in a collector.
func (r Role) in(host component.Host) Role {
	if r != "" {
		return r
	}
	if lister, ok := host.(exporterLister); ok {
		for id := range lister.GetExporters()[pipeline.SignalLogs] {
			if id.Type().String() == "agentcat" {
				return RoleSide
			}
		}
	}
	return RoleMain
}
