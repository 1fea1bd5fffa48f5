package agentcatreceiver

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/confignet"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/listening"
	"github.com/otelcol-agentcat/collector/internal/lograte"
	"github.com/otelcol-agentcat/collector/internal/loopguard"
	"github.com/otelcol-agentcat/collector/internal/neighbours"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/ingest"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/listener"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/metadata"
)

// reloadPatience is how long a post waits for the pipeline of the next configuration, before it gets 503.
const reloadPatience = 20 * time.Second

var errNoPipeline = errors.New("the collector is reloading its configuration, and has no pipeline yet")

// eventsService is the events endpoint. During a reload a post waits for the next pipeline, since 202 means kept.
type eventsService struct {
	http listener.Listener

	mu       sync.Mutex
	pipeline *pipeline
	// attached is closed once pipeline is set.
	attached chan struct{}
}

// pipeline is where the events of one configuration go.
type pipeline struct {
	consume consumer.ConsumeLogsFunc
	posts   sync.WaitGroup
	// givenUp is done when the posts in flight have had their time.
	givenUp context.Context
	giveUp  context.CancelFunc
}

func (r *agentcatReceiver) startEvents(ctx context.Context, host component.Host, cfg *EventsConfig) error {
	report, err := newReport(r.set, listenerEvents)
	if err != nil {
		return err
	}
	s, claimed := keptEvents.claim(r.set.ID, cfg.ServerConfig.NetAddr)
	if !claimed {
		s = &eventsService{attached: make(chan struct{})}
	}
	s.attach(func(ctx context.Context, logs plog.Logs) error {
		ctx, count := report.StartLogsOp(ctx), logs.LogRecordCount()
		err := r.next.ConsumeLogs(ctx, logs)
		report.EndLogsOp(ctx, metadata.Type.String(), count, err)
		return err
	})
	r.stops = append(r.stops, func(ctx context.Context) {
		if !r.reloading {
			s.shutdown(ctx)
			return
		}
		s.detach()
		keptEvents.keep(r.set.ID, s, claimTimeout)
	})

	opts := ingest.Options{
		ProjectID:       r.cfg.ProjectID,
		AllowedProjects: cfg.AllowedProjects,
		MaxSize:         cfg.ServerConfig.MaxRequestBodySize,
		WriteTimeout:    cfg.ServerConfig.WriteTimeout,
		Logger:          lograte.Limit(r.set.Logger),
		Refused:         func(ctx context.Context, reason string) { countRefusal(ctx, r.telemetry, listenerEvents, reason) },
		Consume:         s.consume,
	}
	for _, token := range cfg.PathTokens {
		opts.PathTokens = append(opts.PathTokens, string(token))
	}
	for _, exporter := range neighbours.Implementing[loopguard.Exporter](host) {
		opts.OwnDestinations = append(opts.OwnDestinations, exporter.DestinationMark())
	}
	handler := ingest.NewHandler(opts)
	if err := s.http.Bind(ctx, cfg.ServerConfig.NetAddr); err != nil {
		return err
	}
	rejections := confighttp.WithErrorHandler(handler.Rejected)
	if err := s.http.Serve(ctx, cfg.ServerConfig, host, r.set.TelemetrySettings, handler, rejections); err != nil {
		return err
	}
	r.serving = append(r.serving, &s.http)
	scheme, address := s.http.Origin()
	url := scheme + "://" + address
	if len(cfg.PathTokens) > 0 {
		url += "/<path token>"
	}
	r.set.Logger.Info("Point SDKs (AGENTCAT_API_URL) and agentcat-stdio (AGENTCAT_COLLECTOR_URL) here", zap.String("url", url))
	r.announce(host, func() []listening.Address { return []listening.Address{{Kind: listening.Events, URL: url}} })
	return nil
}

// retireEvents ends the endpoint that the last configuration had, and this one has not. Waiting posts still get their pipeline.
func (r *agentcatReceiver) retireEvents() {
	if s, claimed := keptEvents.claim(r.set.ID, confignet.AddrConfig{}); claimed {
		s.attach(r.next.ConsumeLogs)
		r.retire(s)
	}
}

func (s *eventsService) listener() *listener.Listener { return &s.http }

func (s *eventsService) shutdown(ctx context.Context) { s.http.Shutdown(ctx, drainTimeout) }

func (s *eventsService) attach(consume consumer.ConsumeLogsFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pipeline = &pipeline{consume: consume}
	s.pipeline.givenUp, s.pipeline.giveUp = context.WithCancel(context.Background())
	close(s.attached)
}

// detach returns once no post is in the pipeline, which is about to be shut down.
func (s *eventsService) detach() {
	s.mu.Lock()
	p := s.pipeline
	s.pipeline, s.attached = nil, make(chan struct{})
	s.mu.Unlock()

	defer p.giveUp()
	defer time.AfterFunc(drainTimeout, p.giveUp).Stop()
	p.posts.Wait()
}

func (s *eventsService) consume(ctx context.Context, logs plog.Logs) error {
	p, err := s.enter(ctx)
	if err != nil {
		return err
	}
	defer p.posts.Done()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.givenUp, cancel)()
	return p.consume(ctx, logs)
}

// enter waits for a pipeline, and counts the post as being in it.
func (s *eventsService) enter(ctx context.Context) (*pipeline, error) {
	for {
		s.mu.Lock()
		p, attached := s.pipeline, s.attached
		if p != nil {
			p.posts.Add(1)
		}
		s.mu.Unlock()
		if p != nil {
			return p, nil
		}
		select {
		case <-attached:
		case <-time.After(reloadPatience):
			return nil, errNoPipeline
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
