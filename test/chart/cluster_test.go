package chart

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/test/internal/kube"
)

func TestKubernetes(t *testing.T) {
	c := startControlPlane(t)
	// Without a node no pod gets ready, but the controller makes the first, and its claim, if the server admits them.
	hasFirstPod := func(t *testing.T, namespace string) {
		c.until(t, namespace, "Pending", "get", "pods", "--output=jsonpath={.items[0].status.phase}")
		c.until(t, namespace, "Pending", "get", "persistentvolumeclaims", "--output=jsonpath={.items[0].status.phase}")
	}

	t.Run("refuses what these tests look for", func(t *testing.T) {
		namespace, manifest := c.namespace(t, "mistakes"), kube.Read(t, "deploy/kubernetes.yaml")
		for _, mistake := range [][3]string{{"livenessProbe", "livelinessProbe", "unknown field"}, {"drop: [ALL]", "drop: []", "violate PodSecurity"}} {
			output, err := c.apply(t, namespace, strings.Replace(manifest, mistake[0], mistake[1], 1), "--dry-run=server")
			require.Error(t, err)
			assert.Contains(t, output, mistake[2])
		}
	})

	t.Run("takes the manifest, also over that of 0.1.0", func(t *testing.T) {
		manifest := kube.Read(t, "deploy/kubernetes.yaml")
		c.mustApply(t, c.namespace(t, "new"), manifest)
		hasFirstPod(t, "new")
		// A server older than 1.30 does not know that release's preStop sleep.
		old := regexp.MustCompile(`(?s)lifecycle:.*?}`).ReplaceAllString(kube.Read(t, "test/chart/testdata/kubernetes-0.1.0.yaml"), "")
		c.mustApply(t, c.namespace(t, "old"), old)
		c.mustApply(t, "old", manifest)
	})

	for name, values := range spread(t) {
		t.Run("takes the chart with "+name, func(t *testing.T) {
			namespace := c.namespace(t, "values-"+name)
			c.mustApply(t, namespace, c.helm(t, namespace, values, "template", "mcp", kube.Chart(t)))
			hasFirstPod(t, namespace)
		})
	}

	t.Run("installs and upgrades", func(t *testing.T) {
		namespace := c.namespace(t, "upgrades")
		// Helm's longest name, with what a Service's name cannot have.
		release := "1." + strings.Repeat("x", 51)
		upgrade := func(values, wantGeneration string) string {
			notes := c.helm(t, namespace, values, "upgrade", "--install", release, kube.Chart(t))
			c.until(t, namespace, wantGeneration, "get", "statefulsets", "--output=jsonpath={.items[0].metadata.generation}")
			return notes
		}
		assert.Contains(t, upgrade(`{}`, "1"), "The gateway has no servers")
		hasFirstPod(t, namespace)
		assert.NotContains(t, upgrade(`servers: [{upstream: {endpoint: "http://orders:3000"}}]`, "1"), "The gateway has no servers")
		upgrade(`gateway: {allowedHosts: [mcp.example.com]}`, "2")
		assert.Contains(t, upgrade(`{replicas: 1, explorer: {enabled: true, htpasswdSecret: explorer-users}}`, "3"), "port-forward")
	})
}
