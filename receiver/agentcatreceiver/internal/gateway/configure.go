package gateway

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"reflect"
	"slices"
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/otelcol-agentcat/collector/internal/lograte"
	"github.com/otelcol-agentcat/collector/internal/track"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/body"
)

// Settings are the gateway's surroundings. Each start of the receiver has its own.
type Settings struct {
	Telemetry  component.TelemetrySettings
	Extensions map[component.ID]component.Component
	// ProjectID is for servers that name none.
	ProjectID string
	// Listener is the address that the gateway is served on.
	Listener net.Addr
	// Hooks are a custom collector's, and hold for all servers.
	Hooks track.Hooks
}

// Configure swaps in a valid configuration and the servers of its file, whole or not at all. A server whose entry is
// the same keeps its catalogue, calls and streams. Any other finishes its open calls. It is for one goroutine at a time.
func (g *Gateway) Configure(ctx context.Context, cfg *Config, fromFile []Server, set *Settings) error {
	old, entries := g.routes.Load(), slices.Concat(cfg.Servers, fromFile)
	next := newRoutes(cfg, entries, set, old)
	before := map[place]*server{}
	for _, s := range old.servers {
		before[s.entry.place()] = s
	}

	// All that can fail comes first.
	links := make([]*link, len(entries))
	next.servers = make([]*server, len(entries))
	for i := range entries {
		entry := &entries[i]
		entry.Tracking.ProjectID = cmp.Or(entry.Tracking.ProjectID, set.ProjectID)
		// A file may gain a second server at any time, which must not rename the tool of the first.
		if len(entries) > 1 || cfg.ServersFile != "" {
			entry.nameMissingTool()
		}
		if s := before[entry.place()]; s != nil && next.maxInspectSize == old.maxInspectSize && reflect.DeepEqual(s.entry, *entry) {
			delete(before, entry.place())
			if next.servers[i], links[i] = s, s.link.Load(); links[i].settings == set {
				continue
			}
		}
		var err error
		if links[i], err = newLink(ctx, entry, set); err != nil {
			if i >= len(cfg.Servers) {
				i -= len(cfg.Servers)
			}
			return fmt.Errorf("servers::%d: %w", i, err)
		}
	}

	for i := range entries {
		if next.servers[i] == nil {
			next.servers[i] = g.newServer(&entries[i], links[i], next.maxInspectSize)
			next.servers[i].checkEntry(set)
		} else if replaced := next.servers[i].link.Swap(links[i]); replaced != links[i] {
			replaced.closeIdle()
		}
	}
	g.routes.Store(next)
	for _, s := range before {
		s.retire()
	}
	return nil
}

// newRoutes returns routes without their servers. Budgets whose limit is the same go on, with what open calls hold of them.
func newRoutes(cfg *Config, entries []Server, set *Settings, old *routes) *routes {
	r := &routes{
		guard:          newGuard(cfg, entries, set.Listener),
		credentials:    newCredentials(cfg.ServerConfig.Auth.Get(), set.Extensions),
		maxInspectSize: cfg.MaxInspectSize,
		requests:       old.requests,
		replies:        old.replies,
		logger:         set.Telemetry.Logger,
		noRoute:        new(sync.Once),
	}
	if r.requests == nil || r.requests.MaxSize != cfg.ServerConfig.MaxRequestBodySize {
		r.requests = body.NewRequests(cfg.ServerConfig.MaxRequestBodySize)
	}
	if r.replies == nil || r.replies.Limit != int64(cfg.MaxInspectMemory) {
		r.replies = &body.Budget{Limit: int64(cfg.MaxInspectMemory)}
	}
	r.proxyLog, _ = zap.NewStdLogAt(lograte.Limit(r.logger), zapcore.DebugLevel) // fails only for an unknown level
	return r
}
