package chart

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"
	"go.yaml.in/yaml/v3"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/test/internal/kube"
)

// spread returns the values of testdata, and those that the manual shows.
func spread(t *testing.T) map[string]string {
	files, err := filepath.Glob("testdata/values/*.yaml")
	require.NoError(t, err)
	all := map[string]string{}
	for _, file := range files {
		all[strings.TrimSuffix(filepath.Base(file), ".yaml")] = kube.Read(t, "test/chart/"+file)
	}
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(kube.Read(t, "docs/kubernetes.md"), -1)
	for i, example := range examples {
		all[fmt.Sprint("manual-", i)] = example[1]
	}
	require.NotEmpty(t, files)
	require.NotEmpty(t, examples)
	return all
}

// collector runs a subcommand of the built collector with a pod's arguments, files and environment.
// The pod's directories are moved under root.
func collector(t *testing.T, pod kube.Pod, args ...string) (output string, err error) {
	root := t.TempDir()
	moved := strings.NewReplacer("/etc/agentcat/", root+"/etc/agentcat/", pod.Claim, root+pod.Claim)
	files := map[string]map[string]string{}
	for mount, texts := range pod.Files {
		files[mount] = map[string]string{}
		for name, text := range texts {
			files[mount][name] = moved.Replace(text)
		}
	}
	kube.Pod{Files: files}.WriteFiles(t, root)
	require.NoError(t, os.MkdirAll(root+pod.Claim, 0o700))
	for _, arg := range pod.Args {
		args = append(args, moved.Replace(arg))
	}
	cmd := harness.Setup{}.Command(t, args...).Exec()
	cmd.Env = append([]string{"AGENTCAT_QUEUE_DIR=" + root + pod.Claim}, pod.Env...)
	out, err := cmd.CombinedOutput()
	return strings.ReplaceAll(string(out), root, ""), err
}

// effective returns the configuration as the collector understands it, with its defaults.
func effective(t *testing.T, pod kube.Pod) *confmap.Conf {
	output, err := collector(t, pod, "print-config")
	require.NoError(t, err, output)
	var config map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(output), &config), output)
	return confmap.NewFromStringMap(config)
}

func podOf(t *testing.T, values string) kube.Pod { return kube.PodOf(t, kube.Render(t, values)) }

func TestEveryRenderingLintsAndValidates(t *testing.T) {
	for name, values := range spread(t) {
		t.Run(name, func(t *testing.T) {
			output, err := kube.Helm(t, values, "lint", "--strict", kube.Chart(t))
			require.NoError(t, err, output)
			output, err = collector(t, podOf(t, values), "validate")
			require.NoError(t, err, output)
			assert.Equal(t, kube.Render(t, values), kube.Render(t, "\ufeff"+strings.ReplaceAll(values, "\n", "\r\n")), "as Windows saves it")
		})
	}
}

func TestValidateReadsTheServers(t *testing.T) {
	output, err := collector(t, podOf(t, `servers: [{upstream: {endpoint: "http://a"}, nickname: a}]`), "validate")
	require.Error(t, err)
	assert.Contains(t, output, "nickname")
}

func TestValuesReachTheCollector(t *testing.T) {
	pod := podOf(t, spread(t)["everything"])
	config := effective(t, pod)
	for key, want := range map[string]string{
		"receivers::agentcat::shutdown_delay":              "20s",
		"receivers::agentcat::gateway::shutdown_grace":     "2m0s",
		"receivers::agentcat::gateway::allowed_hosts":      "[*.corp.example mcp.example.com]",
		"receivers::agentcat::gateway::allowed_origins":    "[*]",
		"receivers::agentcat::gateway::trusted_proxies":    "[10.0.0.0/8 fd00::/8]",
		"receivers::agentcat::gateway::max_inspect_memory": "134217728",
		"exporters::agentcat_explorer::allowed_hosts":      "[tools.example.com localhost]",
		"exporters::agentcat_explorer::read_only":          "true",
		"service::pipelines::logs::exporters":              "[agentcat agentcat_explorer mcp_metrics]",
	} {
		assert.Equal(t, want, fmt.Sprint(config.Get(key)), key)
	}
	assert.Equal(t, "3m30s", pod.Grace.String())
	assert.Equal(t, []string{"GOMEMLIMIT=2GiB"}, regexp.MustCompile(`GOMEMLIMIT=\S+`).FindAllString(strings.Join(pod.Env, " "), -1))
}

