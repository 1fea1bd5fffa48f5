package agentcatreceiver

import (
	"context"
	"errors"
	"math"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/confignet"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.uber.org/zap"
	"golang.org/x/sync/semaphore"

	"github.com/otelcol-agentcat/collector/internal/listening"
	"github.com/otelcol-agentcat/collector/internal/lograte"
	"github.com/otelcol-agentcat/collector/internal/loopguard"
	"github.com/otelcol-agentcat/collector/internal/neighbours"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/ingest"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/listener"
)

// reloadPatience is how long a post waits for the pipeline of the next configuration, before it gets 503.
const reloadPatience = 20 * time.Second

// allTurns is more than there can be posts at once.
const allTurns = math.MaxInt32

var errNoPipeline = errors.New("the collector is reloading its configuration, and has no pipeline yet")

// eventsService is the events endpoint. During a reload a post waits for the next pipeline, since 202 means kept.
type eventsService struct {
	http listener.Listener

	// Each post in the pipeline holds one of the turns. While there is no pipeline, we hold them all.
	turns *semaphore.Weighted
	next  consumer.ConsumeLogsFunc
	// givenUp is done when the posts in the pipeline have had their time.
	givenUp context.Context
	giveUp  context.CancelFunc
}

func (r *agentcatReceiver) startEvents(ctx context.Context, host component.Host, cfg *EventsConfig) error {
	consume, err := r.consumerFor(transportEvents)
	if err != nil {
		return err
	}
	s, claimed := listener.Claim[*eventsService](r.set.ID, cfg.ServerConfig.NetAddr)
	if !claimed {
		s = &eventsService{turns: semaphore.NewWeighted(allTurns)}
		s.turns.TryAcquire(allTurns)
	}
	s.attach(consume)
	r.atShutdown(&s.http, s, s.detach)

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

func (s *eventsService) attach(next consumer.ConsumeLogsFunc) {
	s.next = next
	s.givenUp, s.giveUp = context.WithCancel(context.Background())
	s.turns.Release(allTurns)
}

// detach returns once no post is in the pipeline, which is about to be shut down.
func (s *eventsService) detach(context.Context) {
	defer time.AfterFunc(drainTimeout, s.giveUp).Stop()
	_ = s.turns.Acquire(context.Background(), allTurns) // fails only with its context
}

func (s *eventsService) consume(ctx context.Context, logs plog.Logs) error {
	waiting, stop := context.WithTimeoutCause(ctx, reloadPatience, errNoPipeline)
	defer stop()
	if s.turns.Acquire(waiting, 1) != nil {
		return context.Cause(waiting)
	}
	defer s.turns.Release(1)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.givenUp, cancel)()
	return s.next(ctx, logs)
}
