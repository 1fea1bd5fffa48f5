package distribution

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/otelcol"

	"github.com/otelcol-agentcat/collector/configs"
	"github.com/otelcol-agentcat/collector/internal/spool"
)

const (
	// localKey marks the local set-up. It is a key of the configuration, so that copies and merges of local.yaml keep it.
	localKey    = "local_setup"
	explorerKey = "exporters::agentcat_explorer"
	webhooksKey = explorerKey + "::notify::webhooks"
	storeKey    = explorerKey + "::sqlite::directory"
)

const localHelp = `Records MCP calls, redacts them, and shows or delivers them.

Without --config it runs the local set-up: the explorer at http://localhost:4332, with
the calls of agentcat-stdio, of AgentCat's SDKs, and of a gateway on port 4331.

  MCP_UPSTREAM         the server behind the gateway (http://localhost:3000)
  AGENTCAT_DATA_DIR    where events are kept (in your own state directory)
  AGENTCAT_RETENTION   for how long (30d)
  AGENTCAT_NOTIFY_URL  a webhook to tell when a finding opens or is fixed`

// hasExplorer is false for a build that cannot run the local set-up, such as Kafka's.
func hasExplorer(set otelcol.CollectorSettings) bool {
	factories, err := set.Factories()
	return err == nil && factories.Exporters[component.MustNewType("agentcat_explorer")] != nil
}

// defaultToLocalSetup fills in the flag. The resolver's own default would be lost as soon as there is a --set.
func defaultToLocalSetup(command *cobra.Command, _ []string) error {
	config := command.Flags().Lookup("config")
	if config == nil || config.Changed {
		return nil
	}
	return errors.Join(config.Value.Set("yaml:"+configs.Local), config.Value.Set("yaml:service::telemetry::logs::encoding: "+briefEncoding))
}

// applyLocalSetup gives a configuration what differs from one user to the next.
func (c *converter) applyLocalSetup(ctx context.Context, conf *confmap.Conf) error {
	if !conf.IsSet(localKey) {
		return nil
	}
	on, isBool := conf.Get(localKey).(bool)
	if !isBool {
		return fmt.Errorf("%s must be true or false", localKey)
	}
	conf.Delete(localKey)
	if !on {
		return nil
	}
	if endpoint, _ := conf.Get(explorerKey + "::endpoint").(string); c.starting && endpoint != "" {
		if err := refuseSecondCollector(endpoint); err != nil {
			return err
		}
	}
	return errors.Join(useOwnStore(conf), useOwnWebhook(conf), useOwnRules(ctx, conf, c.logger))
}

// useOwnStore gives the explorer the user's one store, unless the configuration names a store itself.
func useOwnStore(conf *confmap.Conf) error {
	if !conf.IsSet(explorerKey) || conf.IsSet(storeKey) || conf.IsSet(explorerKey+"::clickhouse") {
		return nil
	}
	directory := os.Getenv("AGENTCAT_DATA_DIR")
	if directory == "" {
		spoolDirectory, err := spool.DefaultDirectory()
		if err != nil {
			return fmt.Errorf("there is no place for the store: %w: set AGENTCAT_DATA_DIR", err)
		}
		directory = filepath.Join(filepath.Dir(spoolDirectory), "explorer")
	}
	return conf.Merge(confmap.NewFromStringMap(map[string]any{storeKey: directory}))
}

// useOwnWebhook adds the user's webhook, unless the configuration names some itself. A list cannot have an optional item.
func useOwnWebhook(conf *confmap.Conf) error {
	address := strings.TrimSpace(os.Getenv("AGENTCAT_NOTIFY_URL"))
	if address == "" || !conf.IsSet(explorerKey) || conf.IsSet(webhooksKey) {
		return nil
	}
	if u, err := url.Parse(address); err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("AGENTCAT_NOTIFY_URL: write the webhook's URL, such as https://hooks.example.com/x")
	}
	return conf.Merge(confmap.NewFromStringMap(map[string]any{webhooksKey: []any{map[string]any{"endpoint": address}}}))
}
