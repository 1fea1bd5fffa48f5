package agentcatreceiver

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/receiver"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/listening"
	"github.com/otelcol-agentcat/collector/internal/neighbours"
	"github.com/otelcol-agentcat/collector/internal/track"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/gateway"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/listener"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/metadata"
)

const (
	// drainTimeout is how long a shutdown waits for posts in flight, and for the pipeline to take the gateway's last events.
	drainTimeout = 10 * time.Second
	// claimTimeout is how long a listener is kept for the next configuration. One that is left then belongs to a receiver that was removed.
	claimTimeout = time.Minute
)

type agentcatReceiver struct {
	cfg   *Config
	set   receiver.Settings
	next  consumer.Logs
	hooks track.Hooks

	telemetry *metadata.TelemetryBuilder
	// stops each shut down one listener and what is behind it.
	stops []func(context.Context)
	// serving are the listeners that take requests.
	serving []*listener.Listener
	// reloading tells the stops that another receiver follows, which takes the listeners over.
	reloading bool
}

func (r *agentcatReceiver) Start(ctx context.Context, host component.Host) (err error) {
	if r.telemetry, err = metadata.NewTelemetryBuilder(r.set.TelemetrySettings); err != nil {
		return err
	}
	r.checkProject()
	if cfg := r.cfg.Events.Get(); cfg != nil {
		if err := r.startEvents(ctx, host, cfg); err != nil {
			return fmt.Errorf("events: %w", err)
		}
	} else {
		r.retireEvents()
	}
	if cfg := r.cfg.Gateway.Get(); cfg != nil {
		if err := r.startGateway(ctx, host, cfg); err != nil {
			return fmt.Errorf("gateway: %w", err)
		}
	} else if err := r.retireGateway(); err != nil {
		return err
	}
	if cfg := r.cfg.Spool.Get(); cfg != nil {
		return r.startSpool(cfg)
	}
	return nil
}

// checkProject warns of a project whose events would vanish without an error.
func (r *agentcatReceiver) checkProject() {
	gateway.CheckProjectID(r.set.Logger, r.cfg.ProjectID)
	// No project at all is fine for other outputs. This is what an unset variable leaves of a configuration that wanted one.
	if events := r.cfg.Events.Get(); r.cfg.ProjectID == "" && events != nil && slices.Contains(events.AllowedProjects, "") {
		r.set.Logger.Warn("project_id is empty, so no event of the gateway reaches AgentCat: " +
			"set AGENTCAT_PROJECT_ID, or project_id and events::allowed_projects")
	}
}

// atShutdown ends a service with the receiver. At a reload it only calls detach, and keeps the service for the next receiver.
func (r *agentcatReceiver) atShutdown(l *listener.Listener, s listener.Service, detach func(context.Context)) {
	r.stops = append(r.stops, func(ctx context.Context) {
		if !r.reloading {
			s.Shutdown(ctx)
			return
		}
		detach(ctx)
		l.Keep(r.set.ID, s, claimTimeout)
	})
}

// retire closes the socket of a service that a reload has removed, and lets its open requests finish beside the new ones.
func (r *agentcatReceiver) retire(l *listener.Listener, s listener.Service) {
	l.Unbind()
	r.inBackground(func(context.Context) { s.Shutdown(context.Background()) })
}

// inBackground starts work. The receiver's shutdown cancels its context, and waits for it within its own deadline.
func (r *agentcatReceiver) inBackground(work func(context.Context)) {
	running, cancel := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		work(running)
	}()
	r.stops = append(r.stops, func(ctx context.Context) {
		cancel()
		select {
		case <-stopped:
		case <-ctx.Done():
		}
	})
}

// announce tells each explorer where to point clients, until the shutdown.
func (r *agentcatReceiver) announce(host component.Host, addresses func() []listening.Address) {
	for _, explorer := range neighbours.Implementing[listening.Exporter](host) {
		remove := explorer.Directory().Add(addresses)
		r.stops = append(r.stops, func(context.Context) { remove() })
	}
}

// delayShutdown serves on while load balancers learn that this replica is leaving. Kubernetes, for one, sends SIGTERM and
// withdraws the pod's address at the same time, so new connections still arrive for a moment.
func (r *agentcatReceiver) delayShutdown(ctx context.Context) {
	// A collector that failed to start has had no traffic.
	if r.cfg.ShutdownDelay == 0 || len(r.serving) == 0 || calledByCollector("setupConfigurationComponents") {
		return
	}
	for _, l := range r.serving {
		l.EndKeepAlives()
	}
	r.set.Logger.Info("Serving on until load balancers have stopped sending requests", zap.Duration("shutdown_delay", r.cfg.ShutdownDelay))
	select {
	case <-time.After(r.cfg.ShutdownDelay):
	case <-ctx.Done():
	}
}

func (r *agentcatReceiver) Shutdown(ctx context.Context) error {
	if r.reloading = r.reloading || successorFollows(); !r.reloading {
		r.delayShutdown(ctx)
	}
	// A server that finishes a call for the gateway may still post its events, so the events endpoint goes last.
	for _, stop := range slices.Backward(r.stops) {
		stop(ctx)
	}
	r.stops, r.serving = nil, nil
	if r.telemetry != nil {
		r.telemetry.Shutdown()
	}
	return nil
}
