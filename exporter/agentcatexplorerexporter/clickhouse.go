package agentcatexplorerexporter

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configcompression"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/explorer/clickhouse"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// ClickHouseConfig configures the store for a fleet.
type ClickHouseConfig struct {
	// ClientConfig reaches ClickHouse's HTTP interface.
	ClientConfig confighttp.ClientConfig `mapstructure:",squash"`
	// Database is made if it does not exist.
	Database string              `mapstructure:"database"`
	Username string              `mapstructure:"username"`
	Password configopaque.String `mapstructure:"password"`
	// Replicated makes new tables replicated.
	Replicated bool `mapstructure:"replicated"`
	// Cluster, if set, is the cluster on which tables are made and changed.
	Cluster string `mapstructure:"cluster"`

	_ struct{}
}

// NewDefaultClickHouseConfig returns the defaults, which lack only the endpoint.
func NewDefaultClickHouseConfig() ClickHouseConfig {
	client := confighttp.NewDefaultClientConfig()
	// A page asks several questions at once. ClickHouse closes an idle connection after 10 s or more.
	pool := client.Keepalive.Get()
	pool.MaxIdleConnsPerHost, pool.IdleConnTimeout = 16, 5*time.Second
	return ClickHouseConfig{ClientConfig: client, Database: "agentcat", Username: "default"}
}

// Validate checks the settings.
func (c *ClickHouseConfig) Validate() error {
	if compression := c.ClientConfig.Compression; compression.IsCompressed() && !slices.Contains(clickHouseCompressions, compression) {
		return fmt.Errorf("compression: ClickHouse cannot read %s: write gzip, deflate, zstd, lz4 or none", compression)
	}
	return c.options().Validate()
}

// clickHouseCompressions are those that ClickHouse knows by the collector's name, in the collector's framing.
var clickHouseCompressions = []configcompression.Type{
	configcompression.TypeGzip, configcompression.TypeDeflate, configcompression.TypeZstd, configcompression.TypeLz4,
}

func (c *ClickHouseConfig) options() *clickhouse.Options {
	return &clickhouse.Options{
		Endpoint: c.ClientConfig.Endpoint, Database: c.Database, Username: c.Username, Password: string(c.Password),
		Replicated: c.Replicated, Cluster: c.Cluster,
	}
}

// open makes no request, so that start-up never waits for the database.
func (c *ClickHouseConfig) open(
	ctx context.Context, host component.Host, telemetry component.TelemetrySettings, retention time.Duration,
) (storage.Store, error) {
	inserts, err := c.ClientConfig.ToClient(ctx, host.GetExtensions(), telemetry)
	if err != nil {
		return nil, err
	}
	uncompressed := c.ClientConfig
	uncompressed.Compression = ""
	statements, err := uncompressed.ToClient(ctx, host.GetExtensions(), telemetry)
	if err != nil {
		return nil, err
	}
	opts := c.options()
	opts.Client, opts.InsertClient, opts.Retention = statements, inserts, retention
	opts.Warn = func(err error) {
		telemetry.Logger.Warn("Could not update the events of an earlier release. Trying again later", zap.Error(err))
	}
	store, err := clickhouse.New(*opts)
	if err != nil {
		return nil, err
	}
	return store, nil
}
