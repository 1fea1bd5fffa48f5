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
)

// reloadPatience is how long a post waits for the pipeline of the next configuration, before it gets 503.
const reloadPatience = 20 * time.Second

var errNoPipeline = errors.New("the collector is reloading its configuration, and has no pipeline yet")

// eventsService is the events endpoint. During a reload a post waits for the next pipeline, since 202 means kept.
type eventsService struct {
	http listener.Listener

	mu       sync.Mutex
	pipeline *pipeline
}

// pipeline is where the events of one configuration go. Posts may enter it before that configuration has started.
type pipeline struct {
	consume consumer.ConsumeLogsFunc
	// attached is closed once consume is set.
	attached chan struct{}
	posts    sync.WaitGroup
	// givenUp is done when the posts in flight have had their time.
	givenUp context.Context
	giveUp  context.CancelFunc
}

func newPipeline() *pipeline {
	p := &pipeline{attached: make(chan struct{})}
	p.givenUp, p.giveUp = context.WithCancel(context.Background())
	return p
}

func (r *agentcatReceiver) startEvents(ctx context.Context, host component.Host, cfg *EventsConfig) error {
	consume, err := r.consumerFor(transportEvents)
	if err != nil {
		return err
	}
	s, claimed := listener.Claim[*eventsService](r.set.ID, cfg.ServerConfig.NetAddr)
	if !claimed {
		s = &eventsService{pipeline: newPipeline()}
	}
	s.attach(consume)
	r.stops = append(r.stops, func(ctx context.Context) {
		if !r.reloading {
			s.Shutdown(ctx)
			return
		}
		s.detach()
		s.http.Keep(r.set.ID, s, claimTimeout)
	})

	opts := ingest.Options{
		ProjectID:       r.cfg.ProjectID,
		AllowedProjects: cfg.AllowedProjects,
		PathTokens:      cfg.pathTokens(),
		MaxSize:         cfg.ServerConfig.MaxRequestBodySize,
		WriteTimeout:    cfg.ServerConfig.WriteTimeout,
		Logger:          lograte.Limit(r.set.Logger),
		Consume:         s.consume,
		Refused: func(ctx context.Context, reason string) {
			r.telemetry.ReceiverAgentcatRefusedRequests.Add(ctx, 1, with("listener", transportEvents), with("reason", reason))
		},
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
	if s, claimed := listener.Claim[*eventsService](r.set.ID, confignet.AddrConfig{}); claimed {
		s.attach(r.next.ConsumeLogs)
		r.retire(&s.http, s)
	}
}

func (s *eventsService) Shutdown(ctx context.Context) { s.http.Shutdown(ctx, drainTimeout) }

func (s *eventsService) attach(consume consumer.ConsumeLogsFunc) {
	s.pipeline.consume = consume
	close(s.pipeline.attached)
}

// detach returns once no post is in the pipeline, which is about to be shut down.
func (s *eventsService) detach() {
	s.mu.Lock()
	p := s.pipeline
	s.pipeline = newPipeline()
	s.mu.Unlock()

	defer p.giveUp()
	defer time.AfterFunc(drainTimeout, p.giveUp).Stop()
	p.posts.Wait()
}

func (s *eventsService) consume(ctx context.Context, logs plog.Logs) error {
	s.mu.Lock()
	p := s.pipeline
	p.posts.Add(1)
	s.mu.Unlock()
	defer p.posts.Done()
	select {
	case <-p.attached:
	case <-time.After(reloadPatience):
		return errNoPipeline
	case <-ctx.Done():
		return ctx.Err()
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.givenUp, cancel)()
	return p.consume(ctx, logs)
}
