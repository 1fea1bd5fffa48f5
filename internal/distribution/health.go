package distribution

import (
	"cmp"
	"strings"

	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/featuregate"
)

const componentHealthGate = "extension.healthcheck.useComponentStatus"

// enableComponentHealth sets the feature gate without which health_check ignores its key component_health. It does so
// only for a configuration with that key, since the gate also changes the plain reply and turns response_body off.
func enableComponentHealth(conf *confmap.Conf) error {
	extensions, _ := conf.Get("extensions").(map[string]any)
	for id, section := range extensions {
		keys, _ := section.(map[string]any)
		if kind, _, _ := strings.Cut(id, "/"); kind != "health_check" || keys["component_health"] == nil {
			continue
		}
		if err := featuregate.GlobalRegistry().Set(componentHealthGate, true); err != nil {
			return err
		}
		prefix := "extensions::" + id + "::"
		if conf.IsSet(prefix+"http") || conf.IsSet(prefix+"grpc") {
			continue
		}
		// Behind the gate the server's keys belong under http, and each start warns if they are not there.
		path, _ := keys["path"].(string)
		for _, key := range []string{"component_health", "path", "response_body", "check_collector_pipeline", "use_v2"} {
			delete(keys, key)
		}
		keys["status"] = map[string]any{"path": cmp.Or(path, "/")}
		if err := conf.Merge(confmap.NewFromStringMap(map[string]any{prefix + "http": keys})); err != nil {
			return err
		}
	}
	return nil
}
