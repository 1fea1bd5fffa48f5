package delivery

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/config/configretry"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/exporter/exporterhelper"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/otel/metric/noop"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

const (
	// sidingSuffix follows the exporter's name in the name of the siding's file.
	sidingSuffix = ".siding"
	// rejoinInterval is how often the siding looks for room in the queue.
	rejoinInterval = 20 * time.Millisecond
	// offerTimeout keeps a consumer from waiting on its own queue under block_on_overflow.
	offerTimeout = time.Second
)

// queue is exporterhelper's sending queue, with a way to its tail for events that were taken from it.
//
// An entry takes up room until its consumer returns, and the consumer may return only once the
// events are stored elsewhere. So when the queue is full they go by way of the siding, a second
// queue on the same storage, and the room that this frees is kept for them.
type queue struct {
	main     exporter.Logs
	consume  consumer.ConsumeLogsFunc
	stopping <-chan struct{}
	// storage is nil for a queue in memory.
	storage *component.ID

	// siding is nil if there is no queue, or if senders wait for the result.
	siding exporter.Logs
	// sidingUse is held to write to the siding, and exclusively to close it.
	sidingUse    sync.RWMutex
	sidingClosed bool

	mu sync.Mutex
	// aside is the number of entries in the siding, less any from before the start.
	aside int
}

func newQueue(ctx context.Context, set exporter.Settings, cfg configoptional.Optional[exporterhelper.QueueBatchConfig],
	stopping <-chan struct{}, consume consumer.ConsumeLogsFunc,
) (q *queue, err error) {
	q = &queue{consume: consume, stopping: stopping}
	set.Logger = set.Logger.WithOptions(zap.WrapCore(func(core zapcore.Core) zapcore.Core { return quietCore{core} }))
	if q.main, err = newHelper(ctx, set, cfg, consume); err != nil || !cfg.HasValue() || cfg.Get().WaitForResult {
		return q, err
	}
	q.storage = cfg.Get().StorageID

	siding := *cfg.Get()
	siding.NumConsumers, siding.BlockOnOverflow, siding.Batch = 1, false, configoptional.None[exporterhelper.BatchConfig]()
	set.ID = component.NewIDWithName(set.ID.Type(), set.ID.Name()+sidingSuffix)
	set.MeterProvider = noop.NewMeterProvider()
	set.Logger = set.Logger.WithOptions(zap.IncreaseLevel(max(zap.WarnLevel, set.Logger.Level())))
	q.siding, err = newHelper(ctx, set, configoptional.Some(siding), q.rejoin)
	return q, err
}

func newHelper(ctx context.Context, set exporter.Settings, cfg configoptional.Optional[exporterhelper.QueueBatchConfig],
	consume consumer.ConsumeLogsFunc,
) (exporter.Logs, error) {
	// The helper's retry sees only errInterrupted. It must be on, and have no deadline: a disk
	// queue deletes an entry after any error but the one that an interrupted retry returns.
	retry := configretry.NewDefaultBackOffConfig()
	retry.MaxElapsedTime = 0
	// Each request has a timeout of its own. The helper's would cover a whole entry.
	return exporterhelper.NewLogs(ctx, set, cfg, consume,
		exporterhelper.WithQueue(cfg), exporterhelper.WithRetry(retry), exporterhelper.WithTimeout(exporterhelper.TimeoutConfig{}))
}

func (q *queue) start(ctx context.Context, host component.Host) error {
	// Consumers run as soon as the queue starts, and must not write to a siding that has not.
	q.sidingUse.Lock()
	defer q.sidingUse.Unlock()
	err := startSafely(ctx, q.main, host, q.storage)
	if err == nil && q.siding != nil {
		err = startSafely(ctx, q.siding, host, q.storage)
	}
	q.sidingClosed = err != nil
	return err
}

func (q *queue) shutdown(ctx context.Context) error {
	var err error
	if q.siding != nil {
		q.sidingUse.Lock()
		q.sidingClosed = true
		q.sidingUse.Unlock()
		err = q.siding.Shutdown(ctx)
	}
	return errors.Join(err, q.main.Shutdown(ctx))
}

// durable reports whether what a consumer leaves at shutdown is there at the next start.
func (q *queue) durable() bool { return q.storage != nil }

// add queues new events.
func (q *queue) add(ctx context.Context, logs plog.Logs) error {
	if q.addAside(0) > 0 {
		return exporterhelper.ErrQueueIsFull
	}
	return q.main.ConsumeLogs(ctx, logs)
}

// moveToTail reports whether the events are stored again, so that their consumer may let go of them.
func (q *queue) moveToTail(ctx context.Context, events []*Event) bool {
	if offer(ctx, q.main, writeEvents(events)) {
		return true
	}
	q.sidingUse.RLock()
	defer q.sidingUse.RUnlock()
	if q.sidingClosed {
		return false
	}
	q.addAside(1)
	moved := offer(ctx, q.siding, writeEvents(events))
	if !moved {
		q.addAside(-1)
	}
	return moved
}

// rejoin consumes the siding.
func (q *queue) rejoin(ctx context.Context, logs plog.Logs) error {
	for !offer(ctx, q.main, logs) {
		select {
		case <-time.After(rejoinInterval):
		case <-q.stopping:
			if q.durable() {
				return errInterrupted
			}
			return q.consume(ctx, logs)
		}
	}
	q.addAside(-1)
	return nil
}

func (q *queue) addAside(n int) int {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.aside = max(q.aside+n, 0)
	return q.aside
}

func offer(ctx context.Context, to consumer.Logs, logs plog.Logs) bool {
	ctx, cancel := context.WithTimeout(ctx, offerTimeout)
	defer cancel()
	return to.ConsumeLogs(ctx, logs) == nil
}
