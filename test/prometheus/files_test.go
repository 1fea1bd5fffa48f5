package prometheus

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
)

type dashboard struct {
	Templating struct {
		List []struct{ Type, Name, Query, AllValue string }
	}
	Panels []struct {
		Title   string
		Targets []struct{ RefID, Expr, LegendFormat string }
	}
}

func readDashboard(t *testing.T) (d dashboard) {
	require.NoError(t, json.Unmarshal([]byte(read(t, "deploy/grafana/mcp.json")), &d))
	return d
}

// expand fills in a query as Grafana does when every variable is set to All.
func (d dashboard) expand(query string) string {
	pairs := []string{"$__rate_interval", "10m", "$__range", "1h"}
	for _, variable := range d.Templating.List {
		pairs = append(pairs, "$"+variable.Name, variable.AllValue)
	}
	return strings.NewReplacer(pairs...).Replace(query)
}

type rule struct{ Alert, Record, Expr string }

func readRules(t *testing.T) (rules []rule) {
	var file struct{ Groups []struct{ Rules []rule } }
	require.NoError(t, yaml.Unmarshal([]byte(read(t, "deploy/prometheus/rules.yaml")), &file))
	for _, group := range file.Groups {
		rules = append(rules, group.Rules...)
	}
	return rules
}

// shippedQueries returns every query that we give users, by its panel, its rule, or the question above it in the manual.
func shippedQueries(t *testing.T) map[string]string {
	queries := map[string]string{}
	add := func(name, query string) {
		require.NotContains(t, queries, name)
		queries[name] = query
	}
	d := readDashboard(t)
	for _, panel := range d.Panels {
		for _, target := range panel.Targets {
			add(panel.Title+" "+target.RefID, d.expand(target.Expr))
		}
	}
	for _, rule := range readRules(t) {
		add(rule.Alert+rule.Record, rule.Expr)
	}
	root := harness.Path(t, ".")
	for _, pattern := range []string{"*.md", "docs/*.md", "*/*/README.md"} {
		pages, err := filepath.Glob(filepath.Join(root, pattern))
		require.NoError(t, err)
		for _, page := range pages {
			for _, block := range regexp.MustCompile("(?s)```promql\n(.*?)```").FindAllStringSubmatch(read(t, strings.TrimPrefix(page, root)), -1) {
				question, _, _ := strings.Cut(strings.TrimPrefix(block[1], "# "), "?")
				add(question+"?", block[1])
			}
		}
	}
	return queries
}

func TestPromtoolPassesTheRules(t *testing.T) {
	for _, args := range [][]string{{"check", "config", "prometheus.yaml"}, {"test", "rules", "rules_test.yaml"}} {
		cmd := exec.Command("promtool", args...)
		cmd.Dir = harness.Path(t, "deploy/prometheus")
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, string(output))
	}
}

func TestEveryAlertIsDocumentedAndTestedBothWays(t *testing.T) {
	var file struct {
		Tests []struct {
			Cases []struct {
				Alertname string
				Alerts    []yaml.Node `yaml:"exp_alerts"`
			} `yaml:"alert_rule_test"`
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(read(t, "deploy/prometheus/rules_test.yaml")), &file))
	fires, silent := map[string]bool{}, map[string]bool{}
	for _, test := range file.Tests {
		for _, c := range test.Cases {
			if len(c.Alerts) > 0 {
				fires[c.Alertname] = true
			} else {
				silent[c.Alertname] = true
			}
		}
	}
	assert.Equal(t, fires, silent)
	for _, rule := range readRules(t) {
		if rule.Alert != "" {
			assert.Contains(t, fires, rule.Alert)
			assert.Contains(t, read(t, "docs/metrics.md"), "| `"+rule.Alert+"` |")
		}
	}
}

func TestLegendsNameLabelsThatTheirQueriesKeep(t *testing.T) {
	for _, panel := range readDashboard(t).Panels {
		for _, target := range panel.Targets {
			for _, label := range regexp.MustCompile(`\{\{(\w+)\}\}`).FindAllStringSubmatch(target.LegendFormat, -1) {
				assert.Regexp(t, `by \([^)]*\b`+label[1]+`\b`, target.Expr, panel.Title)
			}
		}
	}
}
