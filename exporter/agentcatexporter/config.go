package agentcatexporter

import (
	"errors"

	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/config/configretry"
	"go.opentelemetry.io/collector/exporter/exporterhelper"

	"github.com/otelcol-agentcat/collector/internal/delivery"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// Config configures the exporter.
type Config struct {
	// ClientConfig's endpoint is the API's base URL. If it is empty, the first one set of the
	// variables AGENTCAT_API_URL and MCPCAT_API_URL is used, and then AgentCat's hosted API.
	ClientConfig confighttp.ClientConfig                                  `mapstructure:",squash"`
	QueueConfig  configoptional.Optional[exporterhelper.QueueBatchConfig] `mapstructure:"sending_queue"`
	RetryConfig  configretry.BackOffConfig                                `mapstructure:"retry_on_failure"`
	// APIToken is optional: the API goes by an event's project.
	APIToken configopaque.String `mapstructure:"api_token"`
	// MaxConcurrentRequests bounds the requests in flight. Each carries one event.
	MaxConcurrentRequests int `mapstructure:"max_concurrent_requests"`

	_ struct{}
}

// Validate checks the settings, without quoting the endpoint: its path may hold a token.
func (c *Config) Validate() error {
	if c.MaxConcurrentRequests < 1 {
		return errors.New("max_concurrent_requests: set it to 1 or more")
	}
	if _, ok := delivery.CleanKey(c.APIToken); !ok {
		return errors.New("api_token: it holds a space or a character that is not ASCII: give the token alone")
	}
	_, err := c.baseURL()
	return err
}

func (c *Config) baseURL() (string, error) {
	client, err := agentcat.NewClient(agentcat.ClientOptions{BaseURL: c.ClientConfig.Endpoint})
	if err == nil {
		return client.BaseURL(), nil
	}
	key := "endpoint"
	if c.ClientConfig.Endpoint == "" {
		key = "endpoint (taken from AGENTCAT_API_URL or MCPCAT_API_URL)"
	}
	return "", errors.New(key + ": write a URL with a scheme and no query, such as " + agentcat.DefaultBaseURL)
}
