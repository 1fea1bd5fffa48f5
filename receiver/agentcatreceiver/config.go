package agentcatreceiver

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/config/configoptional"
)

// Config configures the receiver. It needs at least one of Events, Gateway and Spool.
type Config struct {
	// ProjectID is for events that name none. Without any, an event is telemetry only.
	ProjectID string `mapstructure:"project_id"`
	// Events is a drop-in for the AgentCat API.
	Events configoptional.Optional[EventsConfig] `mapstructure:"events"`
	// Gateway is a reverse proxy for MCP servers.
	Gateway configoptional.Optional[GatewayConfig] `mapstructure:"gateway"`
	// Spool takes in what agentcat-stdio left on disk.
	Spool configoptional.Optional[SpoolConfig] `mapstructure:"spool"`
	// ShutdownDelay is how long the listeners go on serving once a shutdown has begun, while a load balancer takes notice.
	ShutdownDelay time.Duration `mapstructure:"shutdown_delay"`

	_ struct{}
}

// EventsConfig configures the events endpoint.
type EventsConfig struct {
	ServerConfig confighttp.ServerConfig `mapstructure:",squash"`
	// AllowedProjects are the projects whose events are taken. Empty means any.
	AllowedProjects []string `mapstructure:"allowed_projects"`
	// PathTokens, if any, are secrets of which one must start the path. SDKs send no header, but keep a URL's prefix.
	PathTokens []configopaque.String `mapstructure:"path_tokens"`

	_ struct{}
}

// Validate checks what concerns both listeners.
func (c *Config) Validate() error {
	events, gateway := c.Events.Get(), c.Gateway.Get()
	if err := validateServersFile(gateway); err != nil {
		return err
	}
	switch {
	case events == nil && gateway == nil && !c.Spool.HasValue():
		return errors.New("add events, gateway or both, or else spool")
	case c.ShutdownDelay < 0:
		return errors.New("shutdown_delay: must not be negative")
	case events == nil:
		return nil
	case len(events.AllowedProjects) > 0 && c.ProjectID != "" && !slices.Contains(events.AllowedProjects, c.ProjectID):
		return errors.New("project_id: add it to events::allowed_projects, or events that name no project would be refused")
	case gateway != nil && events.ServerConfig.NetAddr == gateway.ServerConfig.NetAddr &&
		!strings.HasSuffix(events.ServerConfig.NetAddr.Endpoint, ":0"):
		return errors.New("events::endpoint and gateway::endpoint are the same: give each its own port")
	}
	return nil
}

// Validate names the first key with a bad value. It quotes no token.
func (c *EventsConfig) Validate() error {
	if c.ServerConfig.MaxRequestBodySize <= 0 {
		return errors.New("max_request_body_size: must be above 0")
	}
	for i, token := range c.PathTokens {
		if token == "" || strings.ContainsAny(string(token), "/?#% \t\r\n") {
			return fmt.Errorf("path_tokens: entry %d is empty or does not fit in a URL's path: use letters and digits, as from `openssl rand -hex 16`", i)
		}
	}
	return nil
}

func (c *EventsConfig) pathTokens() (tokens []string) {
	for _, token := range c.PathTokens {
		tokens = append(tokens, string(token))
	}
	return tokens
}
