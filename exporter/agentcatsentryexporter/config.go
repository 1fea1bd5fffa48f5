package agentcatsentryexporter

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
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
	// ClientConfig's endpoint must be empty, since the DSN names the host.
	ClientConfig confighttp.ClientConfig                                  `mapstructure:",squash"`
	QueueConfig  configoptional.Optional[exporterhelper.QueueBatchConfig] `mapstructure:"sending_queue"`
	RetryConfig  configretry.BackOffConfig                                `mapstructure:"retry_on_failure"`
	// DSN is the project's client key, as Sentry shows it.
	DSN configopaque.String `mapstructure:"dsn"`
	// Environment and Release are put on everything that is sent.
	Environment string `mapstructure:"environment"`
	Release     string `mapstructure:"release"`
	// EnableTracing adds a transaction for each event.
	EnableTracing bool `mapstructure:"enable_tracing"`
	// MCPAnalytics sends each MCP request as the span that Sentry's MCP dashboards read, with or without EnableTracing.
	MCPAnalytics bool `mapstructure:"mcp_analytics"`

	_ struct{}
}

// Validate checks the settings, without quoting the DSN.
func (c *Config) Validate() error {
	if c.ClientConfig.Endpoint != "" {
		return errors.New("endpoint: remove it, since the host is that of dsn")
	}
	_, _, err := parseDSN(c.DSN)
	return err
}

var (
	keyPattern     = regexp.MustCompile(`^\w+$`)
	projectPattern = regexp.MustCompile(`^\d+$`)
)

// parseDSN returns the URL for envelopes, and the public key.
func parseDSN(dsn configopaque.String) (envelopeURL, key string, err error) {
	text := strings.TrimSpace(string(dsn))
	bad := func(fault string) error {
		return fmt.Errorf("dsn: %s: copy it from Client Keys in the project's settings, in the form https://<key>@<host>/<project number>", fault)
	}
	u, err := url.Parse(text)
	switch {
	case text == "":
		return "", "", bad("it is missing")
	case err != nil || !delivery.IsURL(text):
		return "", "", bad("it is not an http or https URL")
	case !keyPattern.MatchString(u.User.Username()):
		return "", "", bad("it has no key before the host")
	}
	prefix, project := path.Split(strings.TrimRight(u.Path, "/"))
	if !projectPattern.MatchString(project) {
		return "", "", bad("it does not end in a project's number")
	}
	envelopes := url.URL{Scheme: u.Scheme, Host: u.Host, Path: prefix + "api/" + project + "/envelope/"}
	return envelopes.String(), u.User.Username(), nil
}
