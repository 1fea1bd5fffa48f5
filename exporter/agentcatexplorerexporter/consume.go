package agentcatexplorerexporter

import (
	"cmp"
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-agentcat/collector/internal/delivery"
	"github.com/otelcol-agentcat/collector/internal/delivery/sendqueue"
	"github.com/otelcol-agentcat/collector/internal/handoff"
)

// ConsumeLogs of the main output returns nil once the events are on disk. That of a side output always does.
func (e *explorerExporter) ConsumeLogs(ctx context.Context, logs plog.Logs) error {
	admitted := e.outbox.Admit(ctx, logs, e.admit)
	n := admitted.LogRecordCount()
	if n == 0 {
		return nil
	}
	var err error
	if e.role == RoleMain && !handoff.Unacknowledged(ctx) {
		err = e.outbox.Keep(ctx, admitted)
	} else {
		// Nobody is promised these, so they can wait in memory for a batch to fill.
		err = e.outbox.Add(ctx, admitted, true)
	}
	e.outbox.CountRefused(n, err)
	switch {
	case e.role == RoleSide:
		return nil
	case errors.Is(err, sendqueue.ErrUndelivered):
		// The store's error says more.
		return cmp.Or(e.problem(), err)
	}
	return err
}

func (e *explorerExporter) admit(head delivery.Head) delivery.Reason {
	if e.cfg.Retention > 0 && time.Since(head.Timestamp.AsTime()) > e.cfg.Retention {
		return delivery.Expired
	}
	return delivery.Admitted
}
