package agentcatdatadogexporter

import (
	"cmp"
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
	// ClientConfig's endpoint must be empty, since logs and metrics go to different hosts.
	ClientConfig confighttp.ClientConfig                                  `mapstructure:",squash"`
	QueueConfig  configoptional.Optional[exporterhelper.QueueBatchConfig] `mapstructure:"sending_queue"`
	RetryConfig  configretry.BackOffConfig                                `mapstructure:"retry_on_failure"`
	APIKey       configopaque.String                                      `mapstructure:"api_key"`
	// Site is the organization's Datadog site, such as datadoghq.com.
	Site string `mapstructure:"site"`
	// Service and Env are put on every log and metric.
	Service string `mapstructure:"service"`
	Env     string `mapstructure:"env"`
	// LogsEndpoint and MetricsEndpoint replace the site's URLs. One without a path gets the intake's.
	LogsEndpoint    string `mapstructure:"logs_endpoint"`
	MetricsEndpoint string `mapstructure:"metrics_endpoint"`

	_ struct{}
}

// Validate checks the settings, without quoting the key.
func (c *Config) Validate() error {
	key, fits := delivery.CleanKey(c.APIKey)
	switch {
	case key == "" || !fits:
		return errors.New("api_key: set it to a Datadog API key, and nothing else")
	case strings.TrimSpace(c.Service) == "":
		return errors.New("service: name the service that the logs and metrics belong to")
	case c.ClientConfig.Endpoint != "":
		return errors.New("endpoint: remove it, and set site, or logs_endpoint and metrics_endpoint")
	case c.LogsEndpoint != "" && !delivery.IsURL(c.LogsEndpoint):
		return errors.New("logs_endpoint: write a URL with a scheme, such as https://proxy.example.com/api/v2/logs")
	case c.MetricsEndpoint != "" && !delivery.IsURL(c.MetricsEndpoint):
		return errors.New("metrics_endpoint: write a URL with a scheme, such as https://proxy.example.com/api/v1/series")
	case c.LogsEndpoint != "" && c.MetricsEndpoint != "":
		return nil
	case c.site() == "" || strings.ContainsAny(c.site(), "/?#@") || !delivery.IsURL("https://"+c.site()):
		return errors.New("site: name your Datadog site, such as datadoghq.com, datadoghq.eu or us5.datadoghq.com")
	}
	return nil
}

// site returns the site's name, also from the address of its web application.
func (c *Config) site() string {
	site := strings.ToLower(strings.TrimSpace(c.Site))
	for _, prefix := range []string{"https://", "http://", "app."} {
		site = strings.TrimPrefix(site, prefix)
	}
	return strings.TrimRight(site, "/")
}

func (c *Config) logsURL() string {
	return withPath(cmp.Or(c.LogsEndpoint, "https://http-intake.logs."+c.site()), "/api/v2/logs")
}

func (c *Config) metricsURL() string {
	return withPath(cmp.Or(c.MetricsEndpoint, "https://api."+c.site()), "/api/v1/series")
}

func withPath(endpoint, path string) string {
	if origin := strings.TrimRight(endpoint, "/"); strings.Count(origin, "/") == len("//") && !strings.Contains(origin, "?") {
		return origin + path
	}
	return endpoint
}
