package agentcatexplorerexporter

import (
	"fmt"

	"go.opentelemetry.io/collector/component"

	"github.com/otelcol-agentcat/collector/internal/neighbours"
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

// in returns the role that the explorer has in a collector.
func (r Role) in(host component.Host) Role {
	if r != "" {
		return r
	}
	for id := range neighbours.Exporters(host) {
		if id.Type().String() == "agentcat" {
			return RoleSide
		}
	}
	return RoleMain
}
