package mcpmetricsconnector

import (
	"cmp"
	"context"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
)

// lastFlushTimeout keeps a dead backend from holding up a shutdown, for which the collector sets no deadline.
const lastFlushTimeout = 5 * time.Second

type logsToMetrics struct {
	cfg         *Config
	conventions eventlog.Conventions
	next        consumer.Metrics
	logger      *zap.Logger
	stop        context.CancelFunc
	flusher     sync.WaitGroup

	mu      sync.Mutex
	servers map[string]*server
}

func (*logsToMetrics) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

func (c *logsToMetrics) Start(ctx context.Context, _ component.Host) error {
	ctx, c.stop = context.WithCancel(context.WithoutCancel(ctx))
	c.flusher.Go(func() {
		for ticks := time.Tick(c.cfg.FlushInterval); ; {
			select {
			case <-ticks:
				c.flush(ctx, c.cfg.zeroPeriod())
			case <-ctx.Done():
				return
			}
		}
	})
	return nil
}

// Shutdown gives every series its value, for exporters that push.
func (c *logsToMetrics) Shutdown(ctx context.Context) error {
	if c.stop == nil {
		return nil
	}
	c.stop()
	c.stop = nil
	c.flusher.Wait()
	ctx, cancel := context.WithTimeout(ctx, lastFlushTimeout)
	defer cancel()
	c.flush(ctx, 0)
	return nil
}

// ConsumeLogs never fails, and never waits for the metrics pipeline.
func (c *logsToMetrics) ConsumeLogs(_ context.Context, logs plog.Logs) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	for resource, lr := range eventlog.All(logs) {
		switch r := eventlog.Read(lr); {
		case r == nil || eventlog.IsReplayed(lr):
		case r.EventType == event.TypeServerInfo:
			c.serverOf(resource, r).list(r.ServerInfo)
		case r.MCPMethod() != "":
			c.serverOf(resource, r).count(r, now)
		}
	}
	return nil
}

func (c *logsToMetrics) serverOf(resource pcommon.Resource, r *event.Record) *server {
	service := eventlog.Text(resource.Attributes(), eventlog.AttrServiceName)
	name := cmp.Or(labelValue(cmp.Or(service, r.ServerName), event.MaxName), eventlog.Other)
	if c.servers[name] == nil && !c.makeRoom() {
		name = eventlog.Other
	}
	if c.servers[name] == nil {
		c.servers[name] = newServer(c.cfg)
	}
	return c.servers[name]
}

// makeRoom reports whether another server fits. An idle one goes only now, since it knows its listing.
func (c *logsToMetrics) makeRoom() bool {
	named := len(c.servers)
	if c.servers[eventlog.Other] != nil {
		named--
	}
	if named < c.cfg.Limits.Servers {
		return true
	}
	for name, s := range c.servers {
		if len(s.series) == 0 && name != eventlog.Other {
			delete(c.servers, name)
			return true
		}
	}
	return false
}

func (c *logsToMetrics) flush(ctx context.Context, zeroPeriod time.Duration) {
	metrics := c.collect(zeroPeriod)
	if metrics.ResourceMetrics().Len() == 0 {
		return
	}
	if err := c.next.ConsumeMetrics(ctx, metrics); err != nil {
		c.logger.Warn("The metrics pipeline refused the metrics. They are cumulative, so the next flush has these calls too.", zap.Error(err))
	}
}

func (c *logsToMetrics) collect(zeroPeriod time.Duration) pmetric.Metrics {
	c.mu.Lock()
	defer c.mu.Unlock()
	metrics, now := pmetric.NewMetrics(), time.Now()
	for name, s := range c.servers {
		s.expire(now.Add(-c.cfg.IdleTimeout))
		if len(s.series) > 0 {
			c.publish(metrics.ResourceMetrics().AppendEmpty(), name, now, zeroPeriod)
		}
	}
	return metrics
}
