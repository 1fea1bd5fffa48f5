package agentcatexplorerexporter

import (
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/config/configretry"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/exporter/exporterhelper"

	"github.com/otelcol-agentcat/collector/internal/findings"
	"github.com/otelcol-agentcat/collector/internal/hostguard"
)

// minMaxSize leaves room for the empty tables and one large event.
const minMaxSize = 1 << 20

// Config configures the exporter.
type Config struct {
	// ServerConfig is where the pages, the JSON routes and the MCP server are served.
	ServerConfig confighttp.ServerConfig `mapstructure:",squash"`
	// AllowedHosts are the Host headers that are served, as on the gateway.
	AllowedHosts []string `mapstructure:"allowed_hosts"`
	// AllowUnauthenticated lets the explorer listen beyond loopback without auth.
	AllowUnauthenticated bool `mapstructure:"allow_unauthenticated"`
	// ReadOnly refuses to erase users and to change a finding's status. Events are still kept.
	ReadOnly bool `mapstructure:"read_only"`
	// Role is main or side. If it is empty, the configuration's other exporters decide.
	Role Role `mapstructure:"role"`
	// Retention is how long events are kept. Zero is for ever. It can be written in days, as 90d.
	Retention time.Duration `mapstructure:"retention"`
	// FailurePatterns are regular expressions for the results that are failures, although the server calls them successes.
	FailurePatterns []string `mapstructure:"failure_patterns"`
	// Notify says whom to tell of findings.
	Notify NotifyConfig `mapstructure:"notify"`
	// SQLite is the store for one machine.
	SQLite SQLiteConfig `mapstructure:"sqlite"`
	// ClickHouse is the store for a fleet. If it is set, it replaces SQLite.
	ClickHouse configoptional.Optional[ClickHouseConfig] `mapstructure:"clickhouse"`

	QueueConfig configoptional.Optional[exporterhelper.QueueBatchConfig] `mapstructure:"sending_queue"`
	RetryConfig configretry.BackOffConfig                                `mapstructure:"retry_on_failure"`

	_ struct{}
}

// SQLiteConfig configures the store for one machine.
type SQLiteConfig struct {
	// Directory is made if it does not exist. Only one collector can use it at a time.
	Directory string `mapstructure:"directory"`
	// MaxSize bounds the store's files, in bytes: the oldest events go first. Zero is no bound.
	MaxSize int64 `mapstructure:"max_size"`

	_ struct{}
}

// leadingDays is the part of a duration that time.ParseDuration has no unit for.
var leadingDays = regexp.MustCompile(`^([0-9]+(?:\.[0-9]+)?)d(.*)$`)

// Unmarshal reads a retention in days as hours.
func (c *Config) Unmarshal(conf *confmap.Conf) error {
	retention, _ := conf.Get("retention").(string)
	if parts := leadingDays.FindStringSubmatch(strings.TrimSpace(retention)); parts != nil {
		days, _ := strconv.ParseFloat(parts[1], 64) // too large a number fails as a duration
		hours := strconv.FormatFloat(24*days, 'f', -1, 64) + "h" + parts[2]
		if err := conf.Merge(confmap.NewFromStringMap(map[string]any{"retention": hours})); err != nil {
			return err
		}
	}
	return conf.Unmarshal(c)
}

// Validate checks the settings.
func (c *Config) Validate() error {
	if c.Retention < 0 || c.Retention > 0 && c.Retention < time.Second {
		return errors.New("retention: write a duration with its unit, such as 30d or 12h, or 0 to keep events for ever")
	}
	if _, err := c.failurePatterns(); err != nil {
		return err
	}
	for _, host := range c.AllowedHosts {
		if host == "" || strings.ContainsAny(host, "/ ") {
			return fmt.Errorf("allowed_hosts: %q is not a host: write a name, such as explorer.example.com, with no scheme or path", host)
		}
	}
	if strings.HasPrefix(string(c.ServerConfig.NetAddr.Transport), "unix") {
		return nil
	}
	host, _, err := net.SplitHostPort(c.ServerConfig.NetAddr.Endpoint)
	if err != nil {
		return errors.New("endpoint: write a host and a port with no scheme, such as localhost:4332")
	}
	if !hostguard.IsLoopback(hostguard.HostName(net.JoinHostPort(host, "0"))) && !c.authenticates() && !c.AllowUnauthenticated {
		return fmt.Errorf("endpoint: anyone who reaches %s could read and erase events: set auth, "+
			"or set allow_unauthenticated to true if a proxy or the network keeps strangers out", c.ServerConfig.NetAddr.Endpoint)
	}
	return nil
}

func (c *Config) failurePatterns() ([]*regexp.Regexp, error) {
	patterns := make([]*regexp.Regexp, len(c.FailurePatterns))
	for i, pattern := range c.FailurePatterns {
		var err error
		if patterns[i], err = findings.CompilePattern(pattern); err != nil {
			return nil, fmt.Errorf("failure_patterns::%d: %#q: %w", i, pattern, err)
		}
	}
	return patterns, nil
}

func (c *Config) authenticates() bool {
	tls := c.ServerConfig.TLS.Get()
	return c.ServerConfig.Auth.HasValue() || tls != nil && tls.ClientCAFile != ""
}

// Validate checks the settings.
func (c *SQLiteConfig) Validate() error {
	switch {
	case strings.TrimSpace(c.Directory) == "":
		return errors.New("directory: name a directory for the store, such as agentcat-data")
	case c.MaxSize != 0 && c.MaxSize < minMaxSize:
		return fmt.Errorf("max_size: write a number of bytes, at least %d, or 0 for no bound", minMaxSize)
	}
	return nil
}
