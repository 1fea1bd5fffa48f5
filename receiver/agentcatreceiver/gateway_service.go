package agentcatreceiver

import (
	"context"
	"errors"
	"fmt"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/confignet"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/listening"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/gateway"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/listener"
)

// gatewayService is the gateway on its listener. During a reload it serves calls as before, and holds their events.
type gatewayService struct {
	http     listener.Listener
	gateway  *gateway.Gateway
	observer reloadObserver

	// These are of the latest configuration.
	cfg    *gateway.Config
	logger *zap.Logger
	// fromFile is the last valid content of servers_file.
	fromFile []byte
}

func (r *agentcatReceiver) startGateway(ctx context.Context, host component.Host, cfg *gateway.Config) error {
	s, claimed := listener.Claim[*gatewayService](r.set.ID, cfg.ServerConfig.NetAddr)
	if !claimed {
		s = new(gatewayService)
		s.gateway = gateway.New(s.observer.Emit)
	}
	sameFile := claimed && s.cfg.ServersFile == cfg.ServersFile
	s.cfg, s.logger = cfg, r.set.Logger
	r.atShutdown(&s.http, s, s.detach)
	err := r.record(s)
	if err != nil {
		return err
	}

	if err := s.http.Bind(ctx, cfg.ServerConfig.NetAddr); err != nil {
		return err
	}
	set := &gateway.Settings{
		Telemetry: r.set.TelemetrySettings, Extensions: host.GetExtensions(), ProjectID: r.cfg.ProjectID, Listener: s.http.Addr(), Hooks: r.hooks,
	}
	file := &serversFile{path: cfg.ServersFile, logger: r.set.Logger}
	file.apply = func(ctx context.Context, content []byte) error { return s.applyFile(ctx, content, set) }
	if cfg.ServersFile == "" {
		err = s.gateway.Configure(ctx, cfg, nil, set)
	} else if err = file.judge(ctx, readServersFile(file.path)); err != nil && sameFile {
		// A mistake that the running gateway has refused must not end the process at the next reload.
		file.refused(err)
		err = file.apply(ctx, s.fromFile)
	} else if err != nil {
		err = fmt.Errorf("servers_file: %w", err)
	}
	if err != nil {
		return err
	}
	rejections := confighttp.WithErrorHandler(s.gateway.Unauthorized)
	if err := s.http.Serve(ctx, cfg.ServerConfig, host, r.set.TelemetrySettings, s.gateway, rejections); err != nil {
		return err
	}
	r.serving = append(r.serving, &s.http)

	cfg.CheckExposure(r.set.Logger, s.http.Addr())
	scheme, address := s.http.Origin()
	routes := func() []listening.Address { return s.gateway.Routes(scheme, address) }
	logRoutes := func() {
		for _, route := range routes() {
			r.set.Logger.Info("Point MCP clients here", zap.String("url", route.URL), zap.String("upstream", route.Upstream))
		}
	}
	logRoutes()
	r.announce(host, routes)
	if cfg.ServersFile == "" {
		return nil
	}
	r.inBackground(func(ctx context.Context) { file.watch(ctx, logRoutes) })
	return r.telemetry.RegisterReceiverAgentcatServersFileInvalidCallback(observe(file.invalid.Load))
}

func (s *gatewayService) applyFile(ctx context.Context, content []byte, set *gateway.Settings) error {
	servers, err := s.cfg.ParseServers(ctx, content, s.logger)
	if err == nil {
		err = s.gateway.Configure(ctx, s.cfg, servers, set)
	}
	if err == nil {
		s.fromFile = content
	}
	return err
}

// retireGateway ends the gateway that the last configuration had, and this one has not. Its last calls are still recorded.
func (r *agentcatReceiver) retireGateway() error {
	s, claimed := listener.Claim[*gatewayService](r.set.ID, confignet.AddrConfig{})
	if !claimed {
		return nil
	}
	err := r.record(s)
	r.retire(&s.http, s)
	return err
}

// record gives the gateway this configuration's pipeline and metrics.
func (r *agentcatReceiver) record(s *gatewayService) error {
	calls, err := newRecorder(r.set, r.telemetry, r.next, s.cfg.EventBufferSize)
	if err != nil {
		return err
	}
	s.observer.attach(calls, s.cfg.EventBufferSize)
	s.gateway.Metrics.Store(r.telemetry)
	return errors.Join(
		r.telemetry.RegisterReceiverAgentcatBufferSizeCallback(observe(func() int64 { return int64(calls.buffer.Size()) })),
		r.telemetry.RegisterReceiverAgentcatOpenStreamsCallback(observe(s.gateway.Streams.Load)),
	)
}

func (s *gatewayService) Shutdown(ctx context.Context) {
	s.gateway.Drain()
	s.http.Shutdown(ctx, s.cfg.ShutdownGrace)
	s.gateway.Close()
	s.detach(ctx)
}

// detach delivers the events that the recorder has. Without a recorder, those that were held are lost.
func (s *gatewayService) detach(ctx context.Context) {
	calls, lost := s.observer.detach()
	if calls != nil {
		calls.close(ctx)
	} else if lost > 0 {
		s.logger.Warn("The gateway was removed from the configuration, so the events of its last calls are dropped", zap.Int("events", lost))
	}
}
