package agentcatexplorerexporter

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

func TestPreparesOnlyALargeStoreThatChanged(t *testing.T) {
	holding := func(events, oldest int64) storage.Health {
		return storage.Health{Events: events, Oldest: time.Unix(oldest, 0)}
	}
	prepared := holding(100_000, 1)
	assert.True(t, fellBehind(storage.Health{}, prepared), "after a start")
	assert.True(t, fellBehind(prepared, holding(125_000, 1)), "many new events")
	assert.True(t, fellBehind(prepared, holding(100_000, 2)), "retention")
	assert.True(t, fellBehind(prepared, holding(99_000, 1)), "an erasure")
	assert.False(t, fellBehind(prepared, holding(101_000, 1)), "a few new events")
	assert.False(t, fellBehind(storage.Health{}, holding(1000, 1)), "a small store")
}
