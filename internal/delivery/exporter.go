package delivery

import (
	"context"
	"net/http"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/config/configretry"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/exporter/exporterhelper"

	"github.com/otelcol-agentcat/collector/internal/delivery/sendqueue"
)

const (
	// maxQueuedBytes bounds a queue in memory, since queue_size counts events and one can have 100 KB.
	maxQueuedBytes = 64 << 20
	// shutdownGrace is how long requests may go on after shutdown begins.
	shutdownGrace = 5 * time.Second
	// storedGrace is the same for events that are on disk. Cutting those short costs only a repeat, and a reload waits for it.
	storedGrace = time.Second
)

// Options describe an exporter.
type Options struct {
	Client confighttp.ClientConfig
	Queue  configoptional.Optional[exporterhelper.QueueBatchConfig]
	Retry  configretry.BackOffConfig
	// Concurrency bounds the requests in flight.
	Concurrency int
	// SideOutput makes the exporter drop what its queue does not take, so that the pipeline never fails for its sake.
	SideOutput bool
	// KeepResources queues each event with its resource and scope, which most destinations do not read.
	KeepResources bool
	// Connect is called at start.
	Connect func(Link) (Destination, error)
}

// DefaultRetryConfig returns retries without a deadline.
func DefaultRetryConfig() configretry.BackOffConfig {
	cfg := configretry.NewDefaultBackOffConfig()
	cfg.InitialInterval, cfg.MaxElapsedTime = time.Second, 0
	return cfg
}

type logsExporter struct {
	opts        Options
	set         exporter.Settings
	outbox      *Outbox
	client      *http.Client
	destination Destination
	holds       Holds
	// onlyOutput says that what this exporter drops is of use to nobody.
	onlyOutput bool

	// slots has a value for each request in flight.
	slots      chan struct{}
	dispatcher sync.WaitGroup

	// mu guards the three fields below, and the progress of events during an attempt. It comes before the outbox's locks.
	mu     sync.Mutex
	budget budget
	routes [8]route
	// retrying counts the attempts at events that have failed before.
	retrying int

	// stopping ends when shutdown begins, and grace when no request may go on.
	stopping, grace context.Context
	stop, endGrace  context.CancelFunc
}

// NewExporter returns an exporter that delivers events to a destination.
func NewExporter(set exporter.Settings, opts Options) (exporter.Logs, error) {
	outbox, err := NewOutbox(set, sendqueue.Options{Config: opts.Queue, Consumers: opts.Concurrency, MaxMemory: maxQueuedBytes})
	if err != nil {
		return nil, err
	}
	outbox.keepResources = opts.KeepResources
	e := &logsExporter{opts: opts, set: set, outbox: outbox, slots: make(chan struct{}, opts.Concurrency)}
	e.stopping, e.stop = context.WithCancel(context.Background())
	e.grace, e.endGrace = context.WithCancel(context.Background())
	e.resetBudget()
	return e, nil
}

// resetBudget forgets the failures so far.
func (e *logsExporter) resetBudget() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.budget = newBudget(e.opts.Concurrency + e.outbox.Consumers())
}

func (e *logsExporter) Start(ctx context.Context, host component.Host) (err error) {
	if e.client, err = e.opts.Client.ToClient(ctx, host.GetExtensions(), e.set.TelemetrySettings); err != nil {
		return err
	}
	// A redirect turns a POST into a GET, whose 200 would pass for delivery, and takes the key elsewhere.
	e.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	e.onlyOutput = isOnlyOutput(host, e.set.ID.Type())
	link := Link{Client: e.client, Holds: &e.holds, Warn: e.outbox.Warn, Connected: e.connected}
	if e.destination, err = e.opts.Connect(link); err != nil {
		return err
	}
	if err = e.outbox.Start(host); err == nil {
		e.dispatcher.Go(e.dispatch)
	}
	return err
}

func (e *logsExporter) Shutdown(ctx context.Context) error {
	// What is only in memory gets one more try, however the destination has fared so far.
	e.outbox.Stop()
	e.resetBudget()
	e.stop()
	defer e.endGrace()
	ctx, cancel := context.WithTimeout(ctx, shutdownGrace)
	defer cancel()
	context.AfterFunc(ctx, e.endGrace)
	e.dispatcher.Wait()
	if e.client != nil {
		e.client.CloseIdleConnections()
	}
	return e.outbox.Close()
}

// Capabilities says that the exporter changes nothing: it queues copies.
func (*logsExporter) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }
