package agentcatexplorerexporter

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/provider/envprovider"
	"go.opentelemetry.io/collector/confmap/provider/yamlprovider"
)

func configFrom(t testing.TB, yaml string) *Config {
	t.Helper()
	retrieved, err := confmap.NewRetrievedFromYAML([]byte(yaml))
	require.NoError(t, err)
	conf, err := retrieved.AsConf()
	require.NoError(t, err)
	cfg := createDefaultConfig().(*Config)
	require.NoError(t, conf.Unmarshal(cfg))
	return cfg
}

func TestDefaults(t *testing.T) {
	cfg := configFrom(t, "sending_queue: {}")
	assert.Equal(t, "localhost:4332", cfg.ServerConfig.NetAddr.Endpoint)
	assert.Equal(t, 720*time.Hour, cfg.Retention)
	assert.Equal(t, SQLiteConfig{Directory: "agentcat-data", MaxSize: 5368709120}, cfg.SQLite)
	assert.True(t, cfg.QueueConfig.Get().Batch.HasValue())
}

func TestRetentionInDays(t *testing.T) {
	t.Setenv("RETENTION", "90d")
	for written, hours := range map[string]time.Duration{"90d": 2160, "1.5d": 36, "1d12h": 36, "0d": 0, "720h": 720, "${env:RETENTION}": 2160} {
		resolver, err := confmap.NewResolver(confmap.ResolverSettings{
			URIs:              []string{"yaml:retention: " + written},
			ProviderFactories: []confmap.ProviderFactory{yamlprovider.NewFactory(), envprovider.NewFactory()},
		})
		require.NoError(t, err)
		conf, err := resolver.Resolve(t.Context())
		require.NoError(t, err)
		cfg := createDefaultConfig().(*Config)
		require.NoError(t, conf.Unmarshal(cfg))
		assert.Equal(t, hours*time.Hour, cfg.Retention, written)
	}
	assert.ErrorContains(t, confmap.NewFromStringMap(map[string]any{"retension": "9d"}).Unmarshal(createDefaultConfig()), "retension")
}

func TestValidate(t *testing.T) {
	for yaml, want := range map[string]string{
		`{}`:                                    "",
		`endpoint: "[::1]:4332"`:                "",
		`{retention: 0, sqlite: {max_size: 0}}`: "",
		`{endpoint: "0.0.0.0:4332", allow_unauthenticated: true}`:      "",
		`{endpoint: "0.0.0.0:4332", auth: {authenticator: basicauth}}`: "",

		`endpoint: "0.0.0.0:4332"`:              "set auth, or set allow_unauthenticated",
		`endpoint: ":4332"`:                     "set auth, or set allow_unauthenticated",
		`endpoint: "explorer.example:4332"`:     "set auth, or set allow_unauthenticated",
		`endpoint: "http://localhost:4332"`:     "endpoint: write a host and a port",
		`retention: 30`:                         "retention: write a duration with its unit",
		`failure_patterns: ['^No', '(']`:        "failure_patterns::1: `(`: error parsing regexp",
		`failure_patterns: ['.*']`:              "failure_patterns::0: `.*`: it matches every result",
		`notify: {interval: 5}`:                 "interval: write a duration",
		`notify: {link_base: explorer.example}`: "link_base: write the address",
		`notify: {webhooks: [{endpoint: "http://a.example"}, {endpoint: hooks.example}]}`: "notify::webhooks::1: endpoint: write",
		`notify: {webhooks: [{endpoint: "http://a.example", secret: "not base64"}]}`:      "notify::webhooks::0: secret: write it in base64",
		`role: first`:                          "role: write main or side",
		`retention: -1h`:                       "retention: write a duration with its unit",
		`allowed_hosts: ["https://x.example"]`: "allowed_hosts",
		`sqlite: {max_size: 500}`:              "max_size: write a number of bytes",
		`sqlite: {directory: " "}`:             "directory: name a directory",
	} {
		if err := confmap.Validate(configFrom(t, yaml)); want == "" {
			assert.NoError(t, err, yaml)
		} else {
			assert.ErrorContains(t, err, want, yaml)
		}
	}
}
