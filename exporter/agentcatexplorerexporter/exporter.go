package agentcatexplorerexporter

import (
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/exporter"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/delivery"
	"github.com/otelcol-agentcat/collector/internal/delivery/sendqueue"
	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/sqlite"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/listening"
)

const (
	// maxQueuedBytes bounds a queue in memory, since queue_size counts events and one can have 100 KB.
	maxQueuedBytes = 48 << 20
	// maxWriteBytes bounds the events of one write. As entries they take several times as much memory.
	maxWriteBytes = 4 << 20
	// remoteShutdownGrace keeps a database that does not answer from holding up a shutdown or a reload.
	remoteShutdownGrace = 2 * time.Second
)

// explorerExporter queues events for a store, and serves the explorer over that store.
type explorerExporter struct {
	cfg       *Config
	telemetry component.TelemetrySettings
	outbox    *delivery.Outbox

	failurePatterns []*regexp.Regexp
	addresses       listening.Directory

	// These are set by Start.
	role  Role
	store storage.Store

	mu sync.Mutex
	// writeErr is why the last write failed. Retries pause until retryAt, for the store as a whole, so that a long backlog
	// makes no more attempts than a short one. pauses counts those since a write worked.
	writeErr error
	retryAt  time.Time
	pauses   int

	workers sync.WaitGroup
	// running ends when shutdown begins, and writing when it has waited long enough for a store across a network.
	running, writing         context.Context
	stopRunning, stopWriting context.CancelFunc
}

func newExporter(set exporter.Settings, cfg *Config) (_ *explorerExporter, err error) {
	e := &explorerExporter{cfg: cfg, telemetry: set.TelemetrySettings}
	if e.failurePatterns, err = cfg.failurePatterns(); err != nil {
		return nil, err
	}
	e.running, e.stopRunning = context.WithCancel(context.Background())
	e.writing, e.stopWriting = context.WithCancel(context.Background())
	e.outbox, err = delivery.NewOutbox(set, sendqueue.Options{
		Config: cfg.QueueConfig, Consumers: 1, MaxMemory: maxQueuedBytes, BatchBytes: maxWriteBytes,
	})
	return e, err
}

func (e *explorerExporter) Start(ctx context.Context, host component.Host) error {
	e.role = e.cfg.Role.in(host)
	if err := e.openStore(ctx, host); err != nil {
		return err
	}
	queries := explorer.New(e.store, explorer.Options{
		ReadOnly: e.cfg.ReadOnly, Retention: e.cfg.Retention, Problem: e.problem,
		Erased: erasureLog(e.telemetry.Logger), Marked: statusLog(e.telemetry.Logger),
	})
	url, err := e.serve(ctx, host, queries)
	if err != nil {
		return err
	}
	if err := e.startNotifier(ctx, host, queries, url); err != nil {
		return err
	}
	if err := e.outbox.Start(host); err != nil {
		return err
	}
	for range e.outbox.Consumers() {
		e.workers.Go(e.writeBatches)
	}
	return nil
}

// openStore fails only for a mistake in the configuration: a broken store must not keep the collector from serving calls.
func (e *explorerExporter) openStore(ctx context.Context, host component.Host) (err error) {
	logger := e.telemetry.Logger.With(zap.String("role", string(e.role)))
	if remote := e.cfg.ClickHouse.Get(); remote != nil {
		logger.Info("Keeping events in ClickHouse", zap.String("database", remote.Database))
		e.store, err = remote.open(ctx, host, e.telemetry, e.cfg.Retention)
		return err
	}
	directory, err := filepath.Abs(e.cfg.SQLite.Directory)
	if err != nil {
		return err
	}
	logger.Info("Keeping events here", zap.String("directory", directory))
	store, err := sqlite.Open(sqlite.Options{
		Directory: directory, MaxSize: e.cfg.SQLite.MaxSize, Retention: e.cfg.Retention,
		Unavailable: e.warnUnavailable,
		Warn:        func(err error) { e.outbox.Warn("The explorer could not remove old events", zap.Error(err)) },
	})
	if err == nil {
		e.store = store
	}
	return err
}

func (e *explorerExporter) Shutdown(context.Context) error {
	// What is only in memory gets one more try.
	e.outbox.Stop()
	e.stopRunning()
	defer e.stopWriting()
	if e.cfg.ClickHouse.HasValue() {
		defer time.AfterFunc(remoteShutdownGrace, e.stopWriting).Stop()
	}
	e.workers.Wait()
	err := e.outbox.Close()
	if e.store != nil {
		err = errors.Join(err, e.store.Close())
	}
	return err
}

// Capabilities says that the exporter changes nothing: it queues copies.
func (*explorerExporter) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

// Directory makes the exporter a listening.Exporter.
func (e *explorerExporter) Directory() *listening.Directory { return &e.addresses }
