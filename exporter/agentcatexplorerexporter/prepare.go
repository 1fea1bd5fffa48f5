package agentcatexplorerexporter

import (
	"context"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

const (
	// preparedEvents is about three segments of the SQLite store. Fewer are read as quickly as a rollup.
	preparedEvents = 25_000
	// Preparing pauses for a minute or more, so that it takes at most a hundredth of the time.
	minPreparePause    = time.Minute
	preparePauseFactor = 100
)

// keepPrepared has the SQLite store make the rollups of the usual pages, at once and whenever they have fallen behind.
func keepPrepared(ctx context.Context, queries *explorer.Queries) {
	var prepared storage.Health
	for {
		began := time.Now()
		if current := queries.Status(ctx).Health; fellBehind(prepared, current) {
			// A store that fails says so to its readers, and in the log at the next write.
			_, prepared = queries.Prepare(ctx), current
		}
		select {
		case <-time.After(max(minPreparePause, preparePauseFactor*time.Since(began))):
		case <-ctx.Done():
			return
		}
	}
}

// fellBehind reports whether many events have come, or some have gone, which makes rollups void.
func fellBehind(prepared, current storage.Health) bool {
	added := current.Events - prepared.Events
	return current.Events >= preparedEvents && (added >= preparedEvents || added < 0 || !current.Oldest.Equal(prepared.Oldest))
}