func TestMemorySettingsFollowTheContainersLimit(t *testing.T) {
	for limit, want := range map[string][2]int{"2Gi": {1600, 1200}, "1.5Gi": {1200, 900}, "512Mi": {400, 300}, "1G": {745, 558}, "1000M": {745, 558}, "4096Gi": {3276800, 2457600}} {
		pod := podOf(t, "resources: {limits: {memory: "+limit+"}}")
		assert.Contains(t, pod.Files["/etc/agentcat/config"]["config.yaml"], fmt.Sprintf("limit_mib: %d\n", want[0]), limit)
		assert.Contains(t, pod.Env, fmt.Sprintf("GOMEMLIMIT=%dMiB", want[1]), limit)
	}
}

func TestLoadBalancerHasAffinityOnlyIfAsked(t *testing.T) {
	for service, want := range map[string]bool{
		"{type: ClusterIP}": true, "{type: NodePort}": true, "{sessionAffinity: None}": false,
		"{type: LoadBalancer}": false, "{type: LoadBalancer, sessionAffinity: ClientIP}": true,
	} {
		manifest := kube.Render(t, "service: "+service)
		assert.Equal(t, want, strings.Contains(manifest, "sessionAffinity: ClientIP"), service)
		assert.Equal(t, want, strings.Contains(manifest, "sessionAffinityConfig"), service)
	}
}

func TestTextStaysText(t *testing.T) {
	for _, text := range []string{"$5 $$ ${HOME} ${env:HOME} $(HOME)", "{{ .Values }} %s", "a: b #c\n- 'd' \"e\" \\n\n---\n", "0123", "no", "null", "<é😀>"} {
		quoted, err := json.Marshal(text)
		require.NoError(t, err)
		manifest := kube.Render(t, fmt.Sprintf(`{explorer: {enabled: true, clickhouse: {endpoint: "http://db", username: %s}}, service: {annotations: {note: %[1]s}}}`, quoted))
		assert.Equal(t, text, effective(t, kube.PodOf(t, manifest)).Get("exporters::agentcat_explorer::clickhouse::username"))
		assert.Equal(t, text, kube.Decode(t, manifest)["Service/mcp-otelcol-agentcat"].Metadata.Annotations["note"])
	}
}

func TestMistakesNameTheKey(t *testing.T) {
	for values, want := range map[string]string{
		`replicaCount: 3`:                                                    "replicaCount",
		`gateway: {allowedHost: [a]}`:                                        "allowedHost",
		`gateway: {allowedHosts: ["https://a"]}`:                             "allowedHosts",
		`image: {tag: 1.10}`:                                                 "tag",
		`resources: {limits: {memory: null}}`:                                "memory",
		`resources: {limits: {memory: 2048m}}`:                               "memory",
		`servers: [{upstream: {endpoint: "a:3000"}}]`:                        "endpoint",
		`{serversConfigMap: a, servers: [{upstream: {endpoint: http://a}}]}`: "keep one",
		`explorer: {enabled: true}`:                                          "set replicas to 1, or set explorer.clickhouse.endpoint",
		`agentcat: {enabled: false}`:                                         "events would go nowhere",
		`secret: ""`:                                                         "name the Secret",
	} {
		output, err := kube.Helm(t, values, "template", "mcp", kube.Chart(t))
		require.Error(t, err, values)
		assert.Contains(t, output, want, values)
	}
}
