package agentcatexplorerexporter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/config/configstorage"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/exporter/exporterhelper"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/sqlite"
)

// remoteShutdownGrace keeps a database that does not answer from holding up a shutdown or a reload.
const remoteShutdownGrace = 2 * time.Second

// explorerExporter queues events for a store, and serves the explorer over that store.
type explorerExporter struct {
	cfg       *Config
	set       exporter.Settings
	telemetry component.TelemetrySettings
	report    report
	queue     exporter.Logs

	store explorer.Store
	// retries is set for a store whose failures pass by themselves, such as one across a network.
	retries bool
	// writing ends when a shutdown has waited long enough for such a store.
	writing     context.Context
	stopWriting context.CancelFunc
	// failure is why the last write failed, and nil after one that did not.
	failure atomic.Pointer[error]
	server  *httpServer

	preparing     sync.WaitGroup
	stopPreparing context.CancelFunc
}

func newExporter(ctx context.Context, set exporter.Settings, cfg *Config) (*explorerExporter, error) {
	report, err := newReport(set)
	if err != nil {
		return nil, err
	}
	e := &explorerExporter{cfg: cfg, telemetry: set.TelemetrySettings, report: report, retries: cfg.ClickHouse.HasValue()}
	e.writing, e.stopWriting = context.WithCancel(context.Background())
	// The helper would log each batch that fails. The report says the same, once in a while.
	set.Logger = set.Logger.WithOptions(zap.IncreaseLevel(max(zap.DPanicLevel, set.Logger.Level())))
	e.set = set
	e.queue, err = e.newQueue(ctx, cfg.QueueConfig)
	return e, err
}

func (e *explorerExporter) newQueue(ctx context.Context, queue configoptional.Optional[exporterhelper.QueueBatchConfig]) (exporter.Logs, error) {
	return exporterhelper.NewLogs(ctx, e.set, e.cfg, e.write,
		exporterhelper.WithQueue(queue), exporterhelper.WithRetry(e.cfg.RetryConfig),
		// A write may have to wait for an erasure.
		exporterhelper.WithTimeout(exporterhelper.TimeoutConfig{}))
}

func (e *explorerExporter) Start(ctx context.Context, host component.Host) (err error) {
	if remote := e.cfg.ClickHouse.Get(); remote == nil {
		e.store = e.openSQLite()
	} else if e.store, err = remote.open(ctx, host, e.telemetry, e.cfg.Retention); err != nil {
		return err
	}
	queries := explorer.New(e.store, explorer.Options{
		ReadOnly: e.cfg.ReadOnly, Retention: e.cfg.Retention, Problem: e.problem, Erased: erasureLog(e.telemetry.Logger),
	})
	if e.server, err = serve(ctx, host, e.telemetry, e.cfg, queries); err != nil {
		return err
	}
	if !e.cfg.ClickHouse.HasValue() {
		running, stop := context.WithCancel(context.Background())
		e.stopPreparing = stop
		e.preparing.Go(func() { keepPrepared(running, queries) })
	}
	return e.startQueue(ctx, host)
}

// startQueue falls back to memory if the storage cannot be opened: a full disk must not keep the collector from serving calls.
func (e *explorerExporter) startQueue(ctx context.Context, host component.Host) error {
	err, onDisk := e.queue.Start(ctx, host), e.cfg.QueueConfig.Get()
	if err == nil || onDisk == nil || !onDisk.StorageID.HasValue() || host.GetExtensions()[onDisk.StorageID.Get().ComponentID()] == nil {
		return err
	}
	e.telemetry.Logger.Error("The disk queue cannot be opened, so events wait in memory until the next start", zap.Error(err))
	componentstatus.ReportStatus(host, componentstatus.NewRecoverableErrorEvent(err))
	inMemory := *onDisk
	inMemory.StorageID = configoptional.None[configstorage.ID]()
	queue, err := e.newQueue(ctx, configoptional.Some(inMemory))
	if err != nil {
		return err
	}
	_ = e.queue.Shutdown(ctx) // it never started
	e.queue = queue
	return queue.Start(ctx, host)
}

