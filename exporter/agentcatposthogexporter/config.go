package agentcatposthogexporter

import (
	"errors"
	"strings"

	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/config/configretry"
	"go.opentelemetry.io/collector/exporter/exporterhelper"

	"github.com/otelcol-agentcat/collector/internal/delivery"
)

// Config configures the exporter.
type Config struct {
	// ClientConfig's endpoint is the host that takes the project's events, such as https://eu.i.posthog.com.
	ClientConfig confighttp.ClientConfig                                  `mapstructure:",squash"`
	QueueConfig  configoptional.Optional[exporterhelper.QueueBatchConfig] `mapstructure:"sending_queue"`
	RetryConfig  configretry.BackOffConfig                                `mapstructure:"retry_on_failure"`
	// APIKey is the project's key, not a personal one.
	APIKey configopaque.String `mapstructure:"api_key"`
	// EnableAITracing adds an $ai_span for each tool call.
	EnableAITracing bool `mapstructure:"enable_ai_tracing"`
	// MCPAnalytics sends the events and properties that PostHog's MCP analytics reads, in place of those of AgentCat's SDKs.
	MCPAnalytics bool `mapstructure:"mcp_analytics"`

	_ struct{}
}

// Validate checks the settings, without quoting the key.
func (c *Config) Validate() error {
	key, fits := delivery.CleanKey(c.APIKey)
	switch {
	case key == "" || !fits:
		return errors.New("api_key: set it to the project's API key, which starts with phc_, and nothing else")
	case !delivery.IsURL(c.ClientConfig.Endpoint) || strings.ContainsAny(c.ClientConfig.Endpoint, "?#"):
		return errors.New("endpoint: write a URL with a scheme and no query, such as https://eu.i.posthog.com")
	}
	return nil
}

func (c *Config) batchURL() string {
	return strings.TrimSuffix(strings.TrimRight(c.ClientConfig.Endpoint, "/"), "/batch") + "/batch/"
}
