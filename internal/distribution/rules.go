package distribution

import (
	"context"
	"fmt"
	"slices"

	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/provider/yamlprovider"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/redact/userfile"
)

const redactKey = "processors::agentcat_redact"

// useOwnRules gives agentcat_redact the keys of the user's redact.yaml. Where the configuration has the same key, lists
// are joined, so that a rule in one place never switches off those in the other. Of two single values, the configuration's wins.
func useOwnRules(ctx context.Context, conf *confmap.Conf, logger *zap.Logger) error {
	path, err := userfile.Path()
	if err != nil {
		// Without a home directory there is no such file.
		return nil
	}
	own, err := readOwnRules(ctx, path)
	if err != nil {
		return fmt.Errorf("cannot start, since your redaction rules cannot be understood: %w", err)
	}
	if own == nil {
		return nil
	}
	keys := map[string]any{}
	for _, key := range own.AllKeys() {
		name := redactKey + "::" + key
		value, configured := own.Get(key), conf.Get(name)
		switch {
		case value == nil:
		case configured == nil:
			keys[name] = value
		case isList(value) || isList(configured):
			keys[name] = slices.Concat(asList(value), asList(configured))
		}
	}
	logger.Info("Applying your redaction rules", zap.String("file", path))
	return conf.Merge(confmap.NewFromStringMap(keys))
}

func isList(value any) bool {
	_, ok := value.([]any)
	return ok
}

// asList takes one pattern that is written without a list, as the processor does.
func asList(value any) []any {
	if list, ok := value.([]any); ok {
		return list
	}
	return []any{value}
}

// readOwnRules returns nil if there is no file.
func readOwnRules(ctx context.Context, path string) (*confmap.Conf, error) {
	file, err := userfile.Read(path)
	if file == nil {
		return nil, err
	}
	// A resolver reads $$ as it does in any configuration.
	resolver, err := confmap.NewResolver(confmap.ResolverSettings{
		URIs: []string{"yaml:" + string(file.YAML)}, ProviderFactories: []confmap.ProviderFactory{yamlprovider.NewFactory()},
	})
	if err != nil {
		return nil, err
	}
	return resolver.Resolve(ctx)
}