// openSQLite does not fail: a store that is broken must not keep the collector from serving calls.
func (e *explorerExporter) openSQLite() explorer.Store {
	return newReopening(e.report.unavailable, func() (explorer.Store, error) {
		return sqlite.Open(sqlite.Options{
			Directory: e.cfg.SQLite.Directory, MaxSize: e.cfg.SQLite.MaxSize, Retention: e.cfg.Retention, Warn: e.report.upkeepFailed,
		})
	})
}

func (e *explorerExporter) Shutdown(ctx context.Context) error {
	if e.stopPreparing != nil {
		e.stopPreparing()
		e.preparing.Wait()
	}
	if e.server != nil {
		e.server.shutdown(ctx)
	}
	defer e.stopWriting()
	if e.retries {
		defer time.AfterFunc(remoteShutdownGrace, e.stopWriting).Stop()
	}
	err := e.queue.Shutdown(ctx)
	if e.store != nil {
		err = errors.Join(err, e.store.Close())
	}
	e.report.metrics.Shutdown()
	return err
}

// Capabilities says that the exporter changes nothing: it queues copies.
func (*explorerExporter) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

// ConsumeLogs never fails, so that the pipeline's other outputs lose nothing for this one's sake.
func (e *explorerExporter) ConsumeLogs(ctx context.Context, logs plog.Logs) error {
	admitted := e.admit(logs)
	n := admitted.LogRecordCount()
	if n == 0 {
		return nil
	}
	switch err := e.queue.ConsumeLogs(ctx, admitted); {
	case err == nil || errors.Is(err, errCounted):
	case errors.Is(err, exporterhelper.ErrQueueIsFull):
		e.report.dropped(n, queueFull)
	default:
		e.report.dropped(n, refused, zap.Error(err))
	}
	return nil
}

// admit returns copies of the records to keep. No other reaches the queue, which may be on disk.
func (e *explorerExporter) admit(logs plog.Logs) plog.Logs {
	admitted := plog.NewLogs()
	records := admitted.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
	now := time.Now()
	for _, lr := range eventlog.All(logs) {
		timestamp := cmp.Or(lr.Timestamp(), lr.ObservedTimestamp(), pcommon.NewTimestampFromTime(now))
		switch redacted, ok := lr.Attributes().Get(eventlog.AttrRedacted); {
		case !eventlog.IsEvent(lr):
			e.report.skipped()
		case !ok || redacted.AsString() != "true":
			e.report.dropped(1, unredacted)
		case e.cfg.Retention > 0 && now.Sub(timestamp.AsTime()) > e.cfg.Retention:
			e.report.dropped(1, expired)
		default:
			queued := records.AppendEmpty()
			lr.CopyTo(queued)
			queued.SetTimestamp(timestamp)
		}
	}
	return admitted
}

// errCounted marks a failure whose events were counted as dropped.
var errCounted = errors.New("the events are dropped")

func (e *explorerExporter) write(ctx context.Context, logs plog.Logs) error {
	entries := make([]*explorer.Entry, 0, logs.LogRecordCount())
	for _, lr := range eventlog.All(logs) {
		if r := eventlog.Read(lr); r != nil {
			entries = append(entries, explorer.NewEntry(r))
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(e.writing, cancel)()
	err := e.store.Write(ctx, entries)
	if err == nil {
		e.failure.Store(nil)
		e.report.delivered(len(entries))
		return nil
	}
	e.failure.Store(new(fmt.Errorf("new events are not being kept: %w", err)))
	if e.retries && e.cfg.RetryConfig.Enabled {
		e.report.unavailable(err)
		return err
	}
	e.report.dropped(len(entries), storeFailed, zap.Error(err))
	return consumererror.NewPermanent(errors.Join(err, errCounted))
}

func (e *explorerExporter) problem() error {
	if failure := e.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}
