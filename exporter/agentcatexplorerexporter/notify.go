package agentcatexplorerexporter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/confmap"
	metricnoop "go.opentelemetry.io/otel/metric/noop"
	tracenoop "go.opentelemetry.io/otel/trace/noop"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/delivery"
	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/notify"
)

const (
	minNotifyInterval     = 10 * time.Millisecond
	defaultWebhookTimeout = 10 * time.Second
	// beginTimeout is how long start-up waits to learn which findings a new webhook need not be told of.
	beginTimeout = 2 * time.Second
)

// NotifyConfig says whom to tell when a finding opens, comes back or is fixed.
type NotifyConfig struct {
	// Interval is how often findings are looked at.
	Interval time.Duration `mapstructure:"interval"`
	// LinkBase starts the link in each message. By default it is the explorer's own address.
	LinkBase string          `mapstructure:"link_base"`
	Webhooks []WebhookConfig `mapstructure:"webhooks"`

	_ struct{}
}

// WebhookConfig is one receiver of messages.
type WebhookConfig struct {
	ClientConfig confighttp.ClientConfig `mapstructure:",squash"`
	// Secret signs each message as Standard Webhooks describes. It is in base64, with or without whsec_ before it.
	Secret configopaque.String `mapstructure:"secret"`

	_ struct{}
}

// Validate checks the settings.
func (c *NotifyConfig) Validate() error {
	if c.Interval < minNotifyInterval {
		return errors.New("interval: write a duration with its unit, such as 1m")
	}
	if u, _ := url.Parse(c.LinkBase); c.LinkBase != "" && (!delivery.IsURL(c.LinkBase) || u.RawQuery != "" || u.Fragment != "") {
		return errors.New("link_base: write the address at which people open the explorer, such as https://mcp-explorer.example.com")
	}
	first := map[string]int{}
	for i := range c.Webhooks {
		endpoint := c.Webhooks[i].ClientConfig.Endpoint
		if j, repeated := first[endpoint]; repeated {
			return fmt.Errorf("webhooks::%d::endpoint: it is that of webhook %d too: remove one", i, j)
		}
		first[endpoint] = i
	}
	return nil
}

// Unmarshal gives an item of the list its defaults.
func (c *WebhookConfig) Unmarshal(conf *confmap.Conf) error {
	c.ClientConfig = confighttp.NewDefaultClientConfig()
	c.ClientConfig.Timeout = defaultWebhookTimeout
	return conf.Unmarshal(c)
}

// Validate checks the settings. Its errors quote neither, since an address may be a secret too.
func (c *WebhookConfig) Validate() error {
	if !delivery.IsURL(c.ClientConfig.Endpoint) {
		return errors.New("endpoint: write the webhook's URL, such as https://hooks.example.com/x")
	}
	if _, err := c.signer(); err != nil {
		return errors.New("secret: write it in base64, as the receiver gives it, or make one with: openssl rand -base64 32")
	}
	return nil
}

func (c *WebhookConfig) signer() (*standardwebhooks.Webhook, error) {
	if c.Secret == "" {
		return nil, nil
	}
	return standardwebhooks.NewWebhook(string(c.Secret))
}

// startNotifier runs also without a webhook, since it is what remembers fixes.
func (e *explorerExporter) startNotifier(ctx context.Context, host component.Host, queries *explorer.Queries, ownURL string) error {
	cfg, logger := &e.cfg.Notify, e.telemetry.Logger
	// The generic instrumentation would put a webhook's address into the collector's own spans.
	untraced := e.telemetry
	untraced.TracerProvider, untraced.MeterProvider = tracenoop.NewTracerProvider(), metricnoop.NewMeterProvider()
	hooks := make([]notify.Webhook, len(cfg.Webhooks))
	for i := range cfg.Webhooks {
		hook := &cfg.Webhooks[i]
		client, clientErr := hook.ClientConfig.ToClient(ctx, host.GetExtensions(), untraced)
		signer, err := hook.signer()
		if err = errors.Join(clientErr, err); err != nil {
			return fmt.Errorf("notify::webhooks::%d: %w", i, err)
		}
		hooks[i] = notify.Webhook{Endpoint: hook.ClientConfig.Endpoint, Client: client, Signer: signer}
	}
	notifier := notify.New(notify.Options{
		Queries: queries, States: e.store, Shared: e.cfg.ClickHouse.HasValue(), Interval: cfg.Interval,
		LinkBase: cmp.Or(cfg.LinkBase, ownURL), Webhooks: hooks,
		Warn: func(webhook int, err error) {
			logger.Warn("A webhook is not getting its messages", zap.Int("webhook", webhook), zap.Error(err))
		},
	})
	beginning, cancel := context.WithTimeout(ctx, beginTimeout)
	defer cancel()
	notifier.Begin(beginning)
	e.workers.Go(func() {
		notifier.Run(e.running)
		for i := range hooks {
			hooks[i].Client.CloseIdleConnections()
		}
	})
	return nil
}
