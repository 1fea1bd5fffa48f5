package storetest

import (
	"testing"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// A case that fails here too is the query layer's fault, and not a store's.
func TestReference(t *testing.T) {
	RunCases(t, func(*testing.T) storage.Store { return NewReference() })
}
