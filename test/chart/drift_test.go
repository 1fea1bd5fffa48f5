package chart

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/test/internal/kube"
)

// The manifest is for editing by hand, so it is not generated. These tests keep it and the chart's defaults the same.

func without(conf *confmap.Conf, keys ...string) map[string]any {
	for _, key := range keys {
		conf.Delete(key)
	}
	return conf.ToStringMap()
}

func TestManifestAndChartConfigureTheCollectorAlike(t *testing.T) {
	manifest, chart := kube.PodOf(t, kube.Read(t, "deploy/kubernetes.yaml")), podOf(t, "{}")
	// This is the image's own configuration.
	manifest.Args = []string{"--config=" + harness.Path(t, "configs/gateway.yaml")}
	servers := []string{"receivers::agentcat::gateway::servers", "receivers::agentcat::gateway::servers_file"}
	assert.Equal(t, without(effective(t, manifest), servers...), without(effective(t, chart), servers...))
	assert.Subset(t, manifest.Env, chart.Env)
	assert.Equal(t, manifest.Claim, chart.Claim)
	i := slices.IndexFunc(chart.Env, func(variable string) bool { return strings.HasPrefix(variable, "GOMEMLIMIT=") })
	assert.Contains(t, kube.Read(t, "Dockerfile"), "ENV "+chart.Env[i]+"\n")
}

func TestManifestAndChartMakeTheSameObjects(t *testing.T) {
	// Only the chart has releases to tell apart.
	instance := regexp.MustCompile(`app.kubernetes.io/instance: .*`)
	manifest := kube.Decode(t, kube.Read(t, "deploy/kubernetes.yaml"))
	chart := kube.Decode(t, instance.ReplaceAllString(kube.Render(t, "fullnameOverride: otelcol-agentcat"), ""))
	spec := func(o kube.Object) *confmap.Conf {
		var spec map[string]any
		require.NoError(t, o.Spec.Decode(&spec))
		conf := confmap.NewFromStringMap(spec)
		if containers, ok := conf.Get("template::spec::containers").([]any); ok {
			conf.Delete("template::spec::containers")
			require.NoError(t, conf.Merge(confmap.NewFromStringMap(map[string]any{"container": containers[0]})))
		}
		return conf
	}
	for name, differences := range map[string][]string{
		"PodDisruptionBudget/otelcol-agentcat": nil,
		// The chart has a Service for each port.
		"Service/otelcol-agentcat": {"ports", "type"},
		"StatefulSet/otelcol-agentcat": {
			// Kubernetes would refuse to change these two in the StatefulSet of 0.1.0.
			"serviceName", "podManagementPolicy",
			// The chart's configuration is in ConfigMaps, and the manifest's in variables.
			"template::metadata", "template::spec::volumes", "container::args", "container::env", "container::envFrom", "container::volumeMounts",
			"container::imagePullPolicy",
		},
	} {
		assert.Equal(t, without(spec(manifest[name]), differences...), without(spec(chart[name]), differences...), name)
		delete(manifest, name)
	}
	assert.Empty(t, manifest)
}
